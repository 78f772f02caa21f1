package array

import (
	"context"
	"sync"
	"time"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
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

// Cost is what a Walker must know of the work on one row to share the rows out.
// The zero value is for a walk so short that it needs neither threads nor instalments.
type Cost struct {
	Cycles    float64 // roughly, on one thread
	Grain     int     // the rows that are best visited together, or 0
	Divisible bool    // whether the visitor makes use of a Task with several threads
}

// Instalment is a part of a walk, so that a caller can be interrupted. The zero value is all of it.
type Instalment struct {
	Row     int             // where it starts
	Budget  time.Duration   // after which it starts no further rows, unless 0
	Context context.Context // whose end abandons the rows under way, unless nil
}

// Walker visits rows on as many threads as they repay. Take one, Reset its rows, Walk, and Release.
type Walker struct {
	Rows
	crew    pool.Crew
	kept    pool.Scratch
	scratch *arena.Arena // the calling thread's

	visitor                       Visitor
	context                       context.Context
	firstRow, endRow, rowsPerTask int
}

var idleWalkers Spares[Walker]

// TakeWalker returns a walker for the calling goroutine.
func TakeWalker() *Walker {
	w := idleWalkers.Take()
	w.scratch = w.kept.Take()
	return w
}

// Release ends the use of a walker.
func (w *Walker) Release() {
	clear(w.data[:])
	w.visitor, w.context = nil, nil
	w.kept.Return()
	idleWalkers.Put(w)
}

// Scratch returns the calling thread's scratch. What is made in it lasts until Release.
func (w *Walker) Scratch() *arena.Arena { return w.scratch }

// Walk visits the rows of an instalment. It returns the next one's row, or 0 when all are done.
func (w *Walker) Walk(visitor Visitor, cost Cost, part Instalment) (next int, err error) {
	threads, err := pool.Threads()
	if err == nil && (part.Row < 0 || part.Row > w.Count) {
		err = fault.New(fault.Parameter, "row %d is not one of the %d rows", part.Row, w.Count)
	}
	if err != nil || part.Row == w.Count {
		return 0, err
	}
	w.visitor, w.context, w.firstRow = visitor, part.Context, part.Row
	if cost == (Cost{}) {
		err = pool.Guard(func() { w.visit(part.Row, w.Count, Task{w.scratch, 1, nil, w.context}) })
	} else {
		next, err = w.run(w.divide(cost, threads), part.Budget)
	}
	if err == error(errAbandoned) {
		return 0, part.Context.Err()
	}
	if next == w.Count {
		next = 0
	}
	return next, err
}

// divide cuts the rows into tasks, and returns the threads to use. It leaves after endRow the last
// rows, if they are too few to go round, for all threads to do together.
func (w *Walker) divide(cost Cost, threads int) int {
	rows, cycles := w.Count-w.firstRow, max(cost.Cycles, 1)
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
	}
	return threads
}

// run returns the row at which it stopped.
func (w *Walker) run(threads int, budget time.Duration) (int, error) {
	var deadline time.Time
	if budget > 0 && w.Count-w.firstRow > w.rowsPerTask {
		deadline = time.Now().Add(budget)
	}
	if tasks := CeilDiv(w.endRow-w.firstRow, w.rowsPerTask); tasks > 0 {
		done, err := w.crew.Run(w, w.scratch, tasks, threads, deadline)
		if err != nil || done < tasks {
			return w.firstRow + done*w.rowsPerTask, err
		}
	}
	for row := w.endRow; row < w.Count; row++ {
		if row > w.firstRow && !deadline.IsZero() && time.Until(deadline) < 0 {
			return row, nil
		}
		if err := pool.Guard(func() { w.visit(row, row+1, Task{w.scratch, threads, &w.crew, w.context}) }); err != nil {
			return 0, err
		}
	}
	return w.Count, nil
}

// Do implements pool.Job: whole rows, each on one thread.
func (w *Walker) Do(task int, scratch *arena.Arena) {
	first := w.firstRow + task*w.rowsPerTask
	w.visit(first, min(first+w.rowsPerTask, w.endRow), Task{scratch, 1, nil, w.context})
}

func (w *Walker) visit(first, end int, task Task) {
	var span Span
	for mark := task.Scratch.Mark(); first < end; first += span.Count {
		task.Poll()
		w.SpanAt(&span, first, end)
		w.visitor.Visit(span, task)
		task.Scratch.Release(mark)
	}
}

// Spares keeps values between calls, so that the steady state allocates nothing. Unlike a
// sync.Pool it drops none, as they may own memory outside the heap.
type Spares[T any] struct {
	lock   sync.Mutex
	values []*T
}

// Take returns a value as it was put back, or a zero one.
func (s *Spares[T]) Take() *T {
	s.lock.Lock()
	last := len(s.values) - 1
	if last < 0 {
		s.lock.Unlock()
		return new(T)
	}
	value := s.values[last]
	s.values = s.values[:last]
	s.lock.Unlock()
	return value
}

// Put takes a value back.
func (s *Spares[T]) Put(value *T) {
	s.lock.Lock()
	s.values = append(s.values, value)
	s.lock.Unlock()
}
