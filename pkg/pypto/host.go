package pypto

import (
	"pypto-go/internal/array"
	"pypto-go/pkg/topk"
)

// Array describes memory that the caller owns: its Data, DType, Shape and Strides. Strides count
// bytes, and may be negative or zero. The caller vouches that every element which they reach exists.
type Array = array.Array

// Selection is a top-k on the host, along any axis and free of the device's rules, into the
// caller's arrays.
type Selection = topk.Selection

// NaNOrder is where a Selection puts NaNs.
type NaNOrder = topk.NaNOrder

// The places of NaN.
const (
	NaNFirst   = topk.NaNFirst   // in both directions, as on the device
	NaNLargest = topk.NaNLargest // above +inf, as in torch
	NaNLast    = topk.NaNLast    // in both directions, as in NumPy
)

// CheckAxis checks what a Selection asks of its input, and returns dim as an axis from 0.
func CheckAxis(shape []int, element, index DataType, k, dim int) (int, error) {
	return array.CheckSelection(shape, element, index, k, dim)
}

// HostTopK is torch.topk on the valid part of input: along any axis, for any type, with Int64
// indices and NaN above infinity. It ignores the target and the tile. Selection has more options.
func HostTopK(input *Tensor, k, dim int, largest bool) (values, indices *Tensor, err error) {
	if input == nil {
		return nil, nil, errNilTensor
	}
	shape := input.ValidShape()
	axis, err := CheckAxis(shape, input.DataType(), Int64, k, dim)
	if err != nil {
		return nil, nil, err
	}
	shape[axis] = k
	if indices, err = NewTensor(Int64, shape...); err != nil {
		return nil, nil, err
	}
	if values, err = NewTensor(input.DataType(), shape...); err != nil {
		return nil, nil, err
	}
	selection := Selection{
		Input: input.valid, Values: values.valid, Indices: indices.valid, K: k, Axis: axis, Largest: largest, NaN: NaNLargest,
	}
	if err := selection.Run(); err != nil {
		return nil, nil, err
	}
	return values, indices, nil
}
