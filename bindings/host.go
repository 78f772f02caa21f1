package bindings

import (
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// HostAxis checks the k and dim of a pypto.host.topk call for a vector of sizes, and returns dim
// as an axis from 0.
func HostAxis(shape, element, indexType, k, dim int) (axis int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	return topk.CheckAxis(integers(shape), dtype.Type(element), dtype.Type(indexType), k, dim)
}

// HostTopK runs an instalment of a pypto.host.topk call, as TopK does. lengths may be 0.
func HostTopK(input, element, k, dim int, largest, sorted bool, nan, lengths, values, indices, indexType, row int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	selection := topk.Selection{
		Input: array(input, element), Values: array(values, element), Indices: array(indices, indexType),
		K: k, Axis: dim, Largest: largest, NaN: topk.NaNOrder(nan), Unsorted: !sorted,
	}
	if lengths != 0 {
		selection.Lengths = array(lengths, int(dtype.Int64))
	}
	return selection.RunFrom(row, instalment)
}
