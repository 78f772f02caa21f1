package device

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
)

// Run executes the graph on the row tiles from first to end, node by node, with no pruning or
// fusing. The arrays are the valid parts of the input and the outputs. The outputs have contiguous rows.
func (p *Plan) Run(input, values, indices array.Array, first, end int) error {
	return p.RunContext(context.Background(), input, values, indices, first, end)
}

// RunContext is Run, but gives up soon after the context ends, even inside a node.
func (p *Plan) RunContext(ctx context.Context, input, values, indices array.Array, first, end int) error {
	if err := p.checkRun(&input, first, end); err != nil {
		return err
	}
	if err := cmp.Or(p.checkOutput("values", &values, input.DType), p.checkOutput("indices", &indices, dtype.Int32)); err != nil {
		return err
	}
	for tile := first; tile < end; tile++ {
		origin, valid := p.rowTile(tile)
		if err := p.walk(ctx, nil, window(input, origin, valid), window(values, origin, valid), window(indices, origin, valid)); err != nil {
			return err
		}
	}
	return nil
}

// Trace executes the graph on one row tile, and writes every node's outputs, in order, to
// contiguous arrays of their types and shapes. It leaves alone the rows outside the valid shape.
// In the others, a slot that no valid element reaches has the worst value and the index -1.
func (p *Plan) Trace(input array.Array, rowTile int, outputs []array.Array) error {
	return p.TraceContext(context.Background(), input, rowTile, outputs)
}

// TraceContext is Trace, but gives up soon after the context ends.
func (p *Plan) TraceContext(ctx context.Context, input array.Array, rowTile int, outputs []array.Array) error {
	if err := p.checkRun(&input, rowTile, rowTile+1); err != nil {
		return err
	}
	var wanted []Output
	for number := range p.NodeCount() {
		wanted = append(wanted, p.Node(number).Outputs...)
	}
	if !slices.EqualFunc(outputs, wanted, func(a array.Array, o Output) bool {
		return a.DType == o.DType && slices.Equal(a.Shape, o.Shape) && array.Aligned(&a) &&
			slices.Equal(a.Strides, array.Contiguous(nil, o.DType, o.Shape...).Strides)
	}) {
		return fault.New(fault.Parameter, "a trace needs one contiguous array for each output of each node")
	}
	origin, valid := p.rowTile(rowTile)
	values, indices := window(outputs[len(outputs)-2], nil, valid), window(outputs[len(outputs)-1], nil, valid)
	return p.walk(ctx, outputs, window(input, origin, valid), values, indices)
}

func (p *Plan) checkRun(input *array.Array, first, end int) error {
	r := &p.request
	switch {
	case first < 0 || first > end || end > p.RowTiles():
		return fault.New(fault.Parameter, "row_tile=%d is out of range; use 0 to %d", first, p.RowTiles()-1)
	case input.DType != r.DType || !slices.Equal(input.Shape, r.Valid) || len(input.Strides) != len(r.Valid) || !array.Aligned(input):
		return fault.New(fault.Parameter,
			"the plan needs aligned %v data of the shape %s", r.DType, array.ShapeText(r.Valid))
	}
	return nil
}

func (p *Plan) checkOutput(name string, a *array.Array, t dtype.Type) error {
	shape := append(slices.Clone(p.request.Valid[:len(p.rows)]), p.request.K)
	if a.DType != t {
		return fault.New(fault.DType, "%s has the type %v; use %v", name, a.DType, t)
	}
	if !slices.Equal(a.Shape, shape) || len(a.Strides) != len(shape) || !array.Aligned(a) || !hasContiguousRows(a) {
		return fault.New(fault.Parameter,
			"%s has the shape %s; use %s, aligned and with contiguous rows", name, array.ShapeText(a.Shape), array.ShapeText(shape))
	}
	return nil
}

func hasContiguousRows(a *array.Array) bool {
	last := len(a.Shape) - 1
	return a.Strides[last] == a.DType.Size() || a.Shape[last] == 1 || slices.Contains(a.Shape, 0)
}

// rowTile returns where a tile of rows starts, and its valid extents.
func (p *Plan) rowTile(tile int) (origin, valid []int) {
	origin, valid = make([]int, len(p.rows)), make([]int, len(p.rows))
	for axis, extent := range slices.Backward(p.rows) {
		tiles := array.CeilDiv(p.request.Shape[axis], extent)
		origin[axis] = min(tile%tiles*extent, p.request.Valid[axis])
		valid[axis] = min(extent, p.request.Valid[axis]-origin[axis])
		tile /= tiles
	}
	return origin, valid
}

// window returns the rows of an array that start at origin.
func window(a array.Array, origin, extents []int) *array.Array {
	a.Shape = append(slices.Clone(extents), a.Shape[len(extents)])
	if !slices.Contains(extents, 0) {
		for axis, start := range origin {
			a.Data = unsafe.Add(a.Data, start*a.Strides[axis])
		}
	}
	return &a
}

// tileRun executes the graph on the rows of one tile.
type tileRun struct {
	*Plan
	trace []array.Array // every node's outputs, or nil
}

func (p *Plan) walk(ctx context.Context, trace []array.Array, input, values, indices *array.Array) error {
	cost := array.Cost{Cycles: 20 * float64(input.Shape[len(p.rows)]+p.request.K)}
	return array.Walk(ctx, tileRun{p, trace}, cost, len(p.rows), input, values, indices)
}

// Visit implements array.Visitor.
func (t tileRun) Visit(span array.Span, task array.Task) {
	for row, mark := 0, task.Scratch.Mark(); row < span.Count; row++ {
		at := func(plane int) unsafe.Pointer { return span.Planes[plane].From(row, 0).Data }
		t.execute(&task, rowPlaces{span.Planes[0].From(row, 0), at(1), at(2), t.tracePlaces(at(2))})
		task.Scratch.Release(mark)
	}
}

// tracePlaces returns where each output of a trace has the row whose indices lie at the given place.
func (t tileRun) tracePlaces(indices unsafe.Pointer) func(output int) unsafe.Pointer {
	if t.trace == nil {
		return nil
	}
	rowBytes := func(a *array.Array) int { return a.Shape[len(t.rows)] * a.DType.Size() }
	last := &t.trace[len(t.trace)-1]
	rowInTile := int(uintptr(indices)-uintptr(last.Data)) / rowBytes(last)
	return func(output int) unsafe.Pointer {
		return unsafe.Add(t.trace[output].Data, rowInTile*rowBytes(&t.trace[output]))
	}
}
