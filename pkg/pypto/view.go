package pypto

import (
	"slices"
	"unsafe"

	"pypto-go/internal/fault"
)

// View returns the window of shape at offsets, which shares memory and may overhang t.
// If valid is nil, the window's valid shape is the part that is valid in t.
func (t *Tensor) View(shape, offsets, valid []int) (*Tensor, error) {
	for _, given := range [][]int{shape, offsets} {
		if len(given) != len(t.shape) || slices.ContainsFunc(given, negative) {
			return nil, fault.New(fault.Parameter,
				"a view has the shape %v and the offsets %v; give %d entries in each, none of them negative", shape, offsets, len(t.shape))
		}
	}
	window := func(whole []int) []int {
		part := make([]int, len(whole))
		for axis, size := range whole {
			part[axis] = min(max(size-offsets[axis], 0), shape[axis])
		}
		return part
	}
	view := &Tensor{valid: t.valid, shape: slices.Clone(shape), backed: window(t.backed), format: t.format}
	if view.valid.Shape = slices.Clone(valid); valid == nil {
		view.valid.Shape = window(t.valid.Shape)
	} else if !within(valid, view.backed) {
		return nil, fault.New(fault.Parameter,
			"the valid shape %v exceeds the window %v at %v of the input %v; use at most %v", valid, shape, offsets, t.shape, view.backed)
	}
	if !slices.Contains(view.backed, 0) {
		for axis, offset := range offsets {
			view.valid.Data = unsafe.Add(view.valid.Data, offset*t.valid.Strides[axis])
		}
	}
	return view, nil
}

// Clone returns a row-major copy, with zeros where a view overhangs its input.
func (t *Tensor) Clone() (*Tensor, error) {
	clone, err := NewTensor(t.DataType(), t.shape...)
	if err != nil {
		return nil, err
	}
	clone.valid.Shape, clone.format = t.ValidShape(), t.format
	if !slices.Contains(t.backed, 0) {
		t.copyAxis(clone, 0, clone.valid.Data, t.valid.Data)
	}
	return clone, nil
}

// copyAxis copies the elements from an axis inwards.
func (t *Tensor) copyAxis(clone *Tensor, axis int, to, from unsafe.Pointer) {
	size := t.DataType().Size()
	if axis == len(t.backed)-1 && t.valid.Strides[axis] == size {
		size *= t.backed[axis]
	} else if axis < len(t.backed) {
		for i := range t.backed[axis] {
			t.copyAxis(clone, axis+1, unsafe.Add(to, i*clone.valid.Strides[axis]), unsafe.Add(from, i*t.valid.Strides[axis]))
		}
		return
	}
	copy(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
}
