package search

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// keeper holds the best scores of one query among some items, which must come by ascending id. It
// keeps that order, so the engine gives a tie to the lower id, and a later item must beat the floor.
//
// fused.Keeper takes items in any order, and pays for that with a key for each candidate and a
// second selection among tied ids. In its place, a search with k from 100 takes up to 1.7 times as long.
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
	places, _, _ := j.rank(task, k.scores, false)
	for i, place := range places {
		k.scores[i], k.ids[i] = k.scores[place], k.ids[place]
		floor = min(floor, k.scores[i])
	}
	k.scores, k.ids, k.floor = k.scores[:j.k], k.ids[:j.k], floor
}

// rank returns the places of the best k scores, or of all if they are fewer, and the scores in the
// one type or the other. The engine is twice as fast on float32.
func (j *job) rank(task array.Task, scores []float64, sorted bool) (places []int, singles []float32, doubles []float64) {
	if j.scoreType == dtype.Double || j.Metric == Hamming && j.items.length > 1<<21 {
		doubles, places = best(task, scores, min(j.k, len(scores)), sorted)
		return places, nil, doubles
	}
	singles = arena.Make[float32](task.Scratch, len(scores))
	for i, score := range scores {
		singles[i] = float32(score)
	}
	singles, places = best(task, singles, min(j.k, len(scores)), sorted)
	return places, singles, nil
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
