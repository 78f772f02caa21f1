//go:build !linux && !windows

package pool

import "time"

// alarm wakes one sleeper once for each ring.
type alarm struct {
	rung  chan struct{}
	timer *time.Timer
}

func newAlarm() *alarm { return &alarm{make(chan struct{}, 1), time.NewTimer(0)} }

// wait reports whether the alarm rang within the limit.
func (a *alarm) wait(limit time.Duration) bool {
	a.timer.Reset(limit)
	select {
	case <-a.rung:
		return true
	case <-a.timer.C:
		return false
	}
}

func (a *alarm) ring() { a.rung <- struct{}{} }

func yieldCPU() {}
