// Package pool runs numbered tasks on the calling thread and on shared workers.
// In the steady state it allocates nothing.
package pool

import (
	"runtime/debug"
	"sync/atomic"
	"time"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
)

// Job is work in tasks that may run in any order, at the same time.
type Job interface {
	Do(task int, scratch *arena.Arena)
}

// Crew is a caller and the workers that help it. The zero value is ready for use,
// by one goroutine at a time.
type Crew struct {
	job      Job
	tasks    int
	next     atomic.Int64
	failure  atomic.Pointer[error]
	helping  atomic.Int64
	finished *alarm
}

// Guard calls work. A panic in it, or a fault in memory that it reads, is the error.
func Guard(work func()) (err error) {
	defer fault.Catch(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	work()
	return nil
}

// Run does the job's tasks on at most threads threads; scratch is the caller's own.
// Tasks run under Guard, and none starts after one has failed.
func (c *Crew) Run(job Job, scratch *arena.Arena, tasks, threads int) error {
	c.job, c.tasks = job, tasks
	c.next.Store(0)
	if helpers := min(threads, tasks) - 1; helpers > 0 {
		if c.finished == nil {
			c.finished = newAlarm()
		}
		c.helping.Store(1) // the caller's share keeps the count above 0 until it waits
		asked := offer(c, helpers)
		c.work(scratch)
		retract(c, asked)
		c.awaitHelpers()
		noteEnd()
	} else {
		c.work(scratch)
		if streak.ongoing.Load() { // The shortest calls do without the clock.
			noteEnd()
		}
	}
	c.job = nil
	if failure := c.failure.Load(); failure != nil {
		c.failure.Store(nil)
		return *failure
	}
	return nil
}

func (c *Crew) work(scratch *arena.Arena) {
	if err := Guard(func() { c.takeTasks(scratch) }); err != nil {
		failure := err // a copy, so that only a failure allocates
		c.failure.CompareAndSwap(nil, &failure)
		c.next.Store(int64(c.tasks))
	}
}

func (c *Crew) takeTasks(scratch *arena.Arena) {
	for mark := scratch.Mark(); ; {
		task := int(c.next.Add(1)) - 1
		if task >= c.tasks {
			return
		}
		c.job.Do(task, scratch)
		scratch.Release(mark)
	}
}

func (c *Crew) awaitHelpers() {
	spinUntil(func() bool { return c.helping.Load() == 1 })
	if c.helping.Add(-1) > 0 {
		for !c.finished.wait(time.Hour) {
		}
	}
}

// leave is a worker's last touch of the crew.
func (c *Crew) leave() {
	if c.helping.Add(-1) == 0 {
		c.finished.ring()
	}
}
