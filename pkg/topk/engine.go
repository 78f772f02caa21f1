package topk

import (
	"time"

	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// engine is the host schedule for one width of element E and of index I.
type engine[K tileop.Key, E tileop.Bits, I tileop.Index] struct {
	*call

	// The jobs of a row that is split over threads. They live here because they escape.
	blocks    blockJob[K, E]
	partition partition[K, E, I]
}

// worker is an engine on one thread.
type worker[K tileop.Key, E tileop.Bits, I tileop.Index] struct {
	*engine[K, E, I]
	scratch *tileop.Scratch
	share   int // the threads that work on each row; above 1 only on the calling thread
}

// batch is contiguous rows of one length, and the rows of their results.
type batch[E tileop.Bits, I tileop.Index] struct {
	count, length, k int
	input, values    strided[E]
	indices          strided[I]
}

// row is one row of a batch.
type row[E tileop.Bits, I tileop.Index] struct {
	input, values []E
	indices       []I
}

func (b *batch[E, I]) row(i int) row[E, I] {
	return row[E, I]{b.input.row(i, b.length), b.values.row(i, b.k), b.indices.row(i, b.k)}
}

func (e *engine[K, E, I]) selectRun(run rowRun, scratch *tileop.Scratch, threads int) {
	w := worker[K, E, I]{e, scratch, threads}
	if run.planes[ofLengths].data == nil {
		w.selectPlanes(&run)
		return
	}
	for first, end := 0, 1; first < run.count; first, end = end, end+1 {
		length := run.validLength(first)
		for end < run.count && run.validLength(end) == length {
			end++
		}
		part := run.part(first, end-first)
		part.length = int(min(max(length, 0), int64(run.length))) // checked, but the caller may be writing
		part.k = min(run.k, part.length)
		if part.k > 0 {
			w.selectPlanes(&part)
		}
		w.fillUp(&part, run.k)
	}
}

// fillUp completes short rows' results, up to k, with the worst value and the index -1.
func (w *worker[K, E, I]) fillUp(run *rowRun, k int) {
	worst := w.worstValue()
	for i := range run.count {
		for j := run.k; j < k; j++ {
			*(*E)(run.planes[ofValues].from(i, j).data) = worst
			*(*I)(run.planes[ofIndices].from(i, j).data) = -1
		}
	}
}

func (w *worker[K, E, I]) worstValue() E {
	least, greatest := w.element.Extremes()
	if w.largest {
		return E(least)
	}
	return E(greatest)
}

func (w *worker[K, E, I]) selectPlanes(run *rowRun) {
	input, values, indices := run.planes[ofInput], run.planes[ofValues], run.planes[ofIndices]
	if !sliceable[E](input, run.count, run.length) ||
		!sliceable[E](values, run.count, run.k) || !sliceable[I](indices, run.count, run.k) {
		w.selectStaged(run)
		return
	}
	w.selectBatch(&batch[E, I]{
		run.count, run.length, run.k, stridedOf[E](input, run.count, run.length),
		stridedOf[E](values, run.count, run.k), stridedOf[I](indices, run.count, run.k),
	})
}

func (w *worker[K, E, I]) selectBatch(b *batch[E, I]) {
	mark := w.scratch.Mark()
	switch route := chooseRoute(b.length, b.k, simd.Size[E](), w.threads, w.share); route.method {
	case byNetwork:
		w.selectByNetwork(b, route.block)
	case byPruning:
		for i := range b.count {
			w.selectByPruning(b.row(i), route.block, w.unsorted)
			w.scratch.Release(mark)
		}
	case byPartition:
		for i := range b.count {
			w.selectByPartition(b.row(i), route)
			w.scratch.Release(mark)
		}
	}
	w.scratch.Release(mark)
}

// runJob does the tasks of a job that belongs to one row.
func (w *worker[K, E, I]) runJob(job pool.Job, tasks int) {
	if _, err := w.crew.Run(job, w.scratch, tasks, w.share, time.Time{}); err != nil {
		panic(err)
	}
}
