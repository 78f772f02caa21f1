package search

import (
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// keeper holds the best scores of one query among some items, which must come by ascending id. It
// keeps that order, so the engine gives a tie to the lower id, and a later item must beat the floor.
type keeper struct {
	scores   []float64
	ids      []int
	floor    float64 // the k-th best at the last cut, or NaN
	excluded []int   // those that have not been passed
}

// keeperRoom is the scores that a keeper holds before it is cut. A last run may come on top.
func keeperRoom(k int) int { return 2*k + 16 }

const longestRun = 32

func newKeeper(scratch *arena.Arena, room int, excluded []int) keeper {
	return keeper{arena.Make[float64](scratch, room)[:0], arena.Make[int](scratch, room)[:0], math.NaN(), excluded}
}

// excludes must be asked about ascending ids.
func (k *keeper) excludes(id int) bool {
	for len(k.excluded) > 0 && k.excluded[0] < id {
		k.excluded = k.excluded[1:]
	}
	return len(k.excluded) > 0 && k.excluded[0] == id
}

// mayExclude reports whether an item from first to last is excluded. first must ascend as the ids do.
func (k *keeper) mayExclude(first, last int) bool {
	return k.excludes(first) || len(k.excluded) > 0 && k.excluded[0] <= last
}

// addRun takes those of up to longestRun items that beat the floor, and returns how many it holds.
func (k *keeper) addRun(scores []float64, ids []int) (count int) {
	count, floor := len(k.ids), k.floor
	ownScores, ownIDs := k.scores[:count+len(scores)], k.ids[:count+len(scores)]
	for i, id := range ids[:len(scores)] {
		ownScores[count], ownIDs[count] = scores[i], id
		if !(scores[i] <= floor) {
			count++
		}
	}
	k.scores, k.ids = ownScores[:count], ownIDs[:count]
	return count
}

// add takes an item that beats the floor, and returns how many it holds.
func (k *keeper) add(score float64, id int) (count int) {
	count = len(k.ids)
	k.scores, k.ids = k.scores[:count+1], k.ids[:count+1]
	k.scores[count], k.ids[count] = score, id
	return count + 1
}

// cut keeps the best k, if there are so many, and raises the floor to the least of them.
func (j *job) cut(task array.Task, k *keeper) {
	if len(k.ids) < j.k {
		return
	}
	defer task.Scratch.Release(task.Scratch.Mark())
	floor := math.Inf(1)
	for i, place := range j.rank(task, k.scores, false) {
		k.scores[i], k.ids[i] = k.scores[place], k.ids[place]
		floor = min(floor, k.scores[i])
	}
	k.scores, k.ids, k.floor = k.scores[:j.k], k.ids[:j.k], floor
}

// rank returns the places of the best k scores, or of all if they are fewer.
func (j *job) rank(task array.Task, scores []float64, sorted bool) []int {
	if j.scoreType == dtype.Double || j.Metric == Hamming && j.items.length > 1<<21 {
		_, places := best(task, scores, min(j.k, len(scores)), sorted)
		return places
	}
	singles := arena.Make[float32](task.Scratch, len(scores))
	for i, score := range scores {
		singles[i] = float32(score)
	}
	_, places := best(task, singles, min(j.k, len(scores)), sorted)
	return places
}

// best is the engine's top-k of one row, in scratch.
func best[F simd.Float](task array.Task, row []F, k int, sorted bool) (values []F, places []int) {
	values, places = arena.Make[F](task.Scratch, k), arena.Make[int](task.Scratch, k)
	goal := engine.Goal{Element: dtype.FP32, Index: dtype.Int64, K: k, Largest: true, Unsorted: !sorted}
	if simd.Size[F]() == 8 {
		goal.Element = dtype.Double
	}
	if k > 0 {
		new(engine.Selector).Select(task, &engine.Batch{
			Goal: goal, Rows: 1, Length: len(row), Input: array.PlaneOf(row, 0), Values: array.PlaneOf(values, 0), Indices: array.PlaneOf(places, 0),
		})
	}
	return values, places
}

// write puts out a query's results from the keepers of its parts. It returns the k-th score, or NaN.
func (j *job) write(task array.Task, query int, parts []keeper) (last float64) {
	defer task.Scratch.Release(task.Scratch.Mark())
	all := parts[0]
	if len(parts) > 1 {
		all = newKeeper(task.Scratch, len(parts)*cap(all.ids), nil)
		for _, part := range parts {
			all.scores, all.ids = append(all.scores, part.scores...), append(all.ids, part.ids...)
		}
	}
	places, indices := j.rank(task, all.scores, true), slot[int](j.Indices, query, j.K)
	for i, place := range places {
		indices[i] = all.ids[place] + j.FirstID
	}
	switch j.scoreType {
	case dtype.FP32:
		writeScores(slot[float32](j.Scores, query, j.K), all.scores, places, j.Metric)
	case dtype.Double:
		writeScores(slot[float64](j.Scores, query, j.K), all.scores, places, j.Metric)
	default:
		writeScores(slot[int32](j.Scores, query, j.K), all.scores, places, j.Metric)
	}
	if j.pad(query, len(places)); len(places) < j.k {
		return math.NaN()
	}
	return all.scores[places[j.k-1]]
}

func writeScores[S float32 | float64 | int32](dst []S, scores []float64, places []int, m Metric) {
	sign := 1.0
	if m.isDistance() {
		sign = -1
	}
	for i, place := range places {
		dst[i] = S(float64(sign*scores[place]) + 0) // never -0
	}
}

// pad fills a query's slots after those that were found.
func (j *job) pad(query, found int) {
	worst := math.Inf(-1)
	if j.Metric.isDistance() {
		worst = math.Inf(1)
	}
	for at := query*j.K + found; at < (query+1)*j.K; at++ {
		switch slot[int](j.Indices, at, 1)[0] = -1; j.scoreType {
		case dtype.FP32:
			slot[float32](j.Scores, at, 1)[0] = float32(worst)
		case dtype.Double:
			slot[float64](j.Scores, at, 1)[0] = worst
		default:
			slot[int32](j.Scores, at, 1)[0] = math.MaxInt32
		}
	}
}

// refuseOverflow ends the call if it returns an infinite score for an item.
func refuseOverflow[F simd.Float](j *job) {
	ids := slot[int](j.Indices, 0, j.queries.count*j.K)
	for at, score := range slot[F](j.Scores, 0, len(ids)) {
		if !finite(float64(score)) && ids[at] >= 0 {
			remedy := "scale the vectors down, or give the queries as float64"
			if simd.Size[F]() == 8 {
				remedy = "scale the vectors or the bias down"
			}
			panic(fault.New(fault.Parameter, "the score of row %d of the queries with row %d of the items overflows %v; %s", at/j.K, ids[at], j.scoreType, remedy))
		}
	}
}

// slot returns the count elements that a row has in a contiguous output.
func slot[T any](data unsafe.Pointer, row, count int) []T {
	return unsafe.Slice((*T)(unsafe.Add(data, row*count*simd.Size[T]())), count)
}
