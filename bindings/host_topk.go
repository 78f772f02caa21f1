package bindings

import (
	"cmp"

	"pypto-go/internal/array"
	"pypto-go/pkg/pypto"
)

// HostTopK is pypto.host.topk. lengths may be absent. If only values is, indices still names the type.
func HostTopK(input, lengths Operand, k, dim int, largest, sorted bool, nan int, values, indices Operand) error {
	if values.absent() {
		shape := input.shape()
		if len(shape) == 0 {
			shape = []int{1}
		}
		_, err := pypto.CheckAxis(shape, input.element(), cmp.Or(indices.element(), pypto.Int64), k, dim)
		return err
	}
	s := pypto.Selection{
		Input: input.array(), Lengths: lengths.array(), Values: values.array(), Indices: indices.array(),
		K: k, Axis: dim, Largest: largest, Unsorted: !sorted, NaN: pypto.NaNOrder(nan),
	}
	if len(s.Input.Shape) == 0 { // As in torch, a scalar is its own result, even for k = 0.
		s.K, s.Input, s.Values, s.Indices = 1, single(input), single(values), single(indices)
	}
	return run(&s, s.RunContext, selecting(input, dim, values))
}

// single returns an operand without axes as a vector.
func single(o Operand) array.Array { return array.Contiguous(o.output(1), o.element(), 1) }
