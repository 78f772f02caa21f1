package array

import (
	"unsafe"

	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// Number is an element of a Go caller's slice.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// OfSlice describes a slice whose elements have a shape, in row-major order.
func OfSlice[T Number](elements []T, shape ...int) Array {
	return Contiguous(unsafe.Pointer(unsafe.SliceData(elements)), TypeOf[T](), shape...)
}

// TypeOf tells the kinds of number apart by their arithmetic, which named types share.
func TypeOf[T Number]() dtype.Type {
	switch one, size := T(1), simd.Size[T](); {
	case one/2 > 0:
		return [...]dtype.Type{4: dtype.FP32, 8: dtype.Double}[size]
	case -one < 0:
		return [...]dtype.Type{1: dtype.Int8, 2: dtype.Int16, 4: dtype.Int32, 8: dtype.Int64}[size]
	default:
		return [...]dtype.Type{1: dtype.Uint8, 2: dtype.Uint16, 4: dtype.Uint32, 8: dtype.Uint64}[size]
	}
}
