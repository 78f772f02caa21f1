package pool

import (
	"sync"
	"sync/atomic"
	"time"
)

// spinTime is how long a thread polls before it sleeps: about what sleeping and waking cost.
const spinTime = 100 * time.Microsecond

// worker is a goroutine that helps one crew at a time.
type worker struct {
	// offer is nil, a crew that may still take its offer back, or busy.
	offer  atomic.Pointer[Crew]
	asleep atomic.Bool
	alarm  *alarm
	_      [128]byte // a polling worker has its cache line to itself
}

var busy = new(Crew)

var staff struct {
	sync.Mutex
	workers []*worker
}

// firstWorkers returns the first count workers, and starts those that do not exist yet.
func firstWorkers(count int) []*worker {
	staff.Lock()
	defer staff.Unlock()
	for len(staff.workers) < count {
		w := &worker{alarm: newAlarm()}
		staff.workers = append(staff.workers, w)
		go w.serve()
	}
	return staff.workers[:count]
}

// offer invites those of the first count workers that are free. Nobody waits for a worker to
// turn up, so callers never queue behind each other.
func offer(crew *Crew, count int) []*worker {
	workers := firstWorkers(count)
	for _, w := range workers {
		crew.helping.Add(1)
		if !w.offer.CompareAndSwap(nil, crew) {
			crew.helping.Add(-1)
		} else if w.asleep.Swap(false) {
			w.alarm.ring()
		}
	}
	return workers
}

// retract takes back the offers that no worker has accepted.
func retract(crew *Crew, workers []*worker) {
	for _, w := range workers {
		if w.offer.CompareAndSwap(crew, nil) {
			crew.helping.Add(-1)
		}
	}
}

func (w *worker) serve() {
	var scratch Scratch
	for {
		w.awaitOffer()
		if crew := w.offer.Load(); crew != nil && w.offer.CompareAndSwap(crew, busy) {
			crew.work(scratch.Take())
			scratch.Return()
			w.offer.Store(nil)
			crew.leave()
		}
	}
}

func (w *worker) awaitOffer() {
	offered := func() bool { return w.offer.Load() != nil }
	if spinUntil(offered) {
		return
	}
	w.asleep.Store(true)
	// Whoever clears asleep decides: a caller that does so also rings.
	if !offered() || !w.asleep.Swap(false) {
		w.alarm.wait()
	}
}

func spinUntil(ready func() bool) bool {
	for start := time.Now(); !ready(); {
		if time.Since(start) > spinTime {
			return false
		}
	}
	return true
}
