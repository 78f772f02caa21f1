package device

import (
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/pkg/tileop"
)

// rowPlaces is where the operands of one row lie.
type rowPlaces struct {
	input           array.Plane
	values, indices unsafe.Pointer
	dump            func(node int) unsafe.Pointer // if not nil, where a node's records go
}

// literalRow is a row's valid elements, and the slots of the outputs that those fill.
type literalRow[E tileop.Bits] struct {
	input, values []E
	indices       []int32
	worst         E
}

// execute runs the graph on one row.
func (p *Plan) execute(task *array.Task, at rowPlaces) {
	r, scratch := &p.request, task.Scratch
	order := tileop.NewOrder(r.DType, r.Largest, true)
	switch size := r.DType.Size(); {
	case r.Algo == MergeSort:
		p.mergeSort(task, beginRow[uint32](p, scratch, at), &order, at.dump)
	case size == 1:
		radixSelect[int32](task, beginRow[uint8](p, scratch, at), &order)
	case size == 2:
		radixSelect[int32](task, beginRow[uint16](p, scratch, at), &order)
	case size == 4:
		radixSelect[int32](task, beginRow[uint32](p, scratch, at), &order)
	default:
		radixSelect[int64](task, beginRow[uint64](p, scratch, at), &order)
	}
}

// beginRow makes the input contiguous, and fills the slots past its valid length.
func beginRow[E tileop.Bits](p *Plan, scratch *tileop.Scratch, at rowPlaces) (row literalRow[E]) {
	length, k := p.request.Valid[len(p.rows)], p.request.K
	if array.Dense[E](at.input, length) {
		row.input = array.RowOf[E](at.input, 0, length)
	} else {
		row.input = arena.Make[E](scratch, length)
		array.Copy[E](array.PlaneOf(row.input, 0), at.input, 1, length)
	}
	least, greatest := p.request.DType.Extremes()
	if row.worst = E(greatest); p.request.Largest {
		row.worst = E(least)
	}
	values, indices := unsafe.Slice((*E)(at.values), k), unsafe.Slice((*int32)(at.indices), k)
	for slot := length; slot < k; slot++ {
		values[slot], indices[slot] = row.worst, -1
	}
	row.values, row.indices = values[:min(k, length)], indices[:min(k, length)]
	return row
}

func radixSelect[K tileop.Key, E tileop.Bits](task *array.Task, r literalRow[E], order *tileop.Order) {
	if len(r.input) == 0 {
		return
	}
	poll := tileop.Poll(task.Poll)
	records, mask := tileop.RadixSelect(poll, task.Scratch, tileop.Keys[K](task.Scratch, r.input, order), len(r.values))
	for first, end := range poll.Parts(len(records)) {
		tileop.ExtractValues(r.values[first:end], r.input, records[first:], mask)
		tileop.ExtractIndices(r.indices[first:end], records[first:], mask)
	}
}

// mergeSort keeps each node's list at the start of the node's columns, in one row of records.
func (p *Plan) mergeSort(task *array.Task, r literalRow[uint32], order *tileop.Order, dump func(int) unsafe.Pointer) {
	scratch, poll, layout, k := task.Scratch, tileop.Poll(task.Poll), tileop.FloatLayout(), p.request.K
	records := arena.Make[tileop.Record](scratch, tileop.Padded(len(r.input)))
	columns := func(s step) []tileop.Record {
		return records[min(s.first, len(records)):min(tileop.Padded(s.end), len(records))]
	}
	best := func(s step) []tileop.Record { return columns(s)[:min(len(columns(s)), tileop.Padded(k))] }

	for number, nodes, mark := 0, p.NodeCount(), scratch.Mark(); number < nodes; number++ {
		task.Poll()
		s := p.step(number)
		valid := r.input[min(s.first, len(r.input)):min(s.end, len(r.input))]
		switch {
		case len(valid) == 0:
		case s.op == OpBitSort:
			for first, end := range poll.Parts(len(valid)) {
				tileop.BitSort(columns(s)[first:tileop.Padded(end)], tileop.Keys[int32](scratch, valid[first:end], order), layout, s.first+first)
				scratch.Release(mark)
			}
		case s.op == OpTiledMrgSort && len(s.inputs) == 1:
			tileop.MergeRuns(poll, scratch, columns(s), tileop.RunLength, tileop.Padded(k))
		case s.op == OpTiledMrgSort:
			queues := make([][]tileop.Record, len(s.inputs))
			for i, input := range s.inputs {
				queues[i] = best(p.step(input))
			}
			tileop.TiledMrgSort(poll, scratch, best(s), queues...)
		case s.maskMode == 0:
			for first, end := range poll.Parts(len(r.values)) {
				tileop.ExtractValues(r.values[first:end], r.input, records[first:], layout.TagMask())
			}
		default:
			for first, end := range poll.Parts(len(r.indices)) {
				tileop.ExtractIndices(r.indices[first:end], records[first:], layout.TagMask())
			}
		}
		scratch.Release(mark)
		if dump != nil && s.op != OpExtract {
			dumpList(unsafe.Slice((*[2]uint32)(dump(number)), s.listLength(k)), columns(s)[:len(valid)], r)
		}
	}
}

// dumpList writes records as pairs of a value and an index.
func dumpList(pairs [][2]uint32, records []tileop.Record, r literalRow[uint32]) {
	mask := tileop.FloatLayout().TagMask()
	for i := range pairs {
		pairs[i] = [2]uint32{r.worst, math.MaxUint32}
		if i < len(records) {
			position := records[i].Tag(mask)
			pairs[i] = [2]uint32{r.input[position], uint32(position)}
		}
	}
}
