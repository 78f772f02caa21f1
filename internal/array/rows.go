package array

import (
	"unsafe"

	"pypto-go/internal/simd"
)

// MostArrays is the most arrays that are walked together.
const MostArrays = 8

const (
	// A span of fewer rows than shortSpan and fewer elements than smallSpan costs its visitor more
	// to set up than to do. With fewer rows than busyLanes, it takes so much the more elements.
	shortSpan, smallSpan, busyLanes = 32, 1800, 10
	// longSpan is the most rows of a span across an outer axis. The spans that interleave with it
	// follow while its cache lines are still there.
	longSpan = 256
	// interleavedBytes is how much of the arrays such spans may cover, to stay in the L2 cache.
	interleavedBytes = 384 << 10
)

// dimension is an axis of all the arrays at once.
type dimension struct {
	size    int
	ordinal int // the step of a row's number in row-major order
	strides [MostArrays]int
}

// Rows numbers the rows, along one axis, of arrays that agree on all other axes. It takes them in
// about the order in which the first array holds them.
type Rows struct {
	Count, Length int // Length is that of the first array's rows

	arrays int
	data   [MostArrays]unsafe.Pointer
	steps  [MostArrays]int
	across []dimension // outermost first; never none

	// Spans run along across[spanAxis]. inside is the rows in the dimensions after that one.
	spanAxis, inside int
}

// Span is rows at even distances, in each of the arrays.
type Span struct {
	Count, Length int
	Planes        [MostArrays]Plane

	ordinal, ordinalStep int
}

// Ordinal returns the number of one of the span's rows in row-major order, for messages.
func (s *Span) Ordinal(row int) int { return s.ordinal + row*s.ordinalStep }

// Reset starts on other arrays. One without strides is absent, and its planes are zero.
func (r *Rows) Reset(axis int, arrays ...*Array) {
	shape := arrays[0].Shape
	r.Count, r.Length, r.arrays, r.across = 1, shape[axis], len(arrays), r.across[:0]
	for i, a := range arrays {
		r.data[i], r.steps[i] = a.Data, strideOf(a, axis)
	}
	for d := len(shape) - 1; d >= 0; d-- {
		if d != axis && shape[d] != 1 {
			r.insert(shape[d], d, axis, arrays)
		}
	}
	if len(r.across) == 0 {
		r.across = append(r.across, dimension{size: 1})
	}
	r.join()
	r.chooseSpanAxis()
}

// Forget lets go of the arrays, so that their memory can be collected.
func (r *Rows) Forget() { clear(r.data[:]) }

// number starts on rows that have a number and no elements.
func (r *Rows) number(count int) {
	r.Count, r.Length, r.arrays, r.spanAxis, r.inside = count, 0, 0, 0, 1
	r.across = append(r.across[:0], dimension{size: count, ordinal: 1})
}

func strideOf(a *Array, axis int) int {
	if a.Strides == nil {
		return 0
	}
	return a.Strides[axis]
}

// insert adds an axis where it belongs by the first array's strides, outside its equals. Empty rows
// all stay at one address, as a pointer outside its allocation is fatal to the collector.
func (r *Rows) insert(size, axis, along int, arrays []*Array) {
	d := dimension{size: size, ordinal: r.Count}
	for i, a := range arrays {
		if a.Strides != nil && a.Shape[along] > 0 {
			d.strides[i] = a.Strides[axis]
		}
	}
	r.Count *= size
	r.across = append(r.across, d)
	for j := len(r.across) - 1; j > 0 && abs(r.across[j-1].strides[0]) <= abs(d.strides[0]); j-- {
		r.across[j-1], r.across[j] = d, r.across[j-1]
	}
}

// join makes one of neighbours that step through memory as one, for longer spans.
func (r *Rows) join() {
	joined := r.across[:1]
	for d := 1; d < len(r.across); d++ {
		outer, inner := &joined[len(joined)-1], &r.across[d]
		even := outer.ordinal == inner.ordinal*inner.size
		for i := range r.arrays {
			even = even && outer.strides[i] == inner.strides[i]*inner.size
		}
		if even {
			*outer = dimension{outer.size * inner.size, inner.ordinal, inner.strides}
		} else {
			joined = append(joined, *inner)
		}
	}
	r.across = joined
}

// chooseSpanAxis takes the innermost dimension that makes spans worth a visit, or else the longest.
func (r *Rows) chooseSpanAxis() {
	r.spanAxis, r.inside = len(r.across)-1, 1
	for d, inside := r.spanAxis, 1; d >= 0; d-- {
		if r.across[d].size > r.across[r.spanAxis].size {
			r.spanAxis, r.inside = d, inside
		}
		if size := r.across[r.spanAxis].size; size >= shortSpan || size*r.Length*min(size, busyLanes) >= smallSpan*busyLanes {
			return
		}
		inside *= r.across[d].size
	}
}

// SpanAt makes the longest span that starts at the row first and ends by the row end.
func (r *Rows) SpanAt(span *Span, first, end int) {
	along := &r.across[r.spanAxis]
	span.Count, span.Length = min(end-first, along.size), r.Length
	span.ordinal, span.ordinalStep = 0, along.ordinal
	for i := range r.arrays {
		span.Planes[i] = Plane{r.data[i], along.strides[i], r.steps[i]}
	}
	if first == 0 && r.inside == 1 {
		return
	}
	outer, rest := first/(along.size*r.inside), first%(along.size*r.inside)
	start, length := 0, along.size
	if r.inside > 1 {
		longest := along.longestSpan()
		start = rest / (longest * r.inside) * longest
		rest, length = rest-start*r.inside, min(longest, along.size-start)
	}
	span.Count = min(span.Count, length-rest%length)
	r.move(span, r.across[:r.spanAxis], outer)
	r.move(span, r.across[r.spanAxis:][:1], start+rest%length)
	r.move(span, r.across[r.spanAxis+1:], rest/length)
}

// longestSpan returns the rows of a span along an outer dimension.
func (d *dimension) longestSpan() int {
	bytes := 1
	for _, stride := range d.strides {
		bytes += abs(stride)
	}
	return min(max(interleavedBytes/bytes&^(simd.Group-1), simd.Group), longSpan)
}

// move shifts a span to the place with the given number in some dimensions.
func (r *Rows) move(span *Span, dimensions []dimension, number int) {
	for d := len(dimensions) - 1; number > 0; d-- {
		position := number % dimensions[d].size
		number /= dimensions[d].size
		span.ordinal += position * dimensions[d].ordinal
		for i := range r.arrays {
			span.Planes[i].Data = unsafe.Add(span.Planes[i].Data, position*dimensions[d].strides[i])
		}
	}
}
