package pool

import (
	"runtime"
	"sync/atomic"
	"time"
)

// retireTime is how long a worker sleeps before it ends, with its thread and its scratch.
const retireTime = time.Second

// A worker's states. Whoever changes the state to awake must wake it, or recruit it.
const (
	absent = iota
	asleep
	awake
)

// worker is a post for a goroutine that helps one crew at a time.
type worker struct {
	// offer is nil, a crew that may still take its offer back, or busy.
	offer atomic.Pointer[Crew]
	state atomic.Int32
	alarm *alarm
	seat  seat
	poller
	_ [128]byte // a polling worker has its cache line to itself
}

var busy = new(Crew)

func (w *worker) serve() {
	var scratch Scratch
	for w.awaitOffer() {
		if crew := w.offer.Load(); crew != nil && w.offer.CompareAndSwap(crew, busy) {
			crew.work(scratch.Take())
			scratch.Return()
			w.offer.Store(nil)
			crew.leave()
		}
	}
	scratch.shrinkTo(0)
	staff.present.Add(-1)
	runtime.LockOSThread() // Go ends a thread only with a goroutine that is locked to it.
}

// awaitOffer returns false if the worker has retired instead.
func (w *worker) awaitOffer() bool {
	offered := func() bool { return w.offer.Load() != nil }
	if w.poll(offered) {
		return true
	}
	w.seat.take()
	w.state.Store(asleep)
	if !offered() || !w.state.CompareAndSwap(asleep, awake) {
		for !w.alarm.wait(retireTime) {
			if w.state.CompareAndSwap(asleep, absent) {
				return false
			}
		}
	}
	w.seat.leave()
	return true
}

// wake is for whoever has changed the state from asleep.
func (w *worker) wake() {
	w.seat.moveAway()
	w.alarm.ring()
}
