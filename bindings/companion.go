package bindings

import (
	"context"

	"pypto-go/internal/fault"
	"pypto-go/pkg/pypto"
)

// Each companion takes the valid parts of its tensors. If its output is 0 it only checks.

// Argsort is pypto.argsort. It needs room for the sorted values too.
func Argsort(input, element, dim int, descending bool, settings, values, indices int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := pypto.ArgsortCall{
		Input: tensor(input, element), Dim: dim, Descending: descending, Settings: readSettings(settings),
		Values: tensor(values, element), Indices: tensor(indices, int(pypto.Int32)),
	}
	if indices == 0 {
		return call.Check()
	}
	return operationFunc(call.RunContext).run(lengthy(input, element, dim, indices))
}

// Gather is pypto.gather.
func Gather(input, element, dim, index, indexType, output int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := pypto.GatherCall{Input: tensor(input, element), Dim: dim, Index: tensor(index, indexType), Output: tensor(output, element)}
	switch {
	case output == 0:
		return call.Check()
	case lengthy(index, indexType, -1, output):
		return detach(call)
	}
	return call.RunContext(context.Background())
}

// Sort32 is pypto.sort32.
func Sort32(input, element, firstIndex, output int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := pypto.Sort32Call{Input: tensor(input, element), FirstIndex: firstIndex, Output: tensor(output, element)}
	if output == 0 {
		return call.Check()
	}
	return operationFunc(call.RunContext).run(lengthy(input, element, -1, output))
}

// MrgSort is pypto.mrgsort.
func MrgSort(input, element, mergeSize, output int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := pypto.MrgSortCall{Input: tensor(input, element), MergeSize: mergeSize, Output: tensor(output, element)}
	if output == 0 {
		return call.Check()
	}
	return operationFunc(call.RunContext).run(lengthy(input, element, -1, output))
}
