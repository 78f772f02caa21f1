// Package array describes memory that a caller owns, and walks its rows on several threads.
package array

import (
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
)

// MostAxes is NumPy's limit.
const MostAxes = 64

// Array describes memory that the caller owns. The caller vouches that every element which Shape
// and Strides reach exists. Strides count bytes and may be negative or zero.
type Array struct {
	Data           unsafe.Pointer
	DType          dtype.Type
	Shape, Strides []int
}

// Contiguous describes elements that lie in row-major order from data on.
func Contiguous(data unsafe.Pointer, t dtype.Type, shape ...int) Array {
	strides, stride := make([]int, len(shape)), t.Size()
	for i := len(shape) - 1; i >= 0; i-- {
		strides[i], stride = stride, stride*shape[i]
	}
	return Array{data, t, shape, strides}
}

// Size returns the number of elements.
func (a *Array) Size() int {
	count := 1
	for _, length := range a.Shape {
		count *= length
	}
	return count
}

// IsContiguous reports whether the elements lie in row-major order, with nothing between them.
func (a *Array) IsContiguous() bool {
	stride := a.DType.Size()
	for axis := len(a.Shape) - 1; axis >= 0; axis-- {
		if a.Shape[axis] > 1 && a.Strides[axis] != stride {
			return a.Size() == 0
		}
		stride *= a.Shape[axis]
	}
	return true
}

// Aligned reports whether every element lies on a multiple of its size.
func Aligned(a *Array) bool {
	offsets := int(uintptr(a.Data))
	for i, size := range a.Shape {
		if size == 0 {
			return true
		}
		if size > 1 {
			offsets |= a.Strides[i]
		}
	}
	return offsets&(a.DType.Size()-1) == 0
}

// Axis returns dim, which may count from the end, as an axis of the shape from 0.
func Axis(shape []int, dim int) (int, error) {
	rank := len(shape)
	if dim < -rank || dim >= rank {
		return 0, fault.New(fault.Parameter,
			"dim=%d is out of range for the shape [%s]; use %d to %d", dim, fault.List(shape), -rank, rank-1)
	}
	if dim < 0 {
		dim += rank
	}
	return dim, nil
}
