// Package engine is the host schedule: it finds the best k of rows by the fastest route.
//
// The routes rest on one fact. The best k blocks of a row, by maximum and then by position,
// hold its best k elements, ties included. So one pass takes each block's maximum, and only the
// best blocks are read again. The routes differ in how they find the best k of some keys.
//
// The engine is bare: its callers validate.
package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// indexType is an index in the outputs.
type indexType = tileop.Index

// Goal is what to select from each row.
type Goal struct {
	Element, Index    dtype.Type // Index is Int32 or Int64
	K                 int
	Largest, NaNFirst bool
	Unsorted          bool // results in index order
}

// Batch is rows of one length, at least 1, and the rows of their results. Any strides will do.
type Batch struct {
	Goal
	Rows, Length           int
	Input, Values, Indices array.Plane

	// Lengths, if it has Data, holds each row's valid length as an int64. Past a short row's end,
	// results hold the worst value and the index -1. Without it, K is at most Length.
	Lengths array.Plane

	// width, unless 0, makes each row a bundle: it stands for so many, which lie side by side.
	width int
}

// Select writes a batch's results on the calling thread, and leaves scratch as it was.
// It is fastest for many rows at once.
func Select(scratch *arena.Arena, b *Batch) { run(array.Alone(scratch), nil, b) }

// sharedJobs holds, by the sizes of element and index, the jobs of a row that is divided among
// threads. They escape, so they are kept between calls.
type sharedJobs [4][2]any

type jobs[K simd.Key, E simd.Bits, I indexType] struct {
	blocks    blockJob[K, E]
	partition partition[K, E, I]
}

// worker is the engine on one thread, for one width of element E and of index I.
type worker[K simd.Key, E simd.Bits, I indexType] struct {
	array.Task
	codec  simd.Codec
	shared *sharedJobs // only with several threads
	series
	misled int // grows with each bold fold that fails, and fades with each row
}

func run(task array.Task, shared *sharedJobs, b *Batch) {
	if b.Index == dtype.Int32 {
		runWithIndex[int32](task, shared, b)
	} else {
		runWithIndex[int64](task, shared, b)
	}
}

func runWithIndex[I indexType](task array.Task, shared *sharedJobs, b *Batch) {
	codec := tileop.NewOrder(b.Element, b.Largest, b.NaNFirst)
	switch b.Element.Size() {
	case 1:
		(&worker[int32, uint8, I]{Task: task, codec: codec, shared: shared}).selectBatch(b)
	case 2:
		(&worker[int32, uint16, I]{Task: task, codec: codec, shared: shared}).selectBatch(b)
	case 4:
		(&worker[int32, uint32, I]{Task: task, codec: codec, shared: shared}).selectBatch(b)
	default:
		(&worker[int64, uint64, I]{Task: task, codec: codec, shared: shared}).selectBatch(b)
	}
}

func (w *worker[K, E, I]) jobs() *jobs[K, E, I] {
	slot := &w.shared[log2(simd.Size[E]())][simd.Size[I]()/8]
	if *slot == nil {
		*slot = new(jobs[K, E, I])
	}
	return (*slot).(*jobs[K, E, I])
}

func (w *worker[K, E, I]) selectBatch(b *Batch) {
	if b.Input.Row < 0 {
		forwards := b.part(b.Rows-1, b.Rows)
		for _, p := range [...]*array.Plane{&forwards.Input, &forwards.Values, &forwards.Indices, &forwards.Lengths} {
			p.Row = -p.Row
		}
		b = &forwards
	}
	w.follow(b, chooseRoute(b, w.Threads))
}

// part returns count of the batch's rows, from first on.
func (b *Batch) part(first, count int) Batch {
	part := *b
	part.Rows, part.Input, part.Lengths = count, b.Input.From(first, 0), b.Lengths.From(first, 0)
	part.Values, part.Indices = b.Values.From(first, 0), b.Indices.From(first, 0)
	return part
}

// row is a dense row and its results.
type row[E simd.Bits, I indexType] struct {
	input, values []E
	indices       []I
}

func rowOf[E simd.Bits, I indexType](b *Batch, i int) row[E, I] {
	return row[E, I]{array.RowOf[E](b.Input, i, b.Length), array.RowOf[E](b.Values, i, b.K), array.RowOf[I](b.Indices, i, b.K)}
}

// follow takes a route, and leaves scratch as it was.
func (w *worker[K, E, I]) follow(b *Batch, route route) {
	mark := w.Scratch.Mark()
	switch route.method {
	case byLengths:
		w.selectRagged(b, -1)
	case byStaging:
		w.selectStaged(b)
	case byPruning:
		for i := range b.Rows {
			r := rowOf[E, I](b, i)
			simd.Want(&w.wanted, simd.WantedValues, &r.values[0], b.K)
			simd.Want(&w.wanted, simd.WantedIndices, &r.indices[0], b.K)
			next := min(i+1, b.Rows-1)
			simd.Want(&w.wanted, simd.WantedInput, array.At[E](b.Input, next, 0), b.Length*(next-i))
			w.selectByPruning(r, route.block, b.Unsorted)
			w.Scratch.Release(mark)
		}
	case byMaximum:
		w.selectMaxima(b)
	case byColumnMaxima:
		w.selectColumnMaxima(b)
	case byPartition:
		for i := range b.Rows {
			w.selectByPartition(b.part(i, 1), route)
			w.Scratch.Release(mark)
		}
	default:
		if route.length == 0 {
			w.selectInLanes(b, route)
			break
		}
		front := *b
		front.Length = route.length
		w.selectInLanes(&front, route)
		w.selectRagged(b, route.length)
	}
	w.Scratch.Release(mark)
}
