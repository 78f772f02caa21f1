package device

import (
	"context"
	"slices"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// Run does a request that Check allows, by the host schedule. The arrays are the valid parts of
// the input and of the outputs. Slots past the valid length get the worst value and the index -1.
func (r *Request) Run(ctx context.Context, input, values, indices *array.Array) error {
	s := topk.Selection{Input: *input, Values: *values, Indices: *indices, K: r.K, Axis: -1, Largest: r.Largest}
	last := len(r.Shape) - 1
	length := r.valid()[last]
	if r.K <= length {
		return s.RunContext(ctx)
	}
	filled := s
	filled.K, filled.Values, filled.Indices = length, columns(values, 0, length), columns(indices, 0, length)
	if err := filled.RunContext(ctx); err != nil {
		return err
	}
	// The other slots are a selection from rows of no valid length.
	s.K, s.Values, s.Indices = r.K-length, columns(values, length, r.K), columns(indices, length, r.K)
	s.Input, s.Lengths = repeatedZero(r.DType, s.Values.Shape), repeatedZero(dtype.Int64, columns(values, 0, 1).Shape)
	return s.RunContext(ctx)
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
