package array

import (
	"sync"
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

// Spares keeps values between calls, so that the steady state allocates nothing. Unlike a
// sync.Pool it drops none, as they may own memory outside the heap.
type Spares[T any] struct {
	// A value stays with one of Go's processors. Threads that make small calls at the same time
	// would otherwise pass it, and the lock, between their cores' caches.
	near [nearSlots]struct {
		atomic.Pointer[T]
		_ [120]byte
	}
	lock sync.Mutex
	rest []*T
}

const nearSlots = 32

// Take returns a value as it was put back, or a zero one.
func (s *Spares[T]) Take() *T {
	for i, own := uint(0), processor(); i < nearSlots; i++ {
		if slot := &s.near[(own+i)%nearSlots]; slot.Load() != nil {
			if value := slot.Swap(nil); value != nil {
				return value
			}
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	last := len(s.rest) - 1
	if last < 0 {
		return new(T)
	}
	value := s.rest[last]
	s.rest = s.rest[:last]
	return value
}

// Put takes a value back.
func (s *Spares[T]) Put(value *T) {
	if s.near[processor()%nearSlots].CompareAndSwap(nil, value) {
		return
	}
	s.lock.Lock()
	s.rest = append(s.rest, value)
	s.lock.Unlock()
}

// processor returns the number of the one that runs this goroutine, which may change at any time.
func processor() uint {
	number := procPin()
	procUnpin()
	return uint(number)
}

// The runtime promises to keep these two: see go.dev/issue/67401.

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()
