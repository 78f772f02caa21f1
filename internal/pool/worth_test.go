package pool

import (
	"testing"
	"time"

	"pypto-go/internal/arena"
)

// withStaff puts in place workers that only have a state, and forgets any streak.
func withStaff(t *testing.T, states ...int32) []*worker {
	workers := make([]*worker, len(states))
	for i, state := range states {
		workers[i] = new(worker)
		workers[i].state.Store(state)
	}
	swap := func(with []*worker) (before []*worker) {
		staff.Lock()
		defer staff.Unlock()
		before, staff.workers = staff.workers, with
		return before
	}
	real := swap(workers)
	t.Cleanup(func() { swap(real) })
	streak.cycles.Store(0)
	return workers
}

func TestWorthCountsWhatWakingCosts(t *testing.T) {
	for _, c := range []struct {
		states []int32
		cycles float64
		want   int
	}{
		{[]int32{awake, awake, awake}, 0, 1},
		{[]int32{awake, awake, awake}, 2*workPerAwakeThread - 1, 1},
		{[]int32{awake, awake, awake}, 3 * workPerAwakeThread, 3},
		{[]int32{awake, asleep, awake}, 4 * workPerAwakeThread, 2},
		{[]int32{asleep, asleep, asleep}, 2*workPerSleepingThread - 1, 1},
		{[]int32{absent, absent, absent}, 3 * workPerSleepingThread, 3},
		{[]int32{absent, absent, absent}, 1e30, 4},
	} {
		withStaff(t, c.states...)
		if got := Worth(c.cycles, 4); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAStreakOfShortCallsWakesAWorkerUnlessItsCPUIsWanted(t *testing.T) {
	const short = workPerSleepingThread
	third := func(gap time.Duration) (threads int) {
		streak.cycles.Store(0)
		for range 3 {
			streak.ended.Store(int64(clock() - gap))
			threads = Worth(short, 2)
		}
		return threads
	}
	const none = -time.Hour // however long this test is held up
	helper := withStaff(t, asleep)[0]
	if got := third(2 * spinTime); got != 1 {
		t.Errorf("calls far apart use %d threads", got)
	}
	if got := third(none); got != 2 {
		t.Errorf("calls in a tight loop use %d threads", got)
	}
	helper.restUntil.Store(int64(clock() + time.Hour))
	if got := third(none); got != 1 {
		t.Errorf("calls beside a busy thread use %d threads", got)
	}
	SetEager(true)
	defer SetEager(false)
	if got := Worth(short, 2); got != 2 {
		t.Errorf("an eager call uses %d threads", got)
	}
}

func TestACallOnOneThreadTellsItsStreakWhenItEnded(t *testing.T) {
	withStaff(t, asleep)
	var during time.Duration
	job := jobFunc(func(int, *arena.Arena) { during = clock() })
	if err := newCrew(t).Run(job, 1, Worth(workPerSleepingThread, 2)); err != nil {
		t.Fatal(err)
	}
	if ended := time.Duration(streak.ended.Load()); ended < during {
		t.Errorf("the call ran at %v, and the streak ended at %v", during, ended)
	}
}

func TestAStalledPollerRestsForLongerEachTime(t *testing.T) {
	var p poller
	stall := func() bool { time.Sleep(2 * stallTime); return false }
	for want := shortestRest; want <= 2*longestRest; want *= 2 {
		p.restUntil.Store(0)
		if p.poll(stall) || p.rest != min(want, longestRest) {
			t.Fatalf("it rests for %v, not %v", p.rest, min(want, longestRest))
		}
	}
	ready := func() bool { return true }
	if p.restUntil.Store(int64(clock() + time.Hour)); p.poll(ready) {
		t.Error("it polled while resting")
	}
	if p.restUntil.Store(0); !p.poll(ready) || p.rest >= longestRest {
		t.Errorf("after a poll in peace it would rest for %v", p.rest)
	}
}
