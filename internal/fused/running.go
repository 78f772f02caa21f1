package fused

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// Running is the best K items so far in each row of a stream of scores. The caller owns its memory,
// which so outlives this runtime in a forked child.
type Running struct {
	K                 int
	Largest, NaNFirst bool

	// Each row has room for 2K items, with their scores and their int64 ids, and for a tally of
	// three int64, which are 0 at first.
	Scores       array.Array
	IDs, Tallies unsafe.Pointer

	// The ids that a row never takes are Excluded[ExcludedFrom[row]:ExcludedFrom[row+1]], ascending.
	ExcludedFrom, Excluded []int
}

// tally is what is known of a row's items.
type tally struct {
	held int

	// Once a row has been cut down to K items, none of those has a key below floor, or an id from
	// end on. Until then end is 0.
	floor, end int64
}

// The actions of a Step. An item that is offered again counts once, so an abandoned step may be repeated.
const (
	TakeBlock   = iota // offers Block, the scores of the items from Offset on
	TakeResult         // offers Values and Indices, the result of another Running
	WriteResult        // writes to them the best K, filled up with the worst value and -1
)

// Step is one call on a Running.
type Step struct {
	Running
	Action int

	Block  array.Array // a matrix with the rows and the type of Scores
	Offset int

	Values, Indices unsafe.Pointer // K elements and K int64 for each row
}

var idleSteps array.Spares[visitor[Step]]

// RunContext does the step. It changes nothing if the step is invalid.
func (s *Step) RunContext(ctx context.Context) error {
	switch {
	case s.Action == TakeBlock:
		return s.takeBlock(ctx)
	case s.K == 0:
		return nil
	case s.Action == TakeResult:
		if err := s.checkNoneExcluded(); err != nil {
			return err
		}
	}
	return walk(ctx, &idleSteps, s, &s.Scores, array.Cost{Cycles: 500 + 20*float64(s.K)})
}

func (s *Step) takeBlock(ctx context.Context) error {
	length := s.Block.Shape[1]
	if s.Offset < 0 || s.Offset > math.MaxInt-length {
		return fault.New(fault.Parameter,
			"offset=%d is out of range for a block of %d items; use 0 to %d", s.Offset, length, math.MaxInt-length)
	}
	if s.K == 0 || length == 0 {
		return nil
	}
	goal := s.goal(min(s.K, length))
	cost := engine.Cost(&goal, length, s.Block.Strides[1])
	// In random order, this share of the best so far are in the block, and each must be taken in.
	fresh := float64(length) / (float64(s.Offset) + float64(length))
	cost.Cycles += fresh * (3000 + 100*float64(goal.K))
	return walk(ctx, &idleSteps, s, &s.Block, cost)
}

// checkNoneExcluded refuses an item rather than drop it, for it has crowded another out.
func (s *Step) checkNoneExcluded() error {
	for row := range s.Scores.Shape[0] {
		for _, id := range slot[int](s.Indices, row, s.K) {
			if _, found := slices.BinarySearch(s.excluded(row), id); found {
				return fault.New(fault.Parameter,
					"the other accumulator holds item %d in row %d, which this one excludes; give both the same exclusions", id, row)
			}
		}
	}
	return nil
}

func (r *Running) goal(k int) engine.Goal {
	return engine.Goal{Element: r.Scores.DType, Index: dtype.Int64, K: k, Largest: r.Largest, NaNFirst: r.NaNFirst}
}

func (r *Running) tally(row int) *tally { return &slot[tally](r.Tallies, row, 1)[0] }

func (r *Running) excluded(row int) []int {
	if len(r.Excluded) == 0 {
		return nil
	}
	return r.Excluded[r.ExcludedFrom[row]:r.ExcludedFrom[row+1]]
}

func (s Step) visit(span array.Span, task array.Task, c *common) {
	t := tile{&span, 0, span.Count, task, c}
	switch s.Scores.DType.Size() {
	case 1:
		stepRows[int32, uint8](&s, &t)
	case 2:
		stepRows[int32, uint16](&s, &t)
	case 4:
		stepRows[int32, uint32](&s, &t)
	default:
		stepRows[int64, uint64](&s, &t)
	}
}

func stepRows[K simd.Key, E simd.Bits](s *Step, t *tile) {
	k := keeper[K, E]{Running: &s.Running, tile: t, order: tileop.NewOrder(s.Scores.DType, s.Largest, s.NaNFirst)}
	if s.Action == TakeBlock {
		k.takeBlock(s.Offset)
		return
	}
	for i, mark := 0, t.Scratch.Mark(); i < t.rows; i++ {
		row := t.ordinal(i)
		result := results[E]{slot[E](s.Values, row, s.K), slot[int64](s.Indices, row, s.K)}
		if s.Action == WriteResult {
			k.writeResult(row, result)
		} else if found := slices.Index(result.indices, -1); found >= 0 {
			k.take(row, result.front(found))
		} else {
			k.take(row, result)
		}
		t.Scratch.Release(mark)
	}
}
