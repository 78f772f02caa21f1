package bindings

import (
	"context"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/pypto"
)

// The places in the vector that describes a pypto.host.topk call.
const (
	hostElement = iota
	hostK
	hostDim
	hostLargest
	hostSorted
	hostNaN
	hostIndexType
	hostLayout // HostTopKAt's lists start here
)

// HostAxis checks the k and dim of a pypto.host.topk call for a vector of sizes, and returns dim
// as an axis from 0.
func HostAxis(shape, element, indexType, k, dim int) (axis int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	return pypto.CheckAxis(integers(shape), pypto.DataType(element), pypto.DataType(indexType), k, dim)
}

// HostTopK is pypto.host.topk. lengths may be 0.
func HostTopK(request, input, lengths, values, indices int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	fields := integers(request)
	selection := pypto.Selection{
		Input:   array(input, fields[hostElement]),
		Values:  array(values, fields[hostElement]),
		Indices: array(indices, fields[hostIndexType]),
	}
	return runHost(&selection, fields, lengths)
}

// HostTopKAt is HostTopK for memory that is no NumPy array's: input, values and indices are
// addresses. The request ends with the shape and then the strides of each.
func HostTopKAt(request, input, lengths, values, indices int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	fields := integers(request)
	rank := len(fields[hostLayout:]) / 6
	at := func(place, address, element int) pypto.Array {
		layout := fields[hostLayout+2*rank*place:]
		return pypto.Array{
			Data: unsafe.Add(nil, address), DType: pypto.DataType(element), Shape: layout[:rank], Strides: layout[rank : 2*rank],
		}
	}
	selection := pypto.Selection{
		Input:   at(0, input, fields[hostElement]),
		Values:  at(1, values, fields[hostElement]),
		Indices: at(2, indices, fields[hostIndexType]),
	}
	return runHost(&selection, fields, lengths)
}

func runHost(s *pypto.Selection, fields []int, lengths int) error {
	s.K, s.Axis, s.NaN = fields[hostK], fields[hostDim], pypto.NaNOrder(fields[hostNaN])
	s.Largest, s.Unsorted = fields[hostLargest] != 0, fields[hostSorted] == 0
	if lengths != 0 {
		s.Lengths = array(lengths, int(pypto.Int64))
	}
	if lengthyOver(&s.Input, &s.Values, s.Axis) {
		return detach(*s)
	}
	return s.RunContext(context.Background())
}
