package topk

import (
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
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
	if indices.DType != dtype.Int32 || !values.hasContiguousRows() || !indices.hasContiguousRows() {
		return fault.New(fault.Parameter, "the outputs must have contiguous rows, and the indices must be DT_INT32")
	}
	return p.eachRow(first, end, func(scratch *tileop.Scratch, at []int, _ int) {
		p.execute(scratch, input.rowAt(at), values.rowAt(at), indices.rowAt(at), nil)
	})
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
		return a.DType == o.DType && slices.Equal(a.Shape, o.Shape) && a.aligned() &&
			slices.Equal(a.Strides, Contiguous(nil, o.DType, o.Shape...).Strides)
	}) {
		return fault.New(fault.Parameter, "a trace needs one contiguous array for each output of each node")
	}
	return p.eachRow(rowTile, rowTile+1, func(scratch *tileop.Scratch, at []int, rowInTile int) {
		place := func(output int) unsafe.Pointer {
			a := &outputs[output]
			return unsafe.Add(a.Data, rowInTile*a.Shape[len(p.rows)]*a.DType.Size())
		}
		p.execute(scratch, input.rowAt(at), place(len(outputs)-2), place(len(outputs)-1), place)
	})
}

func (p *Plan) checkRun(input *Array, first, end int) error {
	r := &p.request
	switch {
	case first < 0 || first > end || end > p.RowTiles():
		return fault.New(fault.Parameter, "row_tile=%d is out of range; use 0 to %d", first, p.RowTiles()-1)
	case input.DType != r.DType || !slices.Equal(input.Shape, r.Valid) || len(input.Strides) != len(r.Valid) ||
		!input.aligned() || !input.hasContiguousRows():
		return fault.New(fault.Parameter,
			"the plan needs %v data of the shape %s, aligned and with contiguous rows", r.DType, shapeText(r.Valid))
	}
	return nil
}

func (a *Array) hasContiguousRows() bool {
	last := len(a.Shape) - 1
	return a.Strides[last] == a.DType.Size() || a.Shape[last] == 1 || slices.Contains(a.Shape, 0)
}

func (a *Array) rowAt(at []int) unsafe.Pointer {
	offset := 0
	for axis, i := range at {
		offset += i * a.Strides[axis]
	}
	return unsafe.Add(a.Data, offset)
}

// eachRow visits the valid rows of the row tiles from first to end.
func (p *Plan) eachRow(first, end int, visit func(scratch *tileop.Scratch, at []int, rowInTile int)) error {
	var scratch tileop.Scratch
	defer scratch.Free()
	_, rows := p.request.tileRows(p.tile)
	at := make([]int, len(p.rows))
	return pool.Guard(func() {
		for row := first * rows; row < end*rows; row++ {
			if p.locate(at, row/rows, row%rows) {
				mark := scratch.Mark()
				visit(&scratch, at, row%rows)
				scratch.Release(mark)
			}
		}
	})
}

// locate writes the coordinates of a row of a tile to at, and reports whether that row is valid.
func (p *Plan) locate(at []int, tile, row int) bool {
	for axis, extent := range slices.Backward(p.rows) {
		tiles := ceilDiv(p.request.Shape[axis], extent)
		if at[axis] = tile%tiles*extent + row%extent; at[axis] >= p.request.Valid[axis] {
			return false
		}
		tile, row = tile/tiles, row/extent
	}
	return true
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

func literalRow[E tileop.Bits](p *Plan, input, values, indices unsafe.Pointer) row[E, int32] {
	return row[E, int32]{
		unsafe.Slice((*E)(input), p.request.Valid[len(p.rows)]),
		unsafe.Slice((*E)(values), p.request.K), unsafe.Slice((*int32)(indices), p.request.K),
	}
}

func radixSelect[K tileop.Key, E tileop.Bits](scratch *tileop.Scratch, r row[E, int32], order *tileop.Order) {
	records, mask := tileop.RadixSelect(scratch, tileop.Keys[K](scratch, r.input, order), len(r.values))
	tileop.Extract(r.values, r.indices, r.input, records, mask)
}

// mergeSort keeps each node's list at the start of the node's columns, in one row of records.
func (p *Plan) mergeSort(scratch *tileop.Scratch, r row[uint32, int32], order *tileop.Order, place func(int) unsafe.Pointer) {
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
