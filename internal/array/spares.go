package array

import "sync"

// Spares keeps values between calls, so that the steady state allocates nothing. Unlike a
// sync.Pool it drops none, as they may own memory outside the heap.
type Spares[T any] struct {
	lock   sync.Mutex
	values []*T
}

// Take returns a value as it was put back, or a zero one.
func (s *Spares[T]) Take() *T {
	s.lock.Lock()
	last := len(s.values) - 1
	if last < 0 {
		s.lock.Unlock()
		return new(T)
	}
	value := s.values[last]
	s.values = s.values[:last]
	s.lock.Unlock()
	return value
}

// Put takes a value back.
func (s *Spares[T]) Put(value *T) {
	s.lock.Lock()
	s.values = append(s.values, value)
	s.lock.Unlock()
}
