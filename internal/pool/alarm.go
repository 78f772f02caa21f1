//go:build linux || windows

package pool

import (
	"sync/atomic"
	"time"
)

// alarm wakes one sleeper once for each ring. It is a futex, because a channel would queue the
// sleeper behind the running caller, where another thread waits a while before it takes it.
type alarm struct{ rung atomic.Uint32 }

func newAlarm() *alarm { return new(alarm) }

// wait reports whether the alarm rang within the limit.
func (a *alarm) wait(limit time.Duration) bool {
	for start := time.Now(); !a.rung.CompareAndSwap(1, 0); {
		left := limit - time.Since(start)
		if left <= 0 {
			return false
		}
		sleepWhileZero(&a.rung, left)
	}
	return true
}

func (a *alarm) ring() {
	a.rung.Store(1)
	wakeSleeper(&a.rung)
}
