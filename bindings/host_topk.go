package bindings

import (
	"pypto-go/internal/array"
	"pypto-go/pkg/pypto"
)

// HostAxis checks the k and dim of a pypto.host.topk call for a vector of sizes, and returns dim
// as an axis from 0.
func HostAxis(shape Operand, element, indexType, k, dim int) (int, error) {
	return pypto.CheckAxis(list[int](shape), pypto.DataType(element), pypto.DataType(indexType), k, dim)
}

// HostTopK is pypto.host.topk. lengths may be absent.
func HostTopK(input, lengths, values, indices Operand, k, dim int, largest, sorted bool, nan int) error {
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
