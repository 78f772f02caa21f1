// Package search finds the best k items for each query, without forming all the scores.
//
// A score is defined by simd.Exact and job.score, and every route ends there, so the route never
// shows in a result. The direct route scores every pair. The screen first drops, in int8, the items
// that provably cannot win (bound.go), and hands the queries that defeat it to the direct route.
package search

import (
	"context"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/fused"
	"pypto-go/pkg/dtype"
)

// Items is what is searched.
type Items struct {
	Vectors array.Array // (n, d)
	Metric  Metric
	Bias    []float64 // nil, or one for each item
	// Prepared is nil, or PreparedBytes that a Preparation has filled. The items are then trusted.
	Prepared []byte
}

// Search is one call. The caller vouches for the outputs, and for alignment.
type Search struct {
	Items
	Queries  array.Array // (queries, d)
	K        int
	Allowed  []uint8          // nil, or for each item whether it may be returned
	Excluded fused.Exclusions // a row for each query

	Scores, Indices unsafe.Pointer // (queries, K), contiguous, of Check's type and int64

	// A chunk's items have the ids from FirstID on, in results and messages. Its scores may overflow,
	// since another chunk's may displace them.
	IsChunk bool
	FirstID int

	forced route // by tests
}

// job is a call under way.
type job struct {
	*Search
	context        context.Context
	items, queries vectors
	scoreType      dtype.Type
	catalogue      catalogue
	k              int // at most the items that are allowed
}

// Check returns the type of the scores, or what is wrong with all but the arrays' contents.
func (s *Search) Check() (dtype.Type, error) {
	if err := s.Items.Check(); err != nil {
		return 0, err
	}
	n, d := s.Vectors.Shape[0], s.Vectors.Shape[1]
	switch {
	case s.K < 0:
		return 0, fault.New(fault.Parameter, "k=%d is negative; use 0 or more", s.K)
	case s.Queries.Shape[1] != d:
		return 0, fault.New(fault.Parameter,
			"the queries have %d elements each and the items %d; give the items as (n, %[1]d), transposing them if need be", s.Queries.Shape[1], d)
	case s.Allowed != nil && len(s.Allowed) != n:
		return 0, fault.New(fault.Parameter, "allowed has %d entries for %d items; give one bool for each item", len(s.Allowed), n)
	}
	return s.Metric.ScoreType(s.Queries.DType, s.Vectors.DType)
}

// Check says what is wrong with all but the arrays' contents, if anything is.
func (it *Items) Check() error {
	shape := it.Vectors.Shape
	switch {
	case len(shape) != 2:
		return fault.New(fault.Parameter, "the items have the shape [%s]; give a matrix, with a row for each item", fault.List(shape))
	case it.Bias != nil && it.Metric != Dot:
		return fault.New(fault.Parameter, "a bias cannot go with the metric %q; leave it out, or use %q", it.Metric, Dot)
	case it.Bias != nil && len(it.Bias) != shape[0]:
		return fault.New(fault.Parameter, "the bias has %d entries for %d items; give one for each item", len(it.Bias), shape[0])
	case it.Prepared != nil && len(it.Prepared) < PreparedBytes(it.Metric, shape[0], shape[1]):
		return fault.New(fault.Internal, "%d bytes cannot hold the index of [%s]", len(it.Prepared), fault.List(shape))
	}
	return it.Metric.accepts(it.Vectors.DType, "items")
}

// RunContext writes the results, on as many threads as that repays, until its context ends.
func (s *Search) RunContext(ctx context.Context) error {
	scoreType, err := s.Check()
	if err != nil {
		return err
	}
	j := &job{Search: s, context: ctx, items: vectorsOf(&s.Vectors, "items"), queries: vectorsOf(&s.Queries, "queries"), scoreType: scoreType}
	j.items.bias, j.items.numberedFrom = s.Bias, -s.FirstID
	return withScratch(ctx, func(scratch *arena.Arena) {
		j.catalogue = newCatalogue(scratch, j.items.count, s.Allowed)
		j.k = min(s.K, j.catalogue.allowed)
		j.run(scratch)
	})
}

func (j *job) run(scratch *arena.Arena) {
	queries := arena.Make[int](scratch, j.queries.count)
	for i := range queries {
		queries[i] = i
	}
	if j.Metric != Hamming {
		j.queries.checkAll(j.context, &catalogue{count: len(queries)}, 0)
	}
	switch {
	case j.k == 0 || len(queries) == 0:
		if j.Prepared == nil && j.Metric != Hamming {
			j.items.checkAll(j.context, j.catalogue.listed(scratch), 0)
		}
		for _, query := range queries {
			j.pad(query, 0)
		}
	case j.Metric == Hamming:
		j.inRounds(scratch, queries, j.hammingPlan(scratch))
	default:
		if chosen := j.chooseRoute(); chosen != direct {
			queries = j.screen(scratch, queries, chosen)
		}
		if len(queries) > 0 {
			j.inRounds(scratch, queries, j.directPlan(scratch))
		}
		if j.scoreType == dtype.FP32 && !j.IsChunk {
			refuseOverflow[float32](j)
		} else if !j.IsChunk {
			refuseOverflow[float64](j)
		}
	}
}

// eachPart does numbered parts that take some cycles each. A failure goes on as a panic.
func eachPart(ctx context.Context, count int, cycles float64, do func(part int, task array.Task)) {
	eachRun(ctx, count, cycles, func(first, end int, task array.Task) {
		for mark := task.Scratch.Mark(); first < end; first++ {
			do(first, task)
			task.Scratch.Release(mark)
		}
	})
}

func eachRun(ctx context.Context, count int, cycles float64, do array.JobFunc) {
	if err := array.WalkParts(ctx, do, array.Cost{Cycles: cycles}, count); err != nil {
		panic(err)
	}
}

// withScratch runs work that walks, and returns its failure.
func withScratch(ctx context.Context, work func(scratch *arena.Arena)) error {
	err := array.WithScratch(func(scratch *arena.Arena) error {
		work(scratch)
		return nil
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
