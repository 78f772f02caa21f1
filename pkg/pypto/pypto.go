// Package pypto is PyPTO's TopK for Go programs. It runs on the CPU and needs neither cgo nor
// Python.
//
// Results are sorted, and the lower index wins a tie. NaN leads in both directions, and the two
// zeros are equal.
package pypto

import (
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// DataType is an element type.
type DataType = dtype.Type

// The element types.
const (
	Int8   = dtype.Int8
	Int16  = dtype.Int16
	Int32  = dtype.Int32
	Int64  = dtype.Int64
	FP16   = dtype.FP16
	FP32   = dtype.FP32
	BF16   = dtype.BF16
	Uint8  = dtype.Uint8
	Uint16 = dtype.Uint16
	Uint32 = dtype.Uint32
	Uint64 = dtype.Uint64
	Bool   = dtype.Bool
	Double = dtype.Double
)

// TopKAlgo is a top-k algorithm. Both give the same result.
type TopKAlgo = topk.Algo

// The algorithms.
const (
	MergeSort   = topk.MergeSort   // FP32 only
	RadixSelect = topk.RadixSelect // FP32, FP16, BF16 and the integers, on DAV_3510 only
)

// The classes of errors, for errors.Is. An ErrArch or an ErrTileShape is also an ErrParameter.
var (
	ErrParameter error = fault.Parameter
	ErrDType     error = fault.DType
	ErrArch      error = fault.Arch
	ErrTileShape error = fault.TileShape
	ErrMemory    error = fault.Memory
)

// TopK returns the k largest or smallest values along dim, which is the last axis or -1, and
// their Int32 indices. It refuses what PyPTO's documentation refuses; topk.Selection does not.
func TopK(input *Tensor, k, dim int, largest bool, algo TopKAlgo) (values, indices *Tensor, err error) {
	if input == nil {
		return nil, nil, fault.New(fault.Parameter, "the input is nil; make one with NewTensor or FromSlice")
	}
	settings, err := currentSettings()
	if err != nil {
		return nil, nil, err
	}
	request := topk.Request{Shape: input.array.Shape, DType: input.array.DType, K: k, Dim: dim, Largest: largest, Algo: algo}
	if err := topk.Check(&request, &settings); err != nil {
		return nil, nil, err
	}
	shape := input.Shape()
	shape[len(shape)-1] = k
	values, indices = zeros(input.array.DType, shape), zeros(Int32, shape)
	selection := topk.Selection{
		Input: input.array, Values: values.array, Indices: indices.array, K: k, Axis: -1, Largest: largest, Algo: algo,
	}
	if err := selection.Run(); err != nil {
		return nil, nil, err
	}
	return values, indices, nil
}

// TopK is the function TopK with MergeSort.
func (t *Tensor) TopK(k, dim int, largest bool) (values, indices *Tensor, err error) {
	return TopK(t, k, dim, largest, MergeSort)
}
