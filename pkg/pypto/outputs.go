package pypto

import (
	"context"
	"slices"
	"unsafe"

	"pypto-go/internal/fault"
)

var errNilTensor = fault.New(fault.Parameter, "the input is nil; make one with NewTensor or FromSlice")

func address[T any](elements []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(elements)) }

// selectRows makes rows of k results, tells a job where they are, and runs it.
func selectRows[T Number](rows, k int, toValues, toIndices *unsafe.Pointer, run func(context.Context) error) ([]T, []int, error) {
	if float64(rows)*float64(k) > 1<<40 {
		return nil, nil, fault.New(fault.Memory, "no memory can hold %d rows of k=%d results; use a smaller k", rows, k)
	}
	values, indices := make([]T, rows*k), make([]int, rows*k)
	*toValues, *toIndices = address(values), address(indices)
	if err := run(context.Background()); err != nil {
		return nil, nil, err
	}
	return values, indices, nil
}

// lastAxis is the size and the valid length of a tensor's last axis.
type lastAxis struct{ size, valid int }

func (t *Tensor) lastAxis() lastAxis {
	return lastAxis{t.shape[len(t.shape)-1], t.valid.Shape[len(t.shape)-1]}
}

// prepare makes t an output that is like model but for its type and last axis. It allocates the
// zero Tensor, and checks the valid part of any other.
func (t *Tensor) prepare(name string, element DataType, model *Tensor, last lastAxis) error {
	rows := len(model.shape) - 1
	if t.DataType() == element && len(t.shape) == rows+1 &&
		t.valid.Shape[rows] == last.valid && slices.Equal(t.valid.Shape[:rows], model.valid.Shape[:rows]) {
		return nil
	}
	valid := append(model.ValidShape()[:rows], last.valid)
	if t.DataType() != 0 {
		return fault.New(fault.Parameter,
			"%s is %v of the valid shape %v; use %v of %v, or leave it unset", name, t.DataType(), t.valid.Shape, element, valid)
	}
	made, err := NewTensor(element, append(model.Shape()[:rows], last.size)...)
	if err == nil {
		*t = *made
		t.valid.Shape = valid
	}
	return err
}
