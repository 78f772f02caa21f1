package array

import (
	"context"
	"time"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
)

// Task is what a visitor works with.
type Task struct {
	Scratch *arena.Arena
	Threads int // above 1 only for a single row of a Divisible walk

	crew    *pool.Crew
	context context.Context
}

var errAbandoned = fault.New(fault.Internal, "the call was abandoned")

// Alone returns the task of one thread outside any walk.
func Alone(scratch *arena.Arena) Task { return Task{Scratch: scratch, Threads: 1} }

// On returns the task of one of the threads that Share sets to work.
func (t *Task) On(scratch *arena.Arena) Task { return Task{scratch, 1, nil, t.context} }

// Share does a job's tasks on all of t's threads, of which there are several.
func (t *Task) Share(job pool.Job, tasks int) {
	if _, err := t.crew.Run(job, t.Scratch, tasks, t.Threads, time.Time{}); err != nil {
		panic(err)
	}
}

// Poll abandons the walk if its context has ended. Long visits call it every few milliseconds.
func (t *Task) Poll() {
	if t.context != nil && t.context.Err() != nil {
		panic(errAbandoned)
	}
}
