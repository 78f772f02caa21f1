package fused

import (
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// mostKept keeps the places in a keeper's row within the engine's 32 bits.
const mostKept = 1 << 29

// Ordering is how many of the best to take, and which end is the best.
type Ordering struct {
	K                 int
	Largest, NaNFirst bool
}

func (o *Ordering) goal(element dtype.Type, length int) engine.Goal {
	return engine.Goal{Element: element, Index: dtype.Int64, K: min(o.K, length), Largest: o.Largest, NaNFirst: o.NaNFirst}
}

func (o *Ordering) codec(element dtype.Type) simd.Codec {
	return tileop.NewOrder(element, o.Largest, o.NaNFirst)
}

// worst returns the bits that fill up a short result.
func (o *Ordering) worst(element dtype.Type) uint64 {
	goal := o.goal(element, 0)
	return goal.Worst()
}

// checkKept refuses a K whose keeper, for so many rows, no memory could hold.
func (o *Ordering) checkKept(rows int) error {
	switch {
	case o.K < 0:
		return fault.New(fault.Parameter, "k=%d is negative; use 0 or more", o.K)
	case o.K > mostKept:
		return fault.New(fault.Parameter, "k=%d is above %d; use a smaller one", o.K, mostKept)
	case float64(rows)*float64(o.K+1) > 1<<40:
		return fault.New(fault.Memory, "no memory can hold %d rows with k=%d; use fewer, or a smaller k", rows, o.K)
	}
	return nil
}
