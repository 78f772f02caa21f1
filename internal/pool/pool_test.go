package pool

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
)

// patience is when a wait counts as a hang.
const patience = 30 * time.Second

type jobFunc func(task int, scratch *arena.Arena)

func (f jobFunc) Do(task int, scratch *arena.Arena) { f(task, scratch) }

// caller is a crew with its caller's scratch.
type caller struct {
	Crew
	scratch arena.Arena
}

func (c *caller) Run(job Job, tasks, threads int) error {
	return c.Crew.Run(job, &c.scratch, tasks, threads)
}

func newCrew(t *testing.T) *caller {
	crew := new(caller)
	t.Cleanup(crew.scratch.Free)
	return crew
}

func TestIdleScratchShrinks(t *testing.T) {
	var scratch Scratch
	kept := func() int {
		defer scratch.inUse.Unlock()
		return scratch.Take().Reset(busyScratch)
	}
	arena.Make[byte](scratch.Take(), busyScratch/2)
	scratch.Return()
	for start := time.Now(); kept() > idleScratch; time.Sleep(idleTime / 10) {
		if time.Since(start) > patience {
			t.Fatalf("%d bytes are still kept", kept())
		}
	}
}

// checkEachTaskRunsOnce counts without atomics, so that the race detector checks Run's ordering.
func checkEachTaskRunsOnce(t *testing.T, crew *caller, tasks, threads int) {
	runs := make([]int, tasks)
	err := crew.Run(jobFunc(func(task int, _ *arena.Arena) { runs[task]++ }), tasks, threads)
	if err != nil || slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) {
		t.Errorf("%d tasks on %d threads: runs %v, error %v", tasks, threads, runs, err)
	}
}

// runTogether runs a task on each thread. None goes on until all have begun, so it fails if a
// worker does not turn up.
func runTogether(crew *caller, threads int, work func(onWorker bool, scratch *arena.Arena)) error {
	var arrived sync.WaitGroup
	arrived.Add(threads)
	watchdog := time.AfterFunc(patience, func() { panic("a worker never came, or the caller never woke") })
	defer watchdog.Stop()
	err := crew.Run(jobFunc(func(_ int, scratch *arena.Arena) {
		arrived.Done()
		arrived.Wait()
		work(scratch != &crew.scratch, scratch)
	}), threads, threads)
	return err
}

func TestConcurrentCrewsRunEachTaskOnce(t *testing.T) {
	var callers sync.WaitGroup
	for caller := range 8 {
		crew := newCrew(t)
		callers.Go(func() {
			for tasks := range 200 {
				checkEachTaskRunsOnce(t, crew, tasks, 1+(caller+tasks)%6)
			}
		})
	}
	callers.Wait()
}

func TestNoWakeUpIsLost(t *testing.T) {
	crew, random := newCrew(t), rand.New(rand.NewPCG(1, 2))
	// The pauses straddle the moment at which a polling thread goes to sleep.
	pause := func() time.Duration { return spinTime*9/10 + time.Duration(random.Int64N(int64(spinTime/5))) }
	spin := func(length time.Duration) {
		for start := time.Now(); time.Since(start) < length; {
		}
	}
	for round := range 3000 {
		spin(pause())
		lateness := pause() * time.Duration(round%2)
		err := runTogether(crew, 2, func(onWorker bool, _ *arena.Arena) {
			if onWorker {
				spin(lateness)
			}
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestPanicBecomesAnErrorAndThePoolLivesOn(t *testing.T) {
	crew := newCrew(t)
	for kind, fail := range map[fault.Kind]func(*arena.Arena){
		fault.Internal: func(*arena.Arena) { panic("broken") },
		fault.Memory:   func(scratch *arena.Arena) { arena.Make[int](scratch, math.MaxInt) },
	} {
		for _, where := range []struct{ caller, workers bool }{{true, false}, {false, true}, {true, true}} {
			err := runTogether(crew, 4, func(onWorker bool, scratch *arena.Arena) {
				if onWorker && where.workers || !onWorker && where.caller {
					fail(scratch)
				}
			})
			if !errors.Is(err, kind) {
				t.Errorf("%+v: want a %v, got %v", where, kind, err)
			}
			if err := runTogether(crew, 4, func(bool, *arena.Arena) {}); err != nil {
				t.Errorf("%+v: the next run: %v", where, err)
			}
		}
	}
}

func TestCallerDoesNotWaitForAnotherCrewsWorkers(t *testing.T) {
	first, second := newCrew(t), newCrew(t)
	finished := make(chan struct{})
	err := runTogether(first, 3, func(onWorker bool, _ *arena.Arena) {
		if !onWorker {
			checkEachTaskRunsOnce(t, second, 10, 3)
			close(finished)
		}
		<-finished
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestIdleWorkersSleep(t *testing.T) {
	checkEachTaskRunsOnce(t, newCrew(t), 100, 4)
	for start := time.Now(); slices.ContainsFunc(firstWorkers(3), func(w *worker) bool { return w.state.Load() == awake }); {
		if time.Sleep(time.Millisecond); time.Since(start) > patience {
			t.Fatal("a worker is still polling")
		}
	}
}

// awaitEmptyPosts waits until every worker has retired, and every refusal is forgotten.
func awaitEmptyPosts(t *testing.T) {
	taken := func(w *worker) bool { return w.state.Load() != absent }
	for start := time.Now(); staff.present.Load() > 0 || slices.ContainsFunc(firstWorkers(7), taken); time.Sleep(retireTime / 20) {
		if time.Since(start) > patience {
			t.Fatalf("%d workers are still present", staff.present.Load())
		}
	}
}

func TestWorkersRetireAndOnlyThoseWithRoomReturn(t *testing.T) {
	crew := newCrew(t)
	if err := runTogether(crew, 8, func(bool, *arena.Arena) {}); err != nil {
		t.Fatal(err)
	}
	awaitEmptyPosts(t)

	setHost := func(known Host) {
		staff.recruiting.Lock()
		defer staff.recruiting.Unlock()
		SetHost(known)
	}
	defer setHost(host)
	setHost(Host{Room: func(wanted int) int { return min(wanted, 2) }})
	checkEachTaskRunsOnce(t, crew, 100, 8)
	if err := runTogether(crew, 3, func(bool, *arena.Arena) {}); err != nil || staff.present.Load() != 2 {
		t.Errorf("with room for 2, %d workers are present; error %v", staff.present.Load(), err)
	}
	awaitEmptyPosts(t)
}

func TestThreadSettings(t *testing.T) {
	defer Configure("")
	defer chosenThreads.Store(0)
	for setting, want := range map[string]int{"": min(runtime.GOMAXPROCS(0), runtime.NumCPU()), " 3 ": 3, "4096": 4096} {
		Configure(setting)
		if got, err := Threads(); got != want || err != nil {
			t.Errorf("%q gives %d, %v", setting, got, err)
		}
	}
	for _, setting := range []string{"0", "-1", "4097", "2.0", "two", "99999999999999999999"} {
		Configure(setting)
		if _, err := Threads(); !errors.Is(err, fault.Parameter) || !strings.Contains(err.Error(), setting) {
			t.Errorf("%q gives %v", setting, err)
		}
	}
	if SetThreads(5) != nil || SetThreads(0) == nil || SetThreads(mostThreads+1) == nil {
		t.Error("SetThreads has the wrong range")
	}
	if got, err := Threads(); got != 5 || err != nil {
		t.Errorf("after a bad variable, SetThreads(5) gives %d, %v", got, err)
	}
}
