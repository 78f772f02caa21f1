package pypto

import (
	"context"

	"pypto-go/internal/device"
)

// Graph is the operators that one tile of rows is lowered to.
type Graph = device.Plan

// Plan is the graph of a call, with the call's input.
type Plan struct {
	*Graph
	call TopKCall
}

// Explain applies TopK's rules and returns its plan. It reads no data.
func Explain(input *Tensor, k, dim int, largest bool, algo TopKAlgo) (*Plan, error) {
	call, err := newTopKCall(input, k, dim, largest, algo)
	if err != nil {
		return nil, err
	}
	return call.Explain()
}

// Explain checks the call and returns its plan.
func (c *TopKCall) Explain() (*Plan, error) {
	request := c.request()
	graph, err := device.Lower(&request, &c.Settings)
	if err != nil {
		return nil, err
	}
	return &Plan{graph, *c}, nil
}

// Warning is that of the plan's call.
func (p *Plan) Warning() error { return p.call.Warning() }

// Run executes the graph node by node on the input's present data. The result equals TopK's.
func (p *Plan) Run() (values, indices *Tensor, err error) {
	values, indices = new(Tensor), new(Tensor)
	if err := p.RunInto(context.Background(), values, indices); err != nil {
		return nil, nil, err
	}
	return values, indices, nil
}

// RunInto is Run with outputs as in a TopKCall, whose rows are contiguous.
func (p *Plan) RunInto(ctx context.Context, values, indices *Tensor) error {
	if err := p.call.prepare(values, indices); err != nil {
		return err
	}
	return p.Graph.RunContext(ctx, p.call.Input.valid, values.valid, indices.valid, 0, p.RowTiles())
}

// Trace returns the outputs of each node for one tile of rows.
func (p *Plan) Trace(rowTile int) ([][]*Tensor, error) {
	trace := make([][]*Tensor, p.NodeCount())
	var arrays []Array
	for number := range trace {
		for _, output := range p.Node(number).Outputs {
			tensor, err := NewTensor(output.DType, output.Shape...)
			if err != nil {
				return nil, err
			}
			trace[number], arrays = append(trace[number], tensor), append(arrays, tensor.valid)
		}
	}
	if err := p.TraceInto(context.Background(), rowTile, arrays); err != nil {
		return nil, err
	}
	return trace, nil
}

// TraceInto is Trace into one contiguous array for each output of each node.
func (p *Plan) TraceInto(ctx context.Context, rowTile int, outputs []Array) error {
	return p.Graph.TraceContext(ctx, p.call.Input.valid, rowTile, outputs)
}

// SuggestTileShape returns a legal tile that fills as much of the target's unified buffer as it
// can, or an error that says why there is none.
func SuggestTileShape(shape []int, t DataType, k int, algo TopKAlgo, target Target) (TileShape, error) {
	return device.SuggestTile(&device.Request{Shape: shape, DType: t, K: k, Dim: -1, Algo: algo}, target)
}
