package array

import (
	"math"

	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
)

// CheckSelection checks what a selection asks of its input, and returns dim as an axis from 0.
func CheckSelection(shape []int, element, index dtype.Type, k, dim int) (int, error) {
	rank := len(shape)
	switch {
	case element.Size() == 0:
		return 0, fault.New(fault.DType, "%v is not an element type; use one of %s", element, fault.List(dtype.All()))
	case index != dtype.Int32 && index != dtype.Int64:
		return 0, fault.New(fault.DType, "indices cannot be %v; use int32 or int64", index)
	case rank < 1 || rank > MostAxes:
		return 0, fault.New(fault.Rank, "the input has %d dimensions; reshape it to have 1 to %d", rank, MostAxes)
	}
	dim, err := Axis(shape, dim)
	if err != nil {
		return 0, err
	}
	switch length := shape[dim]; {
	case k < 0 || k > length:
		return 0, fault.New(fault.Parameter,
			"k=%d is out of range for axis %d of the shape %s; use 0 to %d", k, dim, ShapeText(shape), length)
	case index == dtype.Int32 && length-1 > math.MaxInt32:
		return 0, fault.New(fault.Parameter, "int32 indices are too narrow for an axis of %d elements; use int64", length)
	}
	return dim, nil
}

// ShapeText formats a shape for a message.
func ShapeText(shape []int) string { return "[" + fault.List(shape) + "]" }
