package pool

import (
	"sync"
	"sync/atomic"
	"time"
)

// refusalTime is how long a post stays empty after the system had no thread for it.
const refusalTime = 3 * time.Second

var staff struct {
	sync.Mutex
	workers    []*worker
	recruiting sync.Mutex
	present    atomic.Int64
}

// Workers returns how many are present.
func Workers() int { return int(staff.present.Load()) }

// firstWorkers returns the first count workers, present or not.
func firstWorkers(count int) []*worker {
	staff.Lock()
	defer staff.Unlock()
	for len(staff.workers) < count {
		staff.workers = append(staff.workers, &worker{alarm: newAlarm()})
	}
	return staff.workers[:count]
}

// awakeWorkers returns how many of the first count workers are awake, up to one that is not.
// If that one rests from polling, no streak of calls would keep it awake.
func awakeWorkers(count int, now time.Duration) (awakeCount int, nextRests bool) {
	for i, w := range firstWorkers(count) {
		if rests := w.resting(now); rests || w.state.Load() != awake {
			return i, rests
		}
	}
	return count, false
}

// offer invites those of the first count workers that are free. Nobody waits for a worker to
// turn up, so callers never queue behind each other.
func offer(crew *Crew, count int) []*worker {
	workers := firstWorkers(count)
	var missing []*worker
	for _, w := range workers {
		crew.helping.Add(1)
		if !w.offer.CompareAndSwap(nil, crew) {
			crew.helping.Add(-1)
			continue
		}
		switch w.state.Swap(awake) {
		case asleep:
			w.wake()
		case absent:
			missing = append(missing, w)
		}
	}
	if missing != nil {
		go recruit(missing)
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

// CheckRoom lets the host see a shortage of threads before another goroutine wants one.
func CheckRoom() {
	staff.recruiting.Lock()
	defer staff.recruiting.Unlock()
	host.Room(1)
}

// recruit starts as many of the workers as the system has threads for.
func recruit(missing []*worker) {
	staff.recruiting.Lock()
	defer staff.recruiting.Unlock()
	// Go starts a worker's thread when it sees fit, so those present may still need theirs.
	present := Workers()
	count := max(0, host.Room(present+len(missing))-present)
	staff.present.Add(int64(count))
	for _, w := range missing[:count] {
		go w.serve()
	}
	if count < len(missing) { // One timer: each would start a goroutine, and those would want threads.
		time.AfterFunc(refusalTime, func() {
			for _, w := range missing[count:] {
				w.state.Store(absent)
			}
		})
	}
}
