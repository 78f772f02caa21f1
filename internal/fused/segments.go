package fused

import (
	"context"
	"sort"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
)

// Segments selects the best K of each stretch of a vector, from one offset up to the next.
type Segments struct {
	Ordering
	Input   array.Array
	Offsets []int

	// K elements and K int64 positions in Input for each segment. Past a short segment's end they
	// hold the worst value and -1.
	Values, Indices unsafe.Pointer

	sharesLongest bool // leaves those from shortestShared on to selectShared
}

// Segments are served in three ways, by their length.
const (
	// A short one's class is the logarithm of its length, rounded up. Those of a class are copied
	// into rows and selected from together, since the engine is much faster on many rows at once.
	narrowestClass, widestClass = 3, 11
	// From shortestShared on, each has all threads to itself. One in between is a single row.
	shortestShared = 1 << 18

	// shareWork is the work, in elements, that the walker takes for one part.
	shareWork = 4096
)

// RunContext writes the outputs.
func (s *Segments) RunContext(ctx context.Context) error {
	longest, err := s.Check()
	if err != nil || s.K == 0 {
		return err
	}
	// The parts are equal shares of the work, however unequal the segments are.
	count := len(s.Offsets) - 1
	s.sharesLongest = true
	err = array.WalkParts(ctx, s, array.Cost{Cycles: shareWork}, array.CeilDiv(s.workBefore(count), shareWork))
	for segment := 0; longest >= shortestShared && segment < count && err == nil; segment++ {
		if s.length(segment) >= shortestShared {
			err = s.selectShared(ctx, segment)
		}
	}
	return err
}

// Check returns the length of the longest segment.
func (s *Segments) Check() (longest int, err error) {
	switch {
	case len(s.Input.Shape) != 1:
		return 0, notAVector(&s.Input)
	case len(s.Offsets) == 0:
		return 0, fault.New(fault.Parameter, "offsets is empty; give one more than there are segments, such as [0] for none")
	case s.K < 0:
		return 0, fault.New(fault.Parameter, "k=%d is negative; use 0 or more", s.K)
	}
	previous, end := max(0, s.Offsets[0]), s.Input.Shape[0]
	for i, offset := range s.Offsets {
		if offset < previous || offset > end {
			return 0, fault.New(fault.Parameter,
				"offsets[%d]=%d is out of range; offsets run from 0 to the %d values, and never decrease", i, offset, end)
		}
		longest, previous = max(longest, offset-previous), offset
	}
	return longest, nil
}

func (s *Segments) length(segment int) int { return s.Offsets[segment+1] - s.Offsets[segment] }

// workBefore counts each segment's values, and some more for the segment and its results.
func (s *Segments) workBefore(segment int) int {
	return s.Offsets[segment] - s.Offsets[0] + segment*(64+8*s.K)
}

func (s *Segments) firstOfShare(share int) int {
	return sort.Search(len(s.Offsets)-1, func(segment int) bool { return s.workBefore(segment) >= share*shareWork })
}

// selectShared serves a segment that the walk has only filled up.
func (s *Segments) selectShared(ctx context.Context, segment int) error {
	goal, size := s.goal(s.Input.DType, s.length(segment)), s.Input.DType.Size()
	positions := array.Slot[int64](s.Indices, segment, s.K)[:goal.K]
	input := array.Array{Data: vectorFrom(&s.Input, s.Offsets[segment]).Data, DType: goal.Element, Shape: []int{s.length(segment)}, Strides: s.Input.Strides}
	values := array.Contiguous(unsafe.Add(s.Values, segment*s.K*size), goal.Element, goal.K)
	indices := array.Contiguous(unsafe.Pointer(&positions[0]), dtype.Int64, goal.K)
	operands := engine.Operands{Input: &input, Values: &values, Indices: &indices, Lengths: &array.Array{}}
	err := engine.Run(ctx, &goal, &operands)
	shift(positions, s.Offsets[segment])
	return err
}

// Do implements array.Job.
func (s *Segments) Do(firstShare, endShare int, task array.Task) {
	first, end := s.firstOfShare(firstShare), s.firstOfShare(endShare)
	switch s.Input.DType.Size() {
	case 1:
		selectSegments[uint8](s, task.Scratch, first, end)
	case 2:
		selectSegments[uint16](s, task.Scratch, first, end)
	case 4:
		selectSegments[uint32](s, task.Scratch, first, end)
	default:
		selectSegments[uint64](s, task.Scratch, first, end)
	}
}
