package fused

import (
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
)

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
	goal, count := segments.goal(segments.Input.DType, 0), (len(segments.Offsets)-1)*segments.K
	worst := E(goal.Worst())
	s := segmenter[E]{Segments: segments, scratch: scratch, padding: worst}
	s.output = results[E]{array.Slot[E](s.Values, 0, count), array.Slot[int64](s.Indices, 0, count)}
	if s.Input.Strides[0] == simd.Size[E]() {
		s.dense = array.Slot[E](s.Input.Data, 0, s.Input.Shape[0])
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
	if segment.length < shortestShared || !s.sharesLongest {
		goal, output := s.goal(s.Input.DType, segment.length), results[E]{s.output.values[segment.place:], s.output.indices[segment.place:]}
		engine.Select(s.scratch, output.batch(goal, vectorFrom(&s.Input, segment.offset), 1, segment.length))
		shift(output.indices[:goal.K], segment.offset)
	}
}

// selectWaiting serves the waiting segments of a class. Padding comes last, so it loses its ties.
func (s *segmenter[E]) selectWaiting(class int) {
	segments, width := s.waiting[class], 1<<class
	if len(segments) == 0 {
		return
	}
	mark, goal := s.scratch.Mark(), s.goal(s.Input.DType, width)
	rows, found := arena.Make[E](s.scratch, len(segments)*width), makeResults[E](s.scratch, len(segments)*goal.K)
	fill(rows, s.padding)
	for i, segment := range segments {
		if s.dense != nil {
			copy(rows[i*width:], s.dense[segment.offset:][:segment.length])
		} else {
			array.Copy[E](array.PlaneOf(rows[i*width:], 0), vectorFrom(&s.Input, segment.offset), 1, segment.length)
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
