package array

import (
	"context"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
)

// PollGap is the elements between two calls of Poll: a few milliseconds of the slowest work.
const PollGap = 1 << 20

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
	if err := t.crew.Run(job, t.Scratch, tasks, t.Threads); err != nil {
		panic(err)
	}
}

// Poll abandons the walk if its context has ended. Long visits call it every PollGap elements.
func (t *Task) Poll() {
	if t.context != nil && t.context.Err() != nil {
		panic(errAbandoned)
	}
}
