package bindings

import (
	"context"

	"pypto-go/pkg/pypto"
)

// topKCall is a call that reports its warning, as an error, once it has succeeded.
type topKCall struct{ pypto.TopKCall }

func (c *topKCall) RunContext(ctx context.Context) error {
	if err := c.TopKCall.RunContext(ctx); err != nil {
		return err
	}
	return c.Warning()
}

// read takes the valid part of a tensor, and the vector of its format and shape, which a plain array lacks.
func (c *topKCall) read(input, declared Operand, k, dim int, largest bool, algo int, settings Operand) {
	input.borrow(&c.Input)
	c.K, c.Dim, c.Largest, c.Algo, c.Settings = k, dim, largest, pypto.TopKAlgo(algo), readSettings(settings)
	if fields := list[int](declared); fields != nil {
		if err := c.Input.Declare(pypto.Format(fields[0]), fields[1:]); err != nil {
			panic(err)
		}
	}
}

// TopK is pypto.topk, into the valid parts of its outputs.
func TopK(input, declared Operand, k, dim int, largest bool, algo int, settings, values, indices Operand) error {
	var call topKCall
	call.read(input, declared, k, dim, largest, algo, settings)
	if values.absent() {
		return call.Check()
	}
	values.borrow(&call.Values)
	indices.borrow(&call.Indices)
	return run(&call, call.RunContext, selecting(input, -1, values))
}
