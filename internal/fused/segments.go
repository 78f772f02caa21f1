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
	Input             array.Array
	Offsets           []int
	K                 int
	Largest, NaNFirst bool

	// K elements and K int64 positions in Input for each segment. Past a short segment's end they
	// hold the worst value and -1.
	Values, Indices unsafe.Pointer
}

// Segments are served in three ways, by their length.
const (
	// A short one's class is the logarithm of its length, rounded up. Those of a class are copied
	// into rows and selected from together, since the engine is much faster on many rows at once.
	narrowestClass, widestClass = 3, 11
	// From shortestShared on, each has all threads to itself. One in between is a single row.
	shortestShared = 1 << 18

	// shareWork is the work, in elements, that the walker takes for one row.
	shareWork = 4096
)

var idleSegmenters array.Spares[visitor[Segments]]

// RunContext writes the outputs.
func (s *Segments) RunContext(ctx context.Context) error {
	longest, err := s.check()
	if err != nil || s.K == 0 {
		return err
	}
	// The walker's rows are equal shares of the work, however unequal the segments are.
	count := len(s.Offsets) - 1
	shares := array.Array{Shape: []int{array.CeilDiv(s.workBefore(count), shareWork), 1}}
	if err := walk(ctx, &idleSegmenters, s, &shares, array.Cost{Cycles: shareWork}); err != nil {
		return err
	}
	for segment := 0; longest >= shortestShared && segment < count && err == nil; segment++ {
		if s.length(segment) >= shortestShared {
			err = s.selectShared(ctx, segment)
		}
	}
	return err
}

func (s *Segments) check() (longest int, err error) {
	switch {
	case len(s.Input.Shape) != 1:
		return 0, fault.New(fault.Parameter, "values has the shape [%s]; pass a vector", fault.List(s.Input.Shape))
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

func (s *Segments) inputFrom(offset int) array.Plane {
	return array.Plane{Data: s.Input.Data, Step: s.Input.Strides[0]}.From(0, offset)
}

// goal asks for K, or for all of a shorter row.
func (s *Segments) goal(length int) engine.Goal {
	return engine.Goal{Element: s.Input.DType, Index: dtype.Int64, K: min(s.K, length), Largest: s.Largest, NaNFirst: s.NaNFirst}
}

// selectShared serves a segment that the walk has only filled up.
func (s *Segments) selectShared(ctx context.Context, segment int) error {
	goal, size := s.goal(s.length(segment)), s.Input.DType.Size()
	positions := slot[int64](s.Indices, segment, s.K)[:goal.K]
	input := array.Array{Data: s.inputFrom(s.Offsets[segment]).Data, DType: goal.Element, Shape: []int{s.length(segment)}, Strides: s.Input.Strides}
	values := array.Contiguous(unsafe.Add(s.Values, segment*s.K*size), goal.Element, goal.K)
	indices := array.Contiguous(unsafe.Pointer(&positions[0]), dtype.Int64, goal.K)
	operands := engine.Operands{Input: &input, Values: &values, Indices: &indices, Lengths: &array.Array{}}
	err := engine.Run(ctx, &goal, &operands)
	shift(positions, s.Offsets[segment])
	return err
}

func (s Segments) visit(span array.Span, task array.Task, _ *common) {
	first, end := s.firstOfShare(span.Ordinal(0)), s.firstOfShare(span.Ordinal(0)+span.Count)
	switch s.Input.DType.Size() {
	case 1:
		selectSegments[uint8](&s, task.Scratch, first, end)
	case 2:
		selectSegments[uint16](&s, task.Scratch, first, end)
	case 4:
		selectSegments[uint32](&s, task.Scratch, first, end)
	default:
		selectSegments[uint64](&s, task.Scratch, first, end)
	}
}
