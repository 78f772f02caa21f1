package bindings

import (
	"context"

	"pypto-go/internal/companion"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// Each companion takes the valid parts of its tensors and runs an instalment, as TopK does.
// If its output is 0 it only checks.

type companionCall interface {
	Check() error
	RunContext(context.Context) error
}

// runCompanion points destination, a field of call, at the output array.
func runCompanion(call companionCall, destination *topk.Array, output, element, row int) (int, error) {
	if output == 0 {
		return 0, call.Check()
	}
	*destination = array(output, element)
	return 0, call.RunContext(context.Background())
}

// Argsort is pypto.argsort. It needs room for the sorted values too.
func Argsort(input, element, dim int, descending bool, settings, values, indices, row int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	current, err := readSettings(settings)
	if err != nil {
		return 0, err
	}
	call := companion.Argsort{Input: array(input, element), Dim: dim, Descending: descending, Tile: current.Tile}
	if values != 0 {
		call.Values = array(values, element)
	}
	return runCompanion(&call, &call.Indices, indices, int(dtype.Int32), row)
}

// Gather is pypto.gather.
func Gather(input, element, dim, index, indexType, output, row int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := companion.Gather{Input: array(input, element), Index: array(index, indexType), Dim: dim}
	return runCompanion(&call, &call.Output, output, element, row)
}

// Sort32 is pypto.sort32.
func Sort32(input, element, firstIndex, output, row int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := companion.Sort32{Input: array(input, element), FirstIndex: firstIndex}
	return runCompanion(&call, &call.Output, output, element, row)
}

// MrgSort is pypto.mrgsort.
func MrgSort(input, element, mergeSize, output, row int) (next int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := companion.MrgSort{Input: array(input, element), MergeSize: mergeSize}
	return runCompanion(&call, &call.Output, output, element, row)
}
