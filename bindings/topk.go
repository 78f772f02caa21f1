package bindings

import (
	"context"

	"pypto-go/internal/fault"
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

// read takes the valid part of a tensor, and the vector of its format and shape, or 0 for a plain array.
func (c *topKCall) read(input, declared, element, k, dim int, largest bool, algo, settings int) error {
	borrow(&c.Input, input, element)
	c.Settings = readSettings(settings)
	c.K, c.Dim, c.Largest, c.Algo = k, dim, largest, pypto.TopKAlgo(algo)
	if declared == 0 {
		return nil
	}
	fields := integers(declared)
	return c.Input.Declare(pypto.Format(fields[0]), fields[1:])
}

// TopK is pypto.topk, into the valid parts of its outputs. If values is 0 it only checks.
func TopK(input, declared, element, k, dim int, largest bool, algo, settings, values, indices int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	var call topKCall
	if err := call.read(input, declared, element, k, dim, largest, algo, settings); err != nil {
		return err
	}
	if values == 0 {
		return call.Check()
	}
	borrow(&call.Values, values, element)
	borrow(&call.Indices, indices, int(pypto.Int32))
	if lengthy(input, element, -1, values) {
		return detach(call)
	}
	return call.RunContext(context.Background())
}
