package topk

import (
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/pkg/dtype"
)

// Array describes memory that the caller owns: its Data, DType, Shape and Strides. The caller
// vouches that every element which Shape and Strides reach exists. Strides count bytes and may be
// negative or zero.
type Array = array.Array

// Contiguous describes elements that lie in row-major order from data on.
func Contiguous(data unsafe.Pointer, t dtype.Type, shape ...int) Array {
	return array.Contiguous(data, t, shape...)
}
