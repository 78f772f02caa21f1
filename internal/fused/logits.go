package fused

import (
	"math"
	"slices"
	"sync"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// checkLogits returns the length of the rows, which lie along the last axis.
func checkLogits(logits *array.Array) (length int, err error) {
	if logits.DType.Infinity() == 0 {
		return 0, fault.New(fault.DType, "logits has the type %v; convert it to float32", logits.DType)
	}
	if len(logits.Shape) == 0 || rowLength(logits) < 1 || rowLength(logits) > math.MaxInt32 {
		return 0, fault.New(fault.Parameter,
			"logits has the shape [%s]; give it a last axis of 1 to %d entries", fault.List(logits.Shape), math.MaxInt32)
	}
	return rowLength(logits), nil
}

func rowLength(logits *array.Array) int { return logits.Shape[len(logits.Shape)-1] }

// widened returns rows of logits one after another, in the type that arithmetic on them takes.
func widened[F simd.Float](scratch *arena.Arena, element dtype.Type, p array.Plane, rows, length int) []F {
	if element.Size() > 2 {
		return packed[F](scratch, p, rows, length)
	}
	narrow, wide := packed[uint16](scratch, p, rows, length), arena.Make[float32](scratch, rows*length)
	simd.Widen(wide, narrow, element == dtype.FP16)
	return cast[F](wide)
}

// greatest is the goal of the k greatest numbers. A NaN leads, so that none goes unnoticed.
func greatest[F simd.Float](k int) engine.Goal {
	goal := engine.Goal{Element: dtype.FP32, Index: dtype.Int64, K: k, Largest: true, NaNFirst: true}
	if simd.Size[F]() == 8 {
		goal.Element = dtype.Double
	}
	return goal
}

// best selects from rows that lie one after another.
func best[F simd.Float](scratch *arena.Arena, goal engine.Goal, numbers []F, length int) results[F] {
	rows := len(numbers) / length
	found := makeResults[F](scratch, rows*goal.K)
	engine.Select(scratch, found.batch(goal, array.PlaneOf(numbers, length), rows, length))
	return found
}

// maxima returns the greatest number of each row, or NaN for a row that holds one.
func maxima[F simd.Float](scratch *arena.Arena, numbers []F, length int) []F {
	const fewerThanRepayTheEngine = 128
	switch {
	case length == 1:
		return numbers
	case len(numbers) == length && length <= fewerThanRepayTheEngine:
		return append(arena.Make[F](scratch, 1)[:0], slices.Max(numbers))
	}
	return best(scratch, greatest[F](1), numbers, length).values
}

// flaw is a row that gives no probabilities, with its greatest logit. The zero value is none.
type flaw struct {
	found bool
	row   int
	top   float64
}

// onLogits runs work on a tile's logits, and reports the flaw that it returns. A row also seems
// flawed if another thread wrote it between two passes, so only what a private copy shows counts.
func (t *tile) onLogits(element dtype.Type, work func(logits array.Plane) flaw) {
	mark := t.Scratch.Mark()
	if !work(t.input()).found {
		return
	}
	t.Scratch.Release(mark)
	var private array.Plane
	switch element.Size() {
	case 2:
		private = copyOf[uint16](t)
	case 4:
		private = copyOf[uint32](t)
	default:
		private = copyOf[uint64](t)
	}
	if f := work(private); f.found {
		t.bad.report(f.row, f.top)
	}
}

func copyOf[E simd.Bits](t *tile) array.Plane {
	private := array.PlaneOf(arena.Make[E](t.Scratch, t.rows*t.span.Length), t.span.Length)
	array.Copy[E](private, t.input(), t.rows, t.span.Length)
	return private
}

// badRow is the first row of logits that give no probabilities, whichever thread meets it when.
type badRow struct {
	lock sync.Mutex
	row  int
	err  error
}

// report takes a row whose greatest logit, top, is not finite.
func (b *badRow) report(row int, top float64) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.err != nil && b.row < row {
		return
	}
	problem := "a NaN; use -inf to rule an entry out"
	if top > 0 {
		problem = "+inf; use a large finite number to favour an entry"
	} else if top < 0 {
		problem = "only -inf; leave at least one entry finite"
	}
	b.row, b.err = row, fault.New(fault.Parameter, "row %d of logits holds %s", row, problem)
}
