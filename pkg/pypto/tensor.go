package pypto

import (
	"slices"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/topk"
)

// mostBytes is where make would panic on some platforms.
const mostBytes = 1 << 40

// Tensor is a row-major array.
type Tensor struct{ array topk.Array }

// Float16 and BFloat16 are the bits of the floats that Go lacks.
type (
	Float16  uint16
	BFloat16 uint16
)

// Element is the Go types that have a DataType.
type Element interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | Float16 | BFloat16 | float32 | float64 | bool
}

// NewTensor returns a tensor of zeros.
func NewTensor(t DataType, shape ...int) (*Tensor, error) {
	if t.Size() == 0 {
		return nil, fault.New(fault.DType, "%v is not an element type; use a constant such as FP32", t)
	}
	if _, err := countElements(t, shape); err != nil {
		return nil, err
	}
	return zeros(t, slices.Clone(shape)), nil
}

// FromSlice returns a tensor that shares data. With no shape it is a vector.
func FromSlice[T Element](data []T, shape ...int) (*Tensor, error) {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	count, err := countElements(dataTypeOf[T](), shape)
	if err != nil {
		return nil, err
	}
	if count != len(data) {
		return nil, fault.New(fault.Parameter, "the shape %v has %d elements and the data %d; make them agree", shape, count, len(data))
	}
	return &Tensor{topk.Contiguous(unsafe.Pointer(unsafe.SliceData(data)), dataTypeOf[T](), slices.Clone(shape)...)}, nil
}

// Elements returns the tensor's data, shared. T is the Go type of its DataType.
func Elements[T Element](t *Tensor) ([]T, error) {
	if t == nil {
		return nil, fault.New(fault.Parameter, "the tensor is nil; check the error that came with it")
	}
	if asked := dataTypeOf[T](); asked != t.DataType() {
		return nil, fault.New(fault.DType, "the tensor holds %v, not %v; ask for the matching Go type", t.DataType(), asked)
	}
	count, err := countElements(t.DataType(), t.array.Shape)
	return unsafe.Slice((*T)(t.array.Data), count), err
}

// Shape returns the size of each axis.
func (t *Tensor) Shape() []int { return slices.Clone(t.array.Shape) }

// DataType returns the type of the elements.
func (t *Tensor) DataType() DataType { return t.array.DType }

func zeros(t DataType, shape []int) *Tensor {
	count, _ := countElements(t, shape) // checked by the callers
	words := make([]uint64, (count*t.Size()+7)/8)
	return &Tensor{topk.Contiguous(unsafe.Pointer(unsafe.SliceData(words)), t, shape...)}
}

func countElements(t DataType, shape []int) (int, error) {
	count := 1
	for _, size := range shape {
		if size < 0 || size > 0 && count > mostBytes/t.Size()/size {
			return 0, fault.New(fault.Parameter, "no tensor can have the shape %v; use sizes from 0 up, and at most 1 TiB", shape)
		}
		count *= size
	}
	return count, nil
}

func dataTypeOf[T Element]() DataType {
	var zero T
	return dataTypes[zero]
}

var dataTypes = map[any]DataType{
	int8(0): Int8, int16(0): Int16, int32(0): Int32, int64(0): Int64,
	uint8(0): Uint8, uint16(0): Uint16, uint32(0): Uint32, uint64(0): Uint64,
	Float16(0): FP16, BFloat16(0): BF16, float32(0): FP32, float64(0): Double, false: Bool,
}
