package pool

import (
	"sync/atomic"
	"time"
)

const (
	// spinTime is how long a thread polls before it sleeps: about what sleeping and waking cost.
	spinTime = 100 * time.Microsecond
	// stallTime is longer than a passing thread keeps a CPU, and shorter than a busy one's turn.
	stallTime = 500 * time.Microsecond
	// A worker that finds its CPU wanted rests from polling, for twice as long each time running.
	shortestRest = time.Millisecond
	longestRest  = 64 * time.Millisecond
)

// poller waits for work without keeping a CPU from a thread that wants it, such as one of torch's.
// A worker that has given way misses every offer until its next turn, while one that sleeps is run
// when it is woken. So where CPUs are wanted, it is better not to poll.
type poller struct {
	rest      time.Duration
	restUntil atomic.Int64 // by clock
}

func (p *poller) resting(now time.Duration) bool { return now < time.Duration(p.restUntil.Load()) }

// poll reports whether ready came true in time.
func (p *poller) poll(ready func() bool) bool {
	start := clock()
	if p.resting(start) {
		return false
	}
	for last := start; !ready(); {
		yieldCPU()
		now := clock()
		if now-last > stallTime {
			p.rest = min(max(2*p.rest, shortestRest), longestRest)
			p.restUntil.Store(int64(now + p.rest))
			return false
		}
		if last = now; now-start > spinTime {
			break
		}
	}
	p.rest /= 2
	return ready()
}

// spinUntil polls without giving way, which could cost a caller a whole turn.
func spinUntil(ready func() bool) {
	for start := clock(); !ready() && clock()-start < spinTime; {
	}
}
