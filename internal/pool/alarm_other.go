//go:build !linux

package pool

// alarm wakes one sleeper once for each ring.
type alarm struct{ rung chan struct{} }

func newAlarm() *alarm { return &alarm{make(chan struct{}, 1)} }

func (a *alarm) wait() { <-a.rung }
func (a *alarm) ring() { a.rung <- struct{}{} }
