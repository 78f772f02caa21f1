package pool

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"

	"pypto-go/internal/fault"
)

// mostThreads keeps a mistyped count from exhausting memory.
const mostThreads = 4096

// Host is what the pool knows of the system.
type Host struct {
	// Cores is the default number of threads.
	Cores int
	// Room returns how many of the wanted threads can start now. Go ends a process that is denied one.
	Room func(wanted int) int
}

var host = Host{
	Cores: min(runtime.GOMAXPROCS(0), runtime.NumCPU()),
	Room:  func(wanted int) int { return wanted },
}

// SetHost is for a program that knows more than Go does. It must come before Configure.
func SetHost(known Host) { host = known }

// chosenThreads is 0 until SetThreads is called.
var chosenThreads atomic.Int64

var defaultThreads, errDefaultThreads = parseThreads(os.Getenv("PYPTO_NUM_THREADS"))

// Configure applies a value of PYPTO_NUM_THREADS. Nothing else may use the package meanwhile.
func Configure(setting string) { defaultThreads, errDefaultThreads = parseThreads(setting) }

func parseThreads(setting string) (int, error) {
	if strings.TrimSpace(setting) == "" {
		return host.Cores, nil
	}
	count, err := strconv.Atoi(strings.TrimSpace(setting))
	if err != nil || count < 1 || count > mostThreads {
		return 0, fault.New(fault.Parameter,
			"PYPTO_NUM_THREADS=%q is not a thread count; unset it, or use a whole number from 1 to %d", setting, mostThreads)
	}
	return count, nil
}

// Threads returns the most threads that one call uses.
func Threads() (int, error) {
	if count := chosenThreads.Load(); count > 0 {
		return int(count), nil
	}
	return defaultThreads, errDefaultThreads
}

// SetThreads sets that number for the whole process.
func SetThreads(count int) error {
	if count < 1 || count > mostThreads {
		return fault.New(fault.Parameter, "%d is not a thread count; use a number from 1 to %d", count, mostThreads)
	}
	chosenThreads.Store(int64(count))
	return nil
}
