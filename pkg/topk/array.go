package topk

import (
	"unsafe"

	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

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

// aligned reports whether every element lies on a multiple of its size.
func (a *Array) aligned() bool {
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

// plane is rows of elements, with strides in bytes.
type plane struct {
	data      unsafe.Pointer
	row, step int
}

func planeOf[T any](elements []T, stride int) plane {
	return plane{unsafe.Pointer(&elements[0]), stride * simd.Size[T](), simd.Size[T]()}
}

// from returns the plane that starts at a row and a column of p.
func (p plane) from(row, column int) plane {
	return plane{unsafe.Add(p.data, row*p.row+column*p.step), p.row, p.step}
}

func (p plane) transposed() plane { return plane{p.data, p.step, p.row} }

// sliceable reports whether rows of the plane are slices of one slice of T.
func sliceable[T any](p plane, rows, length int) bool {
	return (p.step == simd.Size[T]() || length == 1) && (p.row >= 0 || rows == 1)
}

// strided is rows within one slice.
type strided[T any] struct {
	elements []T
	stride   int
}

func stridedOf[T any](p plane, rows, length int) strided[T] {
	stride := max(0, p.row) / simd.Size[T]()
	return strided[T]{unsafe.Slice((*T)(p.data), (rows-1)*stride+length), stride}
}

func (s strided[T]) row(i, length int) []T { return s.elements[i*s.stride:][:length] }
func (s strided[T]) from(row int) []T      { return s.elements[row*s.stride:] }
func (s strided[T]) plane() plane          { return planeOf(s.elements, s.stride) }

func abs(n int) int { return max(n, -n) }

func ceilDiv(n, divisor int) int { return (n + divisor - 1) / divisor }
