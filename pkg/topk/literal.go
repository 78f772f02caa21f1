package topk

import (
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// Run executes the graph on the row tiles from first to end, node by node, with no pruning or
// fusing. The arrays are the valid parts of the input and the outputs, with contiguous rows.
func (p *Plan) Run(input, values, indices Array, first, end int) error {
	s := Selection{Input: input, Values: values, Indices: indices, K: p.request.K}
	if err := p.checkRun(&input, first, end); err != nil {
		return err
	}
	if err := s.checkArrays(len(p.rows)); err != nil {
		return err
	}
	if indices.DType != dtype.Int32 || !hasContiguousRows(&values) || !hasContiguousRows(&indices) {
		return fault.New(fault.Parameter, "the outputs must have contiguous rows, and the indices must be DT_INT32")
	}
	walker := array.TakeWalker()
	defer walker.Release()
	for tile := first; tile < end; tile++ {
		origin, valid := p.rowTile(tile)
		if err := p.walk(walker, nil, window(input, origin, valid), window(values, origin, valid), window(indices, origin, valid)); err != nil {
			return err
		}
	}
	return nil
}

// Trace executes the graph on one row tile, and writes every node's outputs, in order, to
// contiguous arrays of their types and shapes. It leaves alone what lies outside the valid shape.
func (p *Plan) Trace(input Array, rowTile int, outputs []Array) error {
	if err := p.checkRun(&input, rowTile, rowTile+1); err != nil {
		return err
	}
	var wanted []Output
	for number := range p.NodeCount() {
		wanted = append(wanted, p.Node(number).Outputs...)
	}
	if !slices.EqualFunc(outputs, wanted, func(a Array, o Output) bool {
		return a.DType == o.DType && slices.Equal(a.Shape, o.Shape) && array.Aligned(&a) &&
			slices.Equal(a.Strides, Contiguous(nil, o.DType, o.Shape...).Strides)
	}) {
		return fault.New(fault.Parameter, "a trace needs one contiguous array for each output of each node")
	}
	walker := array.TakeWalker()
	defer walker.Release()
	origin, valid := p.rowTile(rowTile)
	values, indices := window(outputs[len(outputs)-2], nil, valid), window(outputs[len(outputs)-1], nil, valid)
	return p.walk(walker, outputs, window(input, origin, valid), values, indices)
}

func (p *Plan) checkRun(input *Array, first, end int) error {
	r := &p.request
	switch {
	case first < 0 || first > end || end > p.RowTiles():
		return fault.New(fault.Parameter, "row_tile=%d is out of range; use 0 to %d", first, p.RowTiles()-1)
	case input.DType != r.DType || !slices.Equal(input.Shape, r.Valid) || len(input.Strides) != len(r.Valid) ||
		!array.Aligned(input) || !hasContiguousRows(input):
		return fault.New(fault.Parameter,
			"the plan needs %v data of the shape %s, aligned and with contiguous rows", r.DType, shapeText(r.Valid))
	}
	return nil
}

func hasContiguousRows(a *Array) bool {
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
func window(a Array, origin, extents []int) *Array {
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
	trace []Array // every node's outputs, or nil
}

func (p *Plan) walk(walker *array.Walker, trace []Array, input, values, indices *Array) error {
	walker.Reset(len(p.rows), input, values, indices)
	_, err := walker.Walk(tileRun{p, trace}, array.Cost{Cycles: 20 * float64(walker.Length)}, array.Instalment{})
	return err
}

// Visit implements array.Visitor.
func (t tileRun) Visit(span array.Span, task array.Task) {
	for row, mark := 0, task.Scratch.Mark(); row < span.Count; row++ {
		at := func(plane int) unsafe.Pointer { return span.Planes[plane].From(row, 0).Data }
		t.execute(task.Scratch, at(0), at(1), at(2), t.tracePlaces(at(2)))
		task.Scratch.Release(mark)
	}
}

// tracePlaces returns where each output of a trace has the row whose indices lie at the given place.
func (t tileRun) tracePlaces(indices unsafe.Pointer) func(output int) unsafe.Pointer {
	if t.trace == nil {
		return nil
	}
	rowBytes := func(a *Array) int { return a.Shape[len(t.rows)] * a.DType.Size() }
	last := &t.trace[len(t.trace)-1]
	rowInTile := int(uintptr(indices)-uintptr(last.Data)) / rowBytes(last)
	return func(output int) unsafe.Pointer {
		return unsafe.Add(t.trace[output].Data, rowInTile*rowBytes(&t.trace[output]))
	}
}

// execute runs the graph on one row. If place is not nil, it says where to dump a node's records.
func (p *Plan) execute(scratch *tileop.Scratch, input, values, indices unsafe.Pointer, place func(int) unsafe.Pointer) {
	r := &p.request
	order := tileop.NewOrder(r.DType, r.Largest, true)
	switch size := r.DType.Size(); {
	case r.Algo == MergeSort:
		p.mergeSort(scratch, literalRow[uint32](p, input, values, indices), &order, place)
	case size == 1:
		radixSelect[int32](scratch, literalRow[uint8](p, input, values, indices), &order)
	case size == 2:
		radixSelect[int32](scratch, literalRow[uint16](p, input, values, indices), &order)
	case size == 4:
		radixSelect[int32](scratch, literalRow[uint32](p, input, values, indices), &order)
	default:
		radixSelect[int64](scratch, literalRow[uint64](p, input, values, indices), &order)
	}
}

// denseRow is a row and its results.
type denseRow[E tileop.Bits] struct {
	input, values []E
	indices       []int32
}

func literalRow[E tileop.Bits](p *Plan, input, values, indices unsafe.Pointer) denseRow[E] {
	return denseRow[E]{
		unsafe.Slice((*E)(input), p.request.Valid[len(p.rows)]),
		unsafe.Slice((*E)(values), p.request.K), unsafe.Slice((*int32)(indices), p.request.K),
	}
}

func radixSelect[K tileop.Key, E tileop.Bits](scratch *tileop.Scratch, r denseRow[E], order *tileop.Order) {
	records, mask := tileop.RadixSelect(scratch, tileop.Keys[K](scratch, r.input, order), len(r.values))
	tileop.Extract(r.values, r.indices, r.input, records, mask)
}

// mergeSort keeps each node's list at the start of the node's columns, in one row of records.
func (p *Plan) mergeSort(scratch *tileop.Scratch, r denseRow[uint32], order *tileop.Order, place func(int) unsafe.Pointer) {
	keys, layout, k := tileop.Keys[int32](scratch, r.input, order), tileop.FloatLayout(), len(r.values)
	records := arena.Make[tileop.Record](scratch, tileop.Padded(len(keys)))
	columns := func(s step) []tileop.Record {
		return records[min(s.first, len(records)):min(tileop.Padded(s.end), len(records))]
	}
	best := func(s step) []tileop.Record { return columns(s)[:min(len(columns(s)), tileop.Padded(k))] }

	for number := range p.NodeCount() {
		s := p.step(number)
		first, end := min(s.first, len(keys)), min(s.end, len(keys))
		count := min(k, end-first)
		switch {
		case s.op == OpBitSort:
			tileop.BitSort(columns(s), keys[first:end], layout, first)
			count = end - first
		case s.op == OpTiledMrgSort && len(s.inputs) == 1:
			tileop.MergeRuns(scratch, columns(s), tileop.RunLength, tileop.Padded(k))
		case s.op == OpTiledMrgSort:
			queues := make([][]tileop.Record, len(s.inputs))
			for i, input := range s.inputs {
				queues[i] = best(p.step(input))
			}
			tileop.TiledMrgSort(scratch, best(s), queues...)
		case s.maskMode == 0:
			tileop.ExtractValues(r.values, r.input, records, layout.TagMask())
		default:
			tileop.ExtractIndices(r.indices, records, layout.TagMask())
		}
		if place != nil && s.op != OpExtract {
			pairs := unsafe.Slice((*[2]uint32)(place(number)), count)
			for i, record := range columns(s)[:count] {
				position := record.Tag(layout.TagMask())
				pairs[i] = [2]uint32{r.input[position], uint32(position)}
			}
		}
	}
}
