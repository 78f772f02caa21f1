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

// Split does numbered parts on all of t's threads, or in order if it has one, and polls before each.
func (t *Task) Split(parts int, do func(part int, task Task)) {
	job := &split{*t, do}
	if t.Threads > 1 {
		t.Share(job, parts)
		return
	}
	for part, mark := 0, t.Scratch.Mark(); part < parts; part++ {
		job.Do(part, t.Scratch)
		t.Scratch.Release(mark)
	}
}

type split struct {
	owner Task
	do    func(part int, task Task)
}

// Do implements pool.Job.
func (s *split) Do(part int, scratch *arena.Arena) {
	s.owner.Poll()
	s.do(part, s.owner.On(scratch))
}

// Poll abandons the walk if its context has ended. Long visits call it every PollGap elements.
func (t *Task) Poll() {
	if t.context != nil && t.context.Err() != nil {
		panic(errAbandoned)
	}
}
