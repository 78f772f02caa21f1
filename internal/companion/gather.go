package companion

import (
	"slices"
	"time"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
	"pypto-go/pkg/topk"
)

// Gather picks elements along an axis: for Dim 1, Output[i][j] = Input[i][Index[i][j]].
type Gather struct {
	Input, Index topk.Array
	Dim          int

	// Output has the input's type and the index's shape. A bad index leaves it partly written.
	Output topk.Array
}

// Check applies the rules, all but the range of the indices.
func (g *Gather) Check() error {
	_, err := g.axis()
	return err
}

// RunFrom writes the output.
func (g *Gather) RunFrom(row int, budget time.Duration) (next int, err error) {
	axis, err := g.axis()
	if err != nil {
		return 0, err
	}
	// With no stride on the axis, the input walks in step with the index.
	origins := g.Input
	origins.Strides = slices.Clone(origins.Strides)
	origins.Strides[axis] = 0
	p := picker{g.Index.Shape[len(g.Index.Shape)-1], axis, g.Input.Shape[axis], g.Input.Strides[axis]}
	pick := pickerFor[int32](g.Input.DType)
	if g.Index.DType == dtype.Int64 {
		pick = pickerFor[int64](g.Input.DType)
	}
	job := rowJob{
		arrays: []topk.Array{g.Index, origins, g.Output},
		visit:  func(_ int, of lines, _ *tileop.Scratch) { pick(p, of[0], of[1], of[2]) },
	}
	return job.runFrom(row, budget)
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

// picker gathers rows of count elements from an axis of the given length and stride.
type picker struct{ count, axis, length, stride int }

func pickerFor[I tileop.Index](element dtype.Type) func(p picker, index, origins, output line) {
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

func pickRow[E tileop.Bits, I tileop.Index](p picker, index, origins, output line) {
	for i := range p.count {
		// Read once, so that the index which passes the check is the one that is used.
		position := int(*at[I](index, i))
		if uint(position) >= uint(p.length) {
			panic(p.outOfRange(position))
		}
		*at[E](output, i) = *(*E)(unsafe.Add(origins.data, i*origins.step+position*p.stride))
	}
}

func (p picker) outOfRange(position int) error {
	return fault.New(fault.Parameter,
		"the index %d is out of range for axis %d, whose valid length is %d; each index must be at least 0 and less than that",
		position, p.axis, p.length)
}
