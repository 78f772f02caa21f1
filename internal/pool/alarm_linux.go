package pool

import (
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	futexWaitPrivate = 128
	futexWakePrivate = 129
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
		timeout := unix.NsecToTimespec(int64(left))
		// Whatever ends the wait, the loop looks again.
		_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&a.rung)), futexWaitPrivate, 0,
			uintptr(unsafe.Pointer(&timeout)), 0, 0)
	}
	return true
}

func (a *alarm) ring() {
	a.rung.Store(1)
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&a.rung)), futexWakePrivate, 1)
}
