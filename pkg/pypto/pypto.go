// Package pypto is PyPTO's TopK for Go programs. It runs on the CPU and needs neither cgo nor
// Python.
//
// Results are sorted, and the lower index wins a tie. NaN leads in both directions, and the two
// zeros are equal.
//
// Each operator comes in two forms. A function such as TopK uses the process's settings and
// allocates its results. A call such as TopKCall takes its settings as a value, can be cancelled,
// and allocates only the outputs that are left unset. Outputs must overlap nothing.
package pypto

import (
	"pypto-go/internal/device"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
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
type TopKAlgo = device.Algo

// The algorithms.
const (
	MergeSort   = device.MergeSort   // FP32 only
	RadixSelect = device.RadixSelect // FP32, FP16, BF16 and the integers, on DAV_3510 only
)

// The classes of errors, for errors.Is. An ErrArch or an ErrTileShape is also an ErrParameter.
var (
	ErrParameter error = fault.Parameter
	ErrDType     error = fault.DType
	ErrArch      error = fault.Arch
	ErrTileShape error = fault.TileShape
	ErrMemory    error = fault.Memory
	ErrCapacity  error = fault.Capacity // only as a Warning
)
