//go:build !linux

package pool

// seat is where a sleeping worker may wake, which only Linux lets us choose.
type seat struct{}

func (*seat) take()     {}
func (*seat) moveAway() {}
func (*seat) leave()    {}
