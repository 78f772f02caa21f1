package fused

import (
	"context"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
)

// tile is some rows of a span, on one thread.
type tile struct {
	span        array.Span
	first, rows int
	array.Task
	*common
}

func (t *tile) input() array.Plane  { return t.span.Planes[0].From(t.first, 0) }
func (t *tile) ordinal(row int) int { return t.span.Ordinal(t.first + row) }

// tileRows is how many rows to work on together: enough to fill the lanes of the engine's
// kernels, and few enough to stay in the nearest caches from one step to the next.
func tileRows(length int) int {
	const lanes, elements = 16, 4096
	if length > elements {
		return 1
	}
	return min(simd.RoundUp(elements/length, lanes), 8*lanes)
}

// tiled is a job on logits. It does a tile, or some rows at its front, and returns how many.
type tiled interface {
	do(t tile) (rows int)
}

// common is what the threads of a call share.
type common struct {
	engine.Selector
	bad badRow
}

// tiler cuts the walker's spans into tiles for a job. It escapes, so it is kept between calls, and
// holds a copy of the job, which can then stay off the heap.
type tiler[J tiled] struct {
	job J
	common
}

// Visit implements array.Visitor.
func (v *tiler[J]) Visit(span array.Span, task array.Task) {
	mark, most := task.Scratch.Mark(), tileRows(span.Length)
	for first := 0; first < span.Count; task.Scratch.Release(mark) {
		first += v.job.do(tile{span, first, min(most, span.Count-first), task, &v.common})
	}
}

// eachTile has a job do all the rows of its logits, and reports the first that gives no probabilities.
func eachTile[J tiled](ctx context.Context, idle *array.Spares[tiler[J]], job *J, logits *array.Array, cost array.Cost) error {
	v := idle.Take()
	defer func() {
		v.job, v.bad.err = *new(J), nil
		idle.Put(v)
	}()
	v.job = *job
	if err := array.Walk(ctx, v, cost, len(logits.Shape)-1, logits); err != nil {
		return err
	}
	return v.bad.err
}
