package pypto

import (
	"slices"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/device"
	"pypto-go/internal/fault"
)

// mostBytes is where make would panic on some platforms.
const mostBytes = 1 << 40

// Tensor is an array with PyPTO's attributes. Copies of a Tensor share its elements.
type Tensor struct {
	valid  Array // the part that holds data
	shape  []int
	backed []int // the part that has memory: less than shape in a view that overhangs its input
	format Format
}

// Format is a tensor's layout on the device. It does not change the layout here.
type Format = device.Format

// The formats.
const (
	FormatND = device.FormatND
	FormatNZ = device.FormatNZ
)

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
	count, err := countElements(t, shape)
	if err != nil {
		return nil, err
	}
	words := make([]uint64, (count*t.Size()+7)/8)
	return contiguous(address(words), t, shape), nil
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
	return contiguous(address(data), dataTypeOf[T](), shape), nil
}

func contiguous(data unsafe.Pointer, t DataType, shape []int) *Tensor {
	shape = slices.Clone(shape)
	return &Tensor{valid: array.Contiguous(data, t, shape...), shape: shape, backed: shape}
}

// Borrow makes t a tensor over the caller's memory, and allocates nothing. It shares the array's
// shape and strides too, which must not change.
func (t *Tensor) Borrow(a *Array) error {
	if a.DType.Size() == 0 {
		return unknownType(a.DType)
	}
	if len(a.Strides) != len(a.Shape) || slices.ContainsFunc(a.Shape, negative) {
		return fault.New(fault.Parameter,
			"no tensor has the shape %v and the strides %v; give each axis a stride, and a size from 0 up", a.Shape, a.Strides)
	}
	if !array.Aligned(a) {
		return fault.New(fault.Parameter, "the array is not aligned to its %d-byte elements; use a copy", a.DType.Size())
	}
	t.valid, t.shape, t.backed, t.format = *a, a.Shape, a.Shape, FormatND
	return nil
}

// Declare gives the tensor a format, and a shape of which its valid part is the leading corner.
// It keeps the slice.
func (t *Tensor) Declare(format Format, shape []int) error {
	if format != FormatND && format != FormatNZ {
		return fault.New(fault.Parameter, "%d is not a format; use FormatND or FormatNZ", format)
	}
	if !within(t.valid.Shape, shape) {
		return fault.New(fault.Parameter,
			"the shape %v does not hold the valid shape %v; give each axis at least its valid length", shape, t.valid.Shape)
	}
	if !within(t.backed, shape) {
		t.backed = t.valid.Shape
	}
	t.format, t.shape = format, shape
	return nil
}

// Elements returns the data of a row-major tensor, shared. T is the Go type of its DataType.
func Elements[T Element](t *Tensor) ([]T, error) {
	if t == nil {
		return nil, fault.New(fault.Parameter, "the tensor is nil; check the error that came with it")
	}
	if asked := dataTypeOf[T](); asked != t.DataType() {
		return nil, fault.New(fault.DType, "the tensor holds %v, not %v; ask for the matching Go type", t.DataType(), asked)
	}
	count, err := countElements(t.DataType(), t.shape)
	if err != nil || count == 0 {
		return []T{}, err
	}
	if !t.rowMajor() {
		return nil, fault.New(fault.Parameter, "the tensor of shape %v is no single run of memory; take the elements of its Clone", t.shape)
	}
	return unsafe.Slice((*T)(t.valid.Data), count), nil
}

func (t *Tensor) rowMajor() bool {
	whole := t.valid
	whole.Shape = t.shape
	return slices.Equal(t.backed, t.shape) && whole.IsContiguous()
}

// Shape returns the size of each axis.
func (t *Tensor) Shape() []int { return slices.Clone(t.shape) }

// ValidShape returns the part of each axis that holds data.
func (t *Tensor) ValidShape() []int { return slices.Clone(t.valid.Shape) }

// DataType returns the type of the elements.
func (t *Tensor) DataType() DataType { return t.valid.DType }

// Format returns the declared layout on the device.
func (t *Tensor) Format() Format { return t.format }

// Array describes the valid part, for a Selection.
func (t *Tensor) Array() Array {
	return Array{Data: t.valid.Data, DType: t.DataType(), Shape: t.ValidShape(), Strides: slices.Clone(t.valid.Strides)}
}

func negative(n int) bool { return n < 0 }

// within reports whether part is a leading corner of whole.
func within(part, whole []int) bool {
	return slices.EqualFunc(part, whole, func(length, size int) bool { return 0 <= length && length <= size })
}

func unknownType(t DataType) error {
	return fault.New(fault.DType, "%v is not an element type; use a constant such as FP32", t)
}

func countElements(t DataType, shape []int) (int, error) {
	if t.Size() == 0 {
		return 0, unknownType(t)
	}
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
