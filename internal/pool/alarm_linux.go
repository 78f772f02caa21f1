package pool

import (
	"sync/atomic"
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

func (a *alarm) wait() {
	for !a.rung.CompareAndSwap(1, 0) {
		// Whatever ends the wait, the loop looks again.
		_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&a.rung)), futexWaitPrivate, 0, 0, 0, 0)
	}
}

func (a *alarm) ring() {
	a.rung.Store(1)
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&a.rung)), futexWakePrivate, 1)
}
