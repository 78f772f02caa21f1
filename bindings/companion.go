package bindings

import "pypto-go/pkg/pypto"

// Each companion takes the valid parts of its tensors.

// Argsort is pypto.argsort. It needs room for the sorted values too.
func Argsort(input Operand, dim int, descending bool, settings, values, indices Operand) error {
	call := pypto.ArgsortCall{
		Input: input.tensor(), Dim: dim, Descending: descending, Settings: readSettings(settings),
		Values: values.tensor(), Indices: indices.tensor(),
	}
	if indices.absent() {
		return call.Check()
	}
	return run(&call, call.RunContext, selecting(input, dim, indices))
}

// Gather is pypto.gather.
func Gather(input Operand, dim int, index, output Operand) error {
	call := pypto.GatherCall{Input: input.tensor(), Dim: dim, Index: index.tensor(), Output: output.tensor()}
	if output.absent() {
		return call.Check()
	}
	return run(&call, call.RunContext, selecting(index, -1, output))
}

// Sort32 is pypto.sort32.
func Sort32(input Operand, firstIndex int, output Operand) error {
	call := pypto.Sort32Call{Input: input.tensor(), FirstIndex: firstIndex, Output: output.tensor()}
	if output.absent() {
		return call.Check()
	}
	return run(&call, call.RunContext, selecting(input, -1, output))
}

// MrgSort is pypto.mrgsort.
func MrgSort(input Operand, mergeSize int, output Operand) error {
	call := pypto.MrgSortCall{Input: input.tensor(), MergeSize: mergeSize, Output: output.tensor()}
	if output.absent() {
		return call.Check()
	}
	return run(&call, call.RunContext, selecting(input, -1, output))
}
