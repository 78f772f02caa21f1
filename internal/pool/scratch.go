package pool

import (
	"sync"
	"time"

	"pypto-go/internal/arena"
)

// A thread keeps scratch between calls, because mapping it afresh costs as much as using it:
// up to busyScratch while calls keep coming, and idleScratch once they have stopped for idleTime.
const (
	busyScratch = 16 << 20
	idleScratch = 1 << 20
	idleTime    = 250 * time.Millisecond
)

// Scratch is an arena that is used now and then. The zero value is ready for use.
type Scratch struct {
	inUse sync.Mutex
	arena arena.Arena
	timer *time.Timer
}

// Take returns the arena, until Return.
func (s *Scratch) Take() *arena.Arena {
	s.inUse.Lock()
	return &s.arena
}

// Return takes back all that was made in the arena.
func (s *Scratch) Return() {
	defer s.inUse.Unlock()
	if kept := s.arena.Reset(busyScratch); kept <= idleScratch {
		return
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(idleTime, func() { s.shrinkTo(idleScratch) })
	} else {
		s.timer.Reset(idleTime)
	}
}

func (s *Scratch) shrinkTo(bytes int) {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	s.arena.Reset(bytes)
}
