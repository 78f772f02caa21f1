package companion

import (
	"context"
	"slices"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// Gather picks elements along an axis: for Dim 1, Output[i][j] = Input[i][Index[i][j]].
type Gather struct {
	Input, Index array.Array
	Dim          int

	// Output has the input's type and the index's shape. A bad index leaves it partly written.
	Output array.Array
}

// Check applies the rules, all but the range of the indices.
func (g *Gather) Check() error {
	_, err := g.axis()
	return err
}

// RunContext writes the output.
func (g *Gather) RunContext(ctx context.Context) error {
	axis, err := g.axis()
	if err != nil {
		return err
	}
	if g.Index.Size() == 0 {
		return nil
	}
	// With no stride on the axis, the input walks in step with the index.
	origins := g.Input
	origins.Strides = slices.Clone(origins.Strides)
	origins.Strides[axis] = 0
	p := picker{axis, g.Input.Shape[axis], g.Input.Strides[axis], pickerFor[int32](g.Input.DType)}
	if g.Index.DType == dtype.Int64 {
		p.pick = pickerFor[int64](g.Input.DType)
	}
	last := len(g.Index.Shape) - 1
	return array.Walk(ctx, &p, array.Cost{Cycles: 3 * float64(g.Index.Shape[last])}, last, &g.Index, &origins, &g.Output)
}

func (g *Gather) axis() (int, error) {
	input, index := g.Input.Shape, g.Index.Shape
	axis, err := axisOf("gather", input, g.Dim)
	switch t := g.Index.DType; {
	case t != dtype.Int32 && t != dtype.Int64:
		return 0, fault.New(fault.DType, "index has the type %v; convert it to DT_INT32 or DT_INT64", t)
	case err != nil:
		return 0, err
	case len(index) != len(input):
		return 0, fault.New(fault.Rank,
			"index has the shape [%s] and the input [%s]; give both as many axes", fault.List(index), fault.List(input))
	}
	for i, size := range index {
		if i != axis && size > input[i] {
			return 0, fault.New(fault.Parameter,
				"the index's valid shape [%s] exceeds the input's [%s] on axis %d; use at most %d there",
				fault.List(index), fault.List(input), i, input[i])
		}
	}
	return axis, nil
}

// picker gathers from an axis of the given length and stride.
type picker struct {
	axis, length, stride int
	pick                 pickFunc
}

// pickFunc gathers count elements of the planes' first row.
type pickFunc func(p *picker, index, origins, output array.Plane, count int)

// Visit implements array.Visitor.
func (p *picker) Visit(span array.Span, task array.Task) {
	index, origins, output := span.Planes[0], span.Planes[1], span.Planes[2]
	for first := 0; first < span.Length; first += array.PollGap {
		task.Poll()
		for row := range span.Count {
			p.pick(p, index.From(row, first), origins.From(row, first), output.From(row, first), min(array.PollGap, span.Length-first))
		}
	}
}

func pickerFor[I tileop.Index](element dtype.Type) pickFunc {
	switch element.Size() {
	case 1:
		return pickRow[uint8, I]
	case 2:
		return pickRow[uint16, I]
	case 4:
		return pickRow[uint32, I]
	}
	return pickRow[uint64, I]
}

func pickRow[E tileop.Bits, I tileop.Index](p *picker, index, origins, output array.Plane, count int) {
	for i := range count {
		// Read once, so that the index which passes the check is the one that is used.
		position := int(*array.At[I](index, 0, i))
		if uint(position) >= uint(p.length) {
			panic(p.outOfRange(position))
		}
		*array.At[E](output, 0, i) = *(*E)(unsafe.Add(origins.Data, i*origins.Step+position*p.stride))
	}
}

func (p *picker) outOfRange(position int) error {
	return fault.New(fault.Parameter,
		"the index %d is out of range for axis %d, whose valid length is %d; each index must be at least 0 and less than that",
		position, p.axis, p.length)
}
