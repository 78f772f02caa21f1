package device

import (
	"context"
	"slices"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/pkg/dtype"
)

// Run does a request that Check allows, by the host schedule. The arrays are the valid parts of
// the input and of the outputs, for whose types, shapes and alignment the caller vouches. Slots
// past the valid length get the worst value and the index -1.
func (r *Request) Run(ctx context.Context, input, values, indices *array.Array) error {
	last := len(r.Shape) - 1
	best := func(k int, input, values, indices, lengths *array.Array) error {
		goal := engine.Goal{Element: r.DType, Index: indices.DType, K: k, Largest: r.Largest, NaNFirst: true}
		return engine.Run(ctx, &goal, &engine.Operands{Input: input, Values: values, Indices: indices, Lengths: lengths, Axis: last})
	}
	length := r.valid()[last]
	if r.K <= length {
		return best(r.K, input, values, indices, &array.Array{})
	}
	found, places := columns(values, 0, length), columns(indices, 0, length)
	if err := best(length, input, &found, &places, &array.Array{}); err != nil {
		return err
	}
	// The other slots are a selection from rows of no valid length.
	found, places = columns(values, length, r.K), columns(indices, length, r.K)
	zeros, lengths := repeatedZero(r.DType, found.Shape), repeatedZero(dtype.Int64, columns(values, 0, 1).Shape)
	return best(r.K-length, &zeros, &found, &places, &lengths)
}

// columns returns the part of an array's last axis from first to end.
func columns(a *array.Array, first, end int) array.Array {
	part, last := *a, len(a.Shape)-1
	part.Shape = append(slices.Clone(a.Shape[:last]), end-first)
	if !slices.Contains(part.Shape, 0) {
		part.Data = unsafe.Add(a.Data, first*a.Strides[last])
	}
	return part
}

func repeatedZero(t dtype.Type, shape []int) array.Array {
	return array.Array{Data: unsafe.Pointer(new(int64)), DType: t, Shape: shape, Strides: make([]int, len(shape))}
}
