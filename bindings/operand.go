package bindings

import (
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/pypto"
)

// Operand is a NumPy array, a torch tensor, a Python float or int (a Double or an Int64 without
// axes), or None. It is aligned, and lasts until the function returns or its detached work ends.
type Operand int

// descriptor is what an Operand points to. extension/operand.h fills it.
type descriptor struct {
	data           unsafe.Pointer
	element        dtype.Type
	rank           int
	shape, strides [array.MostAxes]int
}

// descriptor is exempt from pointer checks for the tests, whose descriptors lie in Go's heap.
//
//go:nocheckptr
func (o Operand) descriptor() *descriptor { return (*descriptor)(unsafe.Add(nil, o)) }

func (o Operand) absent() bool        { return o.element() == 0 }
func (o Operand) element() dtype.Type { return o.descriptor().element }
func (o Operand) shape() []int        { return o.descriptor().shape[:o.descriptor().rank] }

// array returns the operand with its strides. An absent one has no Data and no DType.
func (o Operand) array() array.Array {
	d := o.descriptor()
	return array.Array{Data: d.data, DType: d.element, Shape: d.shape[:d.rank], Strides: d.strides[:d.rank]}
}

// rows returns the number of rows along the last axis.
func (o Operand) rows() int { return size(o.shape()[:max(len(o.shape())-1, 0)]) }

// work returns the number of elements, for an estimate of time.
func (o Operand) work() float64 { return float64(size(o.shape())) }

func size(shape []int) int { return (&array.Array{Shape: shape}).Size() }

// list returns the memory of a contiguous operand, or nil for an absent one.
func list[T any](o Operand) []T {
	if o.absent() {
		return nil
	}
	a := o.array()
	if !a.IsContiguous() {
		panic("an operand is not contiguous")
	}
	bytes := a.Size() * a.DType.Size()
	if bytes == 0 {
		return []T{}
	}
	return unsafe.Slice((*T)(a.Data), bytes/int(unsafe.Sizeof(*new(T))))
}

// output returns the address of a contiguous result, to which a job will write count elements.
// Python has sized it by an input's shape, which another thread may have changed since.
func (o Operand) output(count int) unsafe.Pointer {
	if len(list[byte](o)) < count*o.element().Size() {
		panic(fault.New(fault.Parameter, "an input changed its shape during the call; leave it alone until the call returns"))
	}
	return o.descriptor().data
}

// borrow makes t a tensor over the operand, unless that is absent. It works in place, as copying
// tensors shows in a small call.
func (o Operand) borrow(t *pypto.Tensor) {
	if a := o.array(); !o.absent() {
		if err := t.Borrow(&a); err != nil {
			panic(err)
		}
	}
}

func (o Operand) tensor() (t pypto.Tensor) {
	o.borrow(&t)
	return t
}
