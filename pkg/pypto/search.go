package pypto

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/fused"
	"pypto-go/internal/search"
)

// Coordinate is a type of the vectors of a search.
type Coordinate interface {
	float32 | float64 | int8 | uint8
}

// Metric is how a search compares a query and an item.
type Metric = search.Metric

// The metrics. The first two are best when largest, and the others when smallest.
const (
	Dot              = search.Dot
	Cosine           = search.Cosine
	SquaredEuclidean = search.SquaredEuclidean
	Euclidean        = search.Euclidean
	Hamming          = search.Hamming // of bytes that hold packed bits
)

// Scoring says how items are scored. The zero value is the inner product.
type Scoring struct {
	Metric Metric
	Bias   []float64 // one for each item, which Dot adds to its score
}

// Filter says which items may be returned. The zero value allows all.
type Filter struct {
	Allowed []bool  // one for each item
	Exclude [][]int // for each query, the items that it must not get
}

// SearchOptions are those of Search.
type SearchOptions struct {
	Scoring
	Filter
}

// Search returns the exact best k items for each query, best first, and the lower id on a tie.
// queries and items hold rows of d elements, and both results a row of k for each query. Scores of
// float32 vectors are rounded to float32. Spare slots hold the id -1 and the worst score.
func Search[T Coordinate](queries, items []T, d, k int, options SearchOptions) (scores []float64, ids []int, err error) {
	vectors, err := vectorsOf("items", items, d)
	if err != nil {
		return nil, nil, err
	}
	return find(queries, search.Items{Vectors: vectors, Metric: options.Metric, Bias: options.Bias}, k, options.Filter)
}

func vectorsOf[T Coordinate](name string, elements []T, d int) (array.Array, error) {
	if d < 1 || len(elements)%d != 0 {
		return array.Array{}, fault.New(fault.Parameter, "the %s hold %d elements, which are no whole rows of d=%d; pass one row for each vector", name, len(elements), d)
	}
	return array.OfSlice(elements, len(elements)/d, d), nil
}

func find[T Coordinate](queries []T, items search.Items, k int, filter Filter) (scores []float64, ids []int, err error) {
	job := search.Search{Items: items, K: k, Allowed: unsafe.Slice((*uint8)(address(filter.Allowed)), len(filter.Allowed))}
	if job.Queries, err = vectorsOf("queries", queries, items.Vectors.Shape[1]); err != nil {
		return nil, nil, err
	}
	scoreType, err := job.Check()
	if err == nil && filter.Exclude != nil {
		err = exclude(&job, filter.Exclude)
	}
	if err != nil {
		return nil, nil, err
	}
	if scores, ids, err = selectRows[float64](job.Queries.Shape[0], k, &job.Scores, &job.Indices, job.RunContext); err != nil {
		return nil, nil, err
	}
	switch scoreType {
	case FP32:
		widenInPlace[float32](scores)
	case Int32:
		widenInPlace[int32](scores)
	}
	return scores, ids, nil
}

func exclude(job *search.Search, lists [][]int) error {
	excluded, err := fused.ExclusionsOf(lists, job.Queries.Shape[0])
	if n := job.Vectors.Shape[0]; err == nil && len(excluded.IDs) > 0 && slices.Max(excluded.IDs) >= n {
		return fault.New(fault.Parameter, "Exclude holds %d; use ids below the %d items", slices.Max(excluded.IDs), n)
	}
	job.Excluded = excluded
	return err
}

// widenInPlace converts the narrow scores that lie at the front of scores.
func widenInPlace[S float32 | int32](scores []float64) {
	for i, score := range slices.Backward(unsafe.Slice((*S)(address(scores)), len(scores))) {
		scores[i] = float64(score)
	}
}

// Index is items that are prepared once, for searches with a few queries at a time. It gives what
// Search does. Any number of goroutines may use it at once.
type Index[T Coordinate] struct {
	adding sync.Mutex
	store  atomic.Pointer[store[T]]
}

// store is what one search reads. Add writes only beyond its items, and then puts up another.
type store[T Coordinate] struct {
	search.Items
	elements []T
}

// NewIndex returns an index of a copy of the items, which are rows of d elements.
func NewIndex[T Coordinate](items []T, d int, scoring Scoring) (*Index[T], error) {
	none, err := vectorsOf[T]("items", nil, d)
	index := new(Index[T])
	if index.store.Store(&store[T]{Items: search.Items{Vectors: none, Metric: scoring.Metric}}); err == nil {
		err = index.Add(items, scoring.Bias)
	}
	if err != nil {
		return nil, err
	}
	return index, nil
}

// Len returns the number of items.
func (x *Index[T]) Len() int { return x.store.Load().Vectors.Shape[0] }

// Search returns the best k items for each query.
func (x *Index[T]) Search(queries []T, k int, filter Filter) (scores []float64, ids []int, err error) {
	return find(queries, x.store.Load().Items, k, filter)
}

// Add gives more items the next ids. With a nil bias, theirs is 0. A refusal changes nothing.
func (x *Index[T]) Add(items []T, bias []float64) error {
	x.adding.Lock()
	defer x.adding.Unlock()
	next := *x.store.Load()
	held, d := next.Vectors.Shape[0], next.Vectors.Shape[1]
	added, err := vectorsOf("items", items, d)
	if err == nil {
		err = (&search.Items{Vectors: added, Metric: next.Metric, Bias: bias}).Check()
	}
	if err != nil {
		return err
	}
	count, done := held+added.Shape[0], held
	if bias != nil && next.Bias == nil {
		next.Bias = make([]float64, held)
	}
	if next.elements = append(next.elements, items...); next.Bias != nil {
		next.Bias = slices.Grow(next.Bias, count-held)[:count]
		clear(next.Bias[held+copy(next.Bias[held:], bias):])
	}
	if search.PreparedBytes(next.Metric, count, d) > len(next.Prepared) {
		next.Prepared, done = make([]byte, search.PreparedBytes(next.Metric, count+held/2, d)), 0
	}
	next.Vectors = array.OfSlice(next.elements, count, d)
	if err := (&search.Preparation{Items: next.Items, Checked: held, Done: done}).RunContext(context.Background()); err != nil {
		return err
	}
	x.store.Store(&next)
	return nil
}
