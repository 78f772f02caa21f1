package array

import (
	"context"

	"pypto-go/internal/arena"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
)

const (
	// TasksPerThread evens out threads that start late or run slowly.
	TasksPerThread = 8
	// longestTask, in cycles, keeps a call quick to interrupt.
	longestTask = 4_000_000
	// shortestDivided is the cycles of a row that repay dividing it among threads.
	shortestDivided = 80_000
)

// Visitor does an operator's work on some rows. It may panic with a *fault.Error.
type Visitor interface {
	Visit(span Span, task Task)
}

// Job is work in numbered parts, such as ragged runs or tiles. It may panic with a *fault.Error.
type Job interface {
	Do(first, end int, task Task)
}

// JobFunc is a Job.
type JobFunc func(first, end int, task Task)

// Do implements Job.
func (do JobFunc) Do(first, end int, task Task) { do(first, end, task) }

// Cost is what a walk must know of the work on one row, or one part, to share them out.
// The zero value is for a walk so short that it needs no threads.
type Cost struct {
	Cycles    float64 // roughly, on one thread
	Grain     int     // the rows that are best visited together, or 0
	Divisible bool    // whether the visitor makes use of a Task with several threads
}

// Walk visits the rows, along an axis, of arrays that agree on all other axes. It uses as many
// threads as they repay, and gives up soon after ctx ends. A visitor's panic is its error.
func Walk(ctx context.Context, visitor Visitor, cost Cost, axis int, arrays ...*Array) error {
	w := takeWalker()
	defer w.release()
	w.Reset(axis, arrays...)
	w.visitor = visitor
	return w.walk(ctx, cost)
}

// WalkParts is Walk for the parts of a job from 0 up to count.
func WalkParts(ctx context.Context, job Job, cost Cost, count int) error {
	w := takeWalker()
	defer w.release()
	w.number(count)
	w.job = job
	return w.walk(ctx, cost)
}

// WithScratch lends memory that outlasts the walks which use makes. A panic in use is the error.
func WithScratch(use func(scratch *arena.Arena) error) (err error) {
	w := takeWalker()
	defer w.release()
	if failure := pool.Guard(func() { err = use(w.scratch) }); failure != nil {
		return failure
	}
	return err
}

// walker is the state of one walk. It is kept between calls, with its scratch.
type walker struct {
	Rows
	crew    pool.Crew
	kept    pool.Scratch
	scratch *arena.Arena // the calling thread's

	visitor             Visitor // or else
	job                 Job
	context             context.Context
	endRow, rowsPerTask int
}

var idleWalkers Spares[walker]

func takeWalker() *walker {
	w := idleWalkers.Take()
	w.scratch = w.kept.Take()
	return w
}

func (w *walker) release() {
	w.Forget()
	w.visitor, w.job, w.context = nil, nil, nil
	w.kept.Return()
	idleWalkers.Put(w)
}

func (w *walker) walk(ctx context.Context, cost Cost) error {
	if _, err := simd.ISA(); err != nil {
		return err
	}
	threads, err := pool.Threads()
	if err != nil || w.Count == 0 {
		return err
	}
	if w.context = ctx; cost == (Cost{}) {
		err = pool.Guard(func() { w.visit(0, w.Count, Task{w.scratch, 1, nil, ctx}) })
	} else {
		err = w.run(w.divide(cost, threads))
	}
	if err == error(errAbandoned) {
		return ctx.Err()
	}
	return err
}

// divide cuts the rows into tasks, and returns the threads to use. It leaves after endRow the last
// rows, if they are too few to go round, for all threads to do together.
func (w *walker) divide(cost Cost, threads int) int {
	rows, cycles := w.Count, max(cost.Cycles, 1)
	threads = pool.Worth(cycles*float64(rows), threads)
	w.endRow, w.rowsPerTask = w.Count, max(1, int(longestTask/cycles))
	if threads > 1 {
		w.rowsPerTask = min(w.rowsPerTask, max(1, rows/(threads*TasksPerThread)))
		if cost.Divisible && rows < 4*threads && cycles >= shortestDivided {
			w.endRow -= rows % threads
		}
	}
	if cost.Grain > 1 {
		w.rowsPerTask = min(CeilDiv(w.rowsPerTask, cost.Grain)*cost.Grain, CeilDiv(rows, threads))
		// Of a few such long tasks, one left over would keep the other threads waiting.
		if tasks := CeilDiv(rows, w.rowsPerTask); threads < tasks && tasks < 4*threads && tasks%threads > 0 {
			w.rowsPerTask = simd.RoundUp(CeilDiv(rows, tasks-tasks%threads), min(cost.Grain&-cost.Grain, simd.Group))
		}
	}
	return threads
}

func (w *walker) run(threads int) (err error) {
	if tasks := CeilDiv(w.endRow, w.rowsPerTask); tasks > 0 {
		err = w.crew.Run(w, w.scratch, tasks, threads)
	}
	for row := w.endRow; row < w.Count && err == nil; row++ {
		err = pool.Guard(func() { w.visit(row, row+1, Task{w.scratch, threads, &w.crew, w.context}) })
	}
	return err
}

// Do implements pool.Job: whole rows, each on one thread.
func (w *walker) Do(task int, scratch *arena.Arena) {
	first := task * w.rowsPerTask
	w.visit(first, min(first+w.rowsPerTask, w.endRow), Task{scratch, 1, nil, w.context})
}

func (w *walker) visit(first, end int, task Task) {
	mark := task.Scratch.Mark()
	if w.job != nil {
		task.Poll()
		w.job.Do(first, end, task)
		task.Scratch.Release(mark)
		return
	}
	for span := (Span{}); first < end; first += span.Count {
		task.Poll()
		w.SpanAt(&span, first, end)
		w.visitor.Visit(span, task)
		task.Scratch.Release(mark)
	}
}
