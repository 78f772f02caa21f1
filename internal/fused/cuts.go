package fused

import (
	"context"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

const (
	// The engine lists the best of a row up to longestListed, or where they are at most fewListed
	// and one in listedShare more, up to mostListed. Otherwise it is quicker to find only the cut.
	longestListed, fewListed, listedShare, mostListed = 256, 64, 64, 1024
	// longestTiled is the longest row that is copied, or turned into keys, as a whole.
	longestTiled = 32 << 10
	// cutTile is the elements of the rows that are worked on together, unless they are columns.
	cutTile = 8 << 10
	// columnTile is the bytes of the columns that are copied together, for whole cache lines.
	columnTile = 256 << 10
)

// Cuts finds where the best K of each row end. It writes a mask of them, or else the K-th.
type Cuts struct {
	Ordering
	Input     array.Array
	Dim       int
	Whole     bool // takes all of Input as one row, in row-major order, instead of those along Dim
	Magnitude bool // ranks by absolute value

	// Either a bool for each element, in row-major order,
	Masking bool
	Mask    unsafe.Pointer
	// or an element and its int64 index for each row.
	Values, Indices unsafe.Pointer
}

// Check returns the number of rows.
func (c *Cuts) Check() (rows int, err error) {
	shape, length, rows := c.Input.Shape, c.Input.Size(), 1
	if !c.Whole {
		if len(shape) == 0 {
			return 0, fault.New(fault.Rank, "the input has no axis; reshape it to [1]")
		}
		axis, err := array.Axis(shape, c.Dim)
		if err != nil {
			return 0, err
		}
		others := array.Array{Shape: slices.Delete(slices.Clone(shape), axis, axis+1)}
		length, rows = shape[axis], others.Size()
	}
	switch least := simd.One(!c.Masking); {
	case least > length:
		return 0, fault.New(fault.Parameter, "a row of no elements has none with the rank k=%d; pass at least one", c.K)
	case c.K < least || c.K > length:
		return 0, fault.New(fault.Parameter, "k=%d is out of range for a row of %d elements; use %d to %d", c.K, length, least, length)
	}
	return rows, nil
}

// RunContext writes the outputs.
func (c *Cuts) RunContext(ctx context.Context) error {
	if _, err := c.Check(); err != nil || c.Input.Size() == 0 {
		return err
	}
	switch c.Input.DType.Size() {
	case 1:
		return runCuts[int32, uint8](ctx, c)
	case 2:
		return runCuts[int32, uint16](ctx, c)
	case 4:
		return runCuts[int32, uint32](ctx, c)
	}
	return runCuts[int64, uint64](ctx, c)
}

// cutter is a Cuts during its walk.
type cutter[K simd.Key, E simd.Bits] struct {
	*Cuts
	measure[E]
	goal             engine.Goal // on the elements as they are ranked
	order            simd.Codec
	listing, pairing bool
	whole            *array.Array // the only row, if no one stride steps through it
	selector         engine.Selector
}

// The places of the operands in a span.
const (
	ofInput = iota
	ofMask
	ofValues
	ofIndices
)

func runCuts[K simd.Key, E simd.Bits](ctx context.Context, job *Cuts) error {
	c, input, axis := &cutter[K, E]{Cuts: job}, job.Input, 0
	if !job.Whole {
		axis, _ = array.Axis(input.Shape, job.Dim)
	} else if input = flattened(&job.Input); len(input.Shape) > 1 {
		axes := input
		c.whole, input.Shape, input.Strides = &axes, []int{input.Size()}, []int{0}
	}
	length, ranked := input.Shape[axis], input.DType
	if job.Magnitude {
		c.measure, ranked = magnitudeOf[E](input.DType)
	}
	c.goal, c.order = job.goal(ranked, length), job.codec(ranked)
	c.pairing = c.whole == nil && c.Masking && length > 1 && length <= engine.LongestPaired
	c.listing = c.whole == nil && !c.pairing && (length <= longestTiled || !c.absolute) &&
		(length <= longestListed || c.K <= min(fewListed+length/listedShare, mostListed))
	cost := array.Cost{Cycles: 500 + 2*float64(length), Divisible: length > longestTiled}
	if c.pairing {
		cost.Cycles = 2 * float64(length)
	} else if c.listing && c.K > 0 {
		cost = engine.Cost(&c.goal, length, input.Strides[axis])
	}
	var mask, values, indices array.Array
	if c.Masking {
		mask = array.Contiguous(c.Mask, dtype.Bool, input.Shape...)
	} else {
		shape := slices.Clone(input.Shape)
		shape[axis] = 1
		values, indices = array.Contiguous(c.Values, input.DType, shape...), array.Contiguous(c.Indices, dtype.Int64, shape...)
	}
	return array.Walk(ctx, c, cost, axis, &input, &mask, &values, &indices)
}

// Visit implements array.Visitor.
func (c *cutter[K, E]) Visit(span array.Span, task array.Task) {
	length, tile := span.Length, 1
	long := c.whole != nil || length > longestTiled
	switch {
	case c.listing && !c.absolute:
		tile = max(simd.RoundUp(cutTile/length, 4*simd.Group), min(4*simd.Group, array.CeilDiv(cutTile, c.K+1)))
	case !long && !array.Dense[E](span.Planes[ofInput], length):
		tile = min(max(columnTile/(length*simd.Size[E]()), 1), max(16*simd.Group, cutTile/length))
	case !long:
		tile = array.CeilDiv(cutTile, length)
	}
	for first, mark := 0, task.Scratch.Mark(); first < span.Count; first += tile {
		part := span
		part.Count = min(tile, span.Count-first)
		for i := range ofIndices + 1 {
			part.Planes[i] = span.Planes[i].From(first, 0)
		}
		switch {
		case c.K == 0:
			clearRows(part.Planes[ofMask], part.Count, length)
		case c.listing:
			c.list(&part, task)
		case long:
			c.cutLong(&part, task)
		default:
			c.cutEach(&part, task.Scratch)
		}
		task.Scratch.Release(mark)
	}
}

// list has the engine select the best K of some rows.
func (c *cutter[K, E]) list(part *array.Span, task array.Task) {
	rows, length, input, k := part.Count, part.Length, part.Planes[ofInput], c.K
	if c.absolute {
		input = array.PlaneOf(c.ranked(task.Scratch, input, rows, length), length)
	}
	found := makeResults[E](task.Scratch, rows*k)
	c.selector.Select(task, found.batch(c.goal, input, rows, length))
	if c.Masking {
		clearRows(part.Planes[ofMask], rows, length)
		scatter(part.Planes[ofMask], found.indices, k)
		return
	}
	for row := range rows {
		c.write(part, row, int(found.indices[row*k+k-1]))
	}
}

// scatter sets k places in each row of a mask.
//
//go:noinline
func scatter(mask array.Plane, places []int64, k int) {
	row, left := 0, k
	for _, place := range places {
		*(*bool)(unsafe.Add(mask.Data, row+int(place)*mask.Step)) = true
		if left--; left == 0 {
			row, left = row+mask.Row, k
		}
	}
}

// clearRows clears rows of a contiguous mask, which lie one after another, apart, or side by side.
func clearRows(mask array.Plane, rows, length int) {
	if mask.Row == 1 && mask.Step != 1 {
		mask, rows, length = mask.Transposed(), length, rows
	}
	if mask.Step == 1 && mask.Row == length {
		rows, length = 1, rows*length
	}
	for row := range rows {
		if mask.Step == 1 {
			clear(array.RowOf[bool](mask, row, length))
			continue
		}
		for i := range length {
			*array.At[bool](mask, row, i) = false
		}
	}
}

// write gives a row's K-th element, which lies at that place.
func (c *cutter[K, E]) write(part *array.Span, row, place int) {
	element := array.At[E](part.Planes[ofInput], row, place)
	if c.whole != nil {
		element = elementAt[E](c.whole, place)
	}
	*array.At[E](part.Planes[ofValues], row, 0), *array.At[int64](part.Planes[ofIndices], row, 0) = *element, int64(place)
}

// cutEach serves rows that fit in the cache.
func (c *cutter[K, E]) cutEach(part *array.Span, scratch *arena.Arena) {
	rows, length, mask := part.Count, part.Length, part.Planes[ofMask]
	elements, staged := c.ranked(scratch, part.Planes[ofInput], rows, length), c.Masking && (mask.Step != 1 || mask.Row != length)
	if staged {
		mask = array.PlaneOf(arena.Make[bool](scratch, rows*length), length)
	}
	for row := 0; row < rows && !c.pairing; row++ {
		if elements := elements[row*length:][:length]; c.Masking {
			engine.CutOfRow[K](scratch, elements, &c.order, c.K, array.RowOf[bool](mask, row, length))
		} else {
			c.write(part, row, engine.CutOfRow[K](scratch, elements, &c.order, c.K, nil).Place)
		}
	}
	if c.pairing {
		engine.MarkShortRows[K](scratch, array.RowOf[bool](mask, 0, rows*length), elements, length, &c.order, c.K)
	}
	if staged {
		array.Copy[bool](part.Planes[ofMask], mask, rows, length)
	}
}

// cutLong serves one row, a chunk at a time.
func (c *cutter[K, E]) cutLong(part *array.Span, task array.Task) {
	input := part.Planes[ofInput]
	row := longRow[E]{c.measure, array.Array{Data: input.Data, Shape: []int{part.Length}, Strides: []int{input.Step}}}
	if c.whole != nil {
		row.Array = *c.whole
	}
	cut := engine.FindCut[K](task, &row, part.Length, &c.order, c.K, part.Planes[ofMask])
	if !c.Masking {
		c.write(part, 0, cut.Place)
	}
}
