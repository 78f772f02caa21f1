package pool

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// seat is where a sleeping worker may wake. When no CPU is idle, as when torch's threads poll
// between its operators, Linux tends to wake it on the caller's, and the two only take turns.
// All of this is a hint, so errors are dropped.
type seat struct {
	thread int
	cpus   unix.CPUSet
	moved  bool
}

// take is for the worker, before it sleeps.
func (s *seat) take() {
	runtime.LockOSThread()
	s.thread = unix.Gettid()
	_ = unix.SchedGetaffinity(0, &s.cpus)
}

// moveAway is for the caller that is about to wake it.
func (s *seat) moveAway() {
	var own uint32
	_, _, _ = unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&own)), 0, 0)
	others := s.cpus
	others.Clear(int(own))
	s.moved = unix.SchedSetaffinity(s.thread, &others) == nil
}

// leave is for the worker, once it is awake. It may run anywhere again.
func (s *seat) leave() {
	if s.moved {
		s.moved = false
		_ = unix.SchedSetaffinity(0, &s.cpus)
	}
	runtime.UnlockOSThread()
}
