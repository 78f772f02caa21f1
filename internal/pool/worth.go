package pool

import (
	"sync/atomic"
	"time"
)

// The cycles of work that repay one more thread, if it is polling and if it must be woken.
// They suit a cycle of about 0.3 ns. The suite "handover" of the benchmark checks the second.
const (
	workPerAwakeThread    = 65_000
	workPerSleepingThread = 600_000
)

// streak is a run of calls that follow each other so closely that a worker would stay awake.
// Callers on several threads may blur it, which changes no result.
var streak struct {
	cycles  atomic.Int64 // of those calls that could have used more threads
	ended   atomic.Int64 // when the last one did, by clock
	ongoing atomic.Bool  // whether one has yet to say so
}

var eager atomic.Bool

// SetEager makes Worth count sleeping workers as awake, so that a test's small calls use them.
func SetEager(on bool) { eager.Store(on) }

// Worth returns how many threads, from 1 to threads, a call should use if one thread would take
// about that many CPU cycles over it. A call that is too short to repay waking a worker uses those
// that are awake. A streak of such calls wakes more, once they are long enough together.
func Worth(cycles float64, threads int) int {
	most := int(min(float64(threads), max(1, cycles/workPerAwakeThread)))
	if most == 1 || cycles >= float64(most)*workPerSleepingThread || eager.Load() {
		return most
	}
	now := clock()
	helpers, crowded := awakeWorkers(most-1, now)
	if helpers < most-1 && !crowded {
		cycles = extendStreak(cycles, now)
	}
	return min(most, max(1+helpers, int(cycles/workPerSleepingThread)))
}

// extendStreak returns the streak's cycles, with those of a call that begins now.
func extendStreak(cycles float64, now time.Duration) float64 {
	streak.ongoing.Store(true)
	if now-time.Duration(streak.ended.Load()) > spinTime {
		streak.cycles.Store(0)
	}
	return float64(streak.cycles.Add(int64(cycles)))
}

func noteEnd() {
	streak.ended.Store(int64(clock()))
	streak.ongoing.Store(false)
}
