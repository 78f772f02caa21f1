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

func (s *Segments) inputFrom(offset int) array.Plane {
	return array.Plane{Data: s.Input.Data, Step: s.Input.Strides[0]}.From(0, offset)
}

// goal asks for K, or for all of a shorter row.
func (s *Segments) goal(length int) engine.Goal {
	return engine.Goal{Element: s.Input.DType, Index: dtype.Int64, K: min(s.K, length), Largest: s.Largest, NaNFirst: s.NaNFirst}
}

// selectShared writes the values and the indices within the segment. The walk has filled it up.
func (s *Segments) selectShared(ctx context.Context, segment int) error {
	goal, size := s.goal(s.length(segment)), s.Input.DType.Size()
	positions := slot[int64](s.Indices, segment, s.K)[:goal.K]
	input := array.Array{Data: s.inputFrom(s.Offsets[segment]).Data, DType: goal.Element, Shape: []int{s.length(segment)}, Strides: s.Input.Strides}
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
	dense   []E        // the input, unless its elements lie apart
	output  results[E] // of all segments
	padding E          // loses to every element, or ties with it

	waiting [widestClass + 1][]stretch // by class
}

// stretch is where a segment lies in the input, and its results in the output.
type stretch struct{ offset, length, place int }

func selectSegments[E simd.Bits](segments *Segments, scratch *arena.Arena, first, end int) {
	goal, count := segments.goal(0), (len(segments.Offsets)-1)*segments.K
	worst := E(goal.Worst())
	s := segmenter[E]{Segments: segments, scratch: scratch, padding: worst}
	s.output = results[E]{slot[E](s.Values, 0, count), slot[int64](s.Indices, 0, count)}
	if s.Input.Strides[0] == simd.Size[E]() {
		s.dense = slot[E](s.Input.Data, 0, s.Input.Shape[0])
	}
	if goal.Element.Infinity() != 0 && !goal.NaNFirst {
		s.padding = ^E(0) // a NaN
	}
	for class := narrowestClass; class <= widestClass; class++ {
		s.waiting[class] = arena.Make[stretch](scratch, tileRows(1<<class))[:0]
	}
	// Filling up all the results beforehand is quicker than a loop of another length for each.
	fill(s.output.values[first*s.K:end*s.K], worst)
	fill(s.output.indices[first*s.K:end*s.K], -1)
	s.selectAll(first, end)
}

// fill writes a value all over elements, by doubling while that stays in the nearest cache.
func fill[T any](elements []T, value T) {
	for done := copy(elements, []T{value}); done < len(elements); {
		done += copy(elements[done:], elements[:min(done, 256)])
	}
}

func (s *segmenter[E]) selectAll(first, end int) {
	for segment := first; segment < end; segment++ {
		next := stretch{s.Offsets[segment], s.length(segment), segment * s.K}
		class := bits.Len(uint(max(next.length, 1<<narrowestClass) - 1))
		if class > widestClass {
			s.selectLong(next)
		} else if s.waiting[class] = append(s.waiting[class], next); len(s.waiting[class]) == cap(s.waiting[class]) {
			s.selectWaiting(class)
		}
	}
	for class := narrowestClass; class <= widestClass; class++ {
		s.selectWaiting(class)
	}
}

func (s *segmenter[E]) selectLong(segment stretch) {
	if segment.length < shortestShared {
		goal, output := s.goal(segment.length), results[E]{s.output.values[segment.place:], s.output.indices[segment.place:]}
		engine.Select(s.scratch, output.batch(goal, s.inputFrom(segment.offset), 1, segment.length))
		shift(output.indices[:goal.K], segment.offset)
	}
}

// selectWaiting serves the waiting segments of a class. Padding comes last, so it loses its ties.
func (s *segmenter[E]) selectWaiting(class int) {
	segments, width := s.waiting[class], 1<<class
	if len(segments) == 0 {
		return
	}
	mark, goal := s.scratch.Mark(), s.goal(width)
	rows, found := arena.Make[E](s.scratch, len(segments)*width), makeResults[E](s.scratch, len(segments)*goal.K)
	fill(rows, s.padding)
	for i, segment := range segments {
		if s.dense != nil {
			copy(rows[i*width:], s.dense[segment.offset:][:segment.length])
		} else {
			array.Copy[E](array.PlaneOf(rows[i*width:], 0), s.inputFrom(segment.offset), 1, segment.length)
		}
	}
	engine.Select(s.scratch, found.batch(goal, array.PlaneOf(rows, width), len(segments), width))
	s.write(segments, &found, goal.K)
	s.waiting[class] = segments[:0]
	s.scratch.Release(mark)
}

// write copies, from k results for each segment, those that are no padding.
func (s *segmenter[E]) write(segments []stretch, found *results[E], k int) {
	for row := range segments {
		segment := &segments[row]
		count, offset := min(k, segment.length), int64(segment.offset)
		values, indices := s.output.values[segment.place:][:count], s.output.indices[segment.place:][:count]
		best, places := found.values[row*k:][:count], found.indices[row*k:][:count]
		for i := range values {
			values[i], indices[i] = best[i], places[i]+offset
		}
	}
}
