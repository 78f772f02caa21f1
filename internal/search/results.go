package search

import (
	"math"
	"sort"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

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
	places, singles, doubles := j.rank(task, all.scores, true)
	indices := array.Slot[int](j.Indices, query, j.K)
	for i, place := range places {
		indices[i] = all.ids[place] + j.FirstID
	}
	switch {
	case j.scoreType == dtype.FP32:
		writeScores(array.Slot[float32](j.Scores, query, j.K), singles, j.Metric)
	case j.scoreType == dtype.Double:
		writeScores(array.Slot[float64](j.Scores, query, j.K), doubles, j.Metric)
	case singles != nil:
		writeScores(array.Slot[int32](j.Scores, query, j.K), singles, j.Metric)
	default:
		writeScores(array.Slot[int32](j.Scores, query, j.K), doubles, j.Metric)
	}
	if j.pad(query, len(places)); len(places) < j.k {
		return math.NaN()
	}
	return all.scores[places[j.k-1]]
}

func writeScores[S float32 | float64 | int32, F simd.Float](dst []S, scores []F, m Metric) {
	sign := F(1)
	if m.isDistance() {
		sign = -1
	}
	for i, score := range scores {
		dst[i] = S(F(sign*score) + 0) // never -0
	}
}

// pad fills a query's slots after those that were found.
func (j *job) pad(query, found int) {
	goal := engine.Goal{Element: j.scoreType, Largest: !j.Metric.isDistance()}
	for at, worst := found, goal.Worst(); at < j.K; at++ {
		if array.Slot[int](j.Indices, query, j.K)[at] = -1; j.scoreType == dtype.Double {
			array.Slot[uint64](j.Scores, query, j.K)[at] = worst
		} else {
			array.Slot[uint32](j.Scores, query, j.K)[at] = uint32(worst)
		}
	}
}

// refuseOverflow ends the call if it returns an infinite score for an item. That would be a
// query's first or last.
func refuseOverflow[F simd.Float](j *job) {
	remedy := "scale the vectors down, or give the queries as float64"
	if simd.Size[F]() == 8 {
		remedy = "scale the vectors or the bias down"
	}
	for query := range j.queries.count {
		scores, ids := array.Slot[F](j.Scores, query, j.K), array.Slot[int](j.Indices, query, j.K)
		found := sort.Search(j.k, func(i int) bool { return ids[i] < 0 })
		for _, at := range [...]int{0, found - 1} {
			if found > 0 && !finite(float64(scores[at])) {
				panic(fault.New(fault.Parameter, "the score of row %d of the queries with row %d of the items overflows %v; %s", query, ids[at], j.scoreType, remedy))
			}
		}
	}
}
