package fused

import (
	"context"
	"math/bits"
	"sort"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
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
	// Up to longestPadded, those of about one length are padded to a power of two and selected from
	// together, since the engine is much faster on many short rows at once.
	shortestPadded, longestPadded = 8, 512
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
		return 0, negativeK(s.K)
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

func negativeK(k int) error { return fault.New(fault.Parameter, "k=%d is negative; use 0 or more", k) }

func (s *Segments) length(segment int) int { return s.Offsets[segment+1] - s.Offsets[segment] }

// workBefore counts each segment's values, and some more for the segment and its results.
func (s *Segments) workBefore(segment int) int {
	return s.Offsets[segment] - s.Offsets[0] + segment*(64+8*s.K)
}

func (s *Segments) firstOfShare(share int) int {
	return sort.Search(len(s.Offsets)-1, func(segment int) bool { return s.workBefore(segment) >= share*shareWork })
}

func (s *Segments) input(segment int) array.Plane {
	return array.Plane{Data: s.Input.Data, Step: s.Input.Strides[0]}.From(0, s.Offsets[segment])
}

// goal asks for K, or for all of a shorter row.
func (s *Segments) goal(length int) engine.Goal {
	return engine.Goal{Element: s.Input.DType, Index: dtype.Int64, K: min(s.K, length), Largest: s.Largest, NaNFirst: s.NaNFirst}
}

// selectShared writes the values and the indices within the segment. The walk has filled it up.
func (s *Segments) selectShared(ctx context.Context, segment int) error {
	goal, size := s.goal(s.length(segment)), s.Input.DType.Size()
	positions := slot[int64](s.Indices, segment, s.K)[:goal.K]
	input := array.Array{Data: s.input(segment).Data, DType: goal.Element, Shape: []int{s.length(segment)}, Strides: s.Input.Strides}
	values := array.Contiguous(unsafe.Add(s.Values, segment*s.K*size), goal.Element, goal.K)
	indices := array.Contiguous(unsafe.Pointer(&positions[0]), dtype.Int64, goal.K)
	operands := engine.Operands{Input: &input, Values: &values, Indices: &indices, Lengths: &array.Array{}}
	_, err := engine.Run(&goal, &operands, array.Instalment{Context: ctx})
	shift(positions, s.Offsets[segment])
	return err
}

func shift(indices []int64, offset int) {
	for i := range indices {
		indices[i] += int64(offset)
	}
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

// segmenter is a Segments on one thread.
type segmenter[E simd.Bits] struct {
	*Segments
	scratch *arena.Arena
	worst   E
	padding []E       // a tile that loses to every element, or ties with it
	waiting [10][]int // short segments, by the logarithm of their padded length
}

func selectSegments[E simd.Bits](segments *Segments, scratch *arena.Arena, first, end int) {
	goal := segments.goal(0)
	s := segmenter[E]{Segments: segments, scratch: scratch, worst: E(goal.Worst())}
	s.padding = arena.Make[E](scratch, tileRows(longestPadded)*longestPadded)
	if goal.Element.Infinity() != 0 && !goal.NaNFirst {
		fill(s.padding, ^E(0)) // a NaN
	} else {
		fill(s.padding, s.worst)
	}
	for class := range s.waiting {
		s.waiting[class] = arena.Make[int](scratch, tileRows(1<<class))[:0]
	}
	for segment := first; segment < end; segment++ {
		s.add(segment)
	}
	for class := range s.waiting {
		s.selectWaiting(class)
	}
}

// fill writes a value all over elements, which are not none, by doubling.
func fill[T any](elements []T, value T) {
	elements[0] = value
	for done := 1; done < len(elements); done *= 2 {
		copy(elements[done:], elements[:done])
	}
}

func (s *segmenter[E]) add(segment int) {
	length := s.length(segment)
	values, indices := slot[E](s.Values, segment, s.K), slot[int64](s.Indices, segment, s.K)
	fillUp(values, indices, length, s.worst)
	switch {
	case length == 0 || length >= shortestShared:
	case length == 1:
		values[0], indices[0] = *array.At[E](s.input(segment), 0, 0), int64(s.Offsets[segment])
	case length <= longestPadded:
		class := bits.Len(uint(max(length, shortestPadded) - 1))
		if s.waiting[class] = append(s.waiting[class], segment); len(s.waiting[class]) == cap(s.waiting[class]) {
			s.selectWaiting(class)
		}
	default:
		engine.Select(s.scratch, results[E]{values, indices}.batch(s.goal(length), s.input(segment), 1, length))
		shift(indices[:min(s.K, length)], s.Offsets[segment])
	}
}

// fillUp gives the results from found on the worst value and the index -1.
func fillUp[E simd.Bits](values []E, indices []int64, found int, worst E) {
	for i := found; i < len(values); i++ {
		values[i], indices[i] = worst, -1
	}
}

// selectWaiting serves the waiting segments of a class. Padding comes last, so it loses its ties.
func (s *segmenter[E]) selectWaiting(class int) {
	segments, width := s.waiting[class], 1<<class
	if len(segments) == 0 {
		return
	}
	mark, goal := s.scratch.Mark(), s.goal(width)
	rows := arena.Make[E](s.scratch, len(segments)*width)
	copy(rows, s.padding)
	for i, segment := range segments {
		if input, length := s.input(segment), s.length(segment); array.Dense[E](input, length) {
			copy(rows[i*width:], array.RowOf[E](input, 0, length))
		} else {
			array.Copy[E](array.PlaneOf(rows[i*width:], 0), input, 1, length)
		}
	}
	found := makeResults[E](s.scratch, len(segments)*goal.K)
	engine.Select(s.scratch, found.batch(goal, array.PlaneOf(rows, width), len(segments), width))
	for i, segment := range segments {
		s.write(segment, found.values[i*goal.K:][:min(goal.K, s.length(segment))], found.indices[i*goal.K:])
	}
	s.waiting[class] = segments[:0]
	s.scratch.Release(mark)
}

func (s *segmenter[E]) write(segment int, best []E, places []int64) {
	values, indices := slot[E](s.Values, segment, s.K)[:len(best)], slot[int64](s.Indices, segment, s.K)[:len(best)]
	offset, places := int64(s.Offsets[segment]), places[:len(best)]
	for i, value := range best {
		values[i], indices[i] = value, places[i]+offset
	}
}
