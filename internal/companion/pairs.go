package companion

import (
	"context"
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// sortChunk is the values that Sort32 takes at a time: their keys and records stay in the L1 cache.
const sortChunk = 1024

var (
	descending = tileop.NewOrder(dtype.FP32, true, true)
	tagMask    = tileop.FloatLayout().TagMask()
)

// eachRow is a visitor that takes one row of an input and an output at a time.
type eachRow func(number int, input, output array.Plane, task array.Task)

// Visit implements array.Visitor.
func (visit eachRow) Visit(span array.Span, task array.Task) {
	for row, mark := 0, task.Scratch.Mark(); row < span.Count; row++ {
		visit(span.Ordinal(row), span.Planes[0].From(row, 0), span.Planes[1].From(row, 0), task)
		task.Scratch.Release(mark)
	}
}

// Sort32 turns the last axis into pairs of a value and a uint32 index, sorted in runs of 32.
type Sort32 struct {
	Input      array.Array
	FirstIndex int

	// Output is FP32, and shaped as Input with the last axis doubled.
	Output array.Array
}

// Check applies the rules.
func (s *Sort32) Check() error {
	length, err := lastAxis("sort32", &s.Input)
	if most := math.MaxUint32 - max(length-1, 0); err == nil && (s.FirstIndex < 0 || s.FirstIndex > most) {
		return fault.New(fault.Parameter,
			"index=%d does not keep the indices of %d values within uint32; use 0 to %d", s.FirstIndex, length, most)
	}
	return err
}

// RunContext writes the output.
func (s *Sort32) RunContext(ctx context.Context) error {
	if err := s.Check(); err != nil || s.Input.Size() == 0 {
		return err
	}
	last := len(s.Input.Shape) - 1
	return array.Walk(ctx, eachRow(s.sortRow), array.Cost{Cycles: 10 * float64(s.Input.Shape[last])}, last, &s.Input, &s.Output)
}

func (s *Sort32) sortRow(_ int, input, output array.Plane, task array.Task) {
	scratch, length := task.Scratch, s.Input.Shape[len(s.Input.Shape)-1]
	for first, mark := 0, scratch.Mark(); first < length; first += sortChunk {
		task.Poll()
		values := collect(scratch, input, first, 1, min(sortChunk, length-first))
		records := arena.Make[tileop.Record](scratch, tileop.Padded(len(values)))
		tileop.BitSort(records, tileop.Keys[int32](scratch, values, &descending), tileop.FloatLayout(), 0)
		for i, record := range records[:len(values)] {
			from := record.Tag(tagMask)
			putPair(output, first+i, values[from], uint32(s.FirstIndex+first+from))
		}
		scratch.Release(mark)
	}
}

// MrgSort merges the sorted runs of MergeSize pairs on the last axis. The last run may be short.
type MrgSort struct {
	Input     array.Array
	MergeSize int

	// Output is FP32, and shaped as Input. An unsorted run leaves it partly written.
	Output array.Array
}

// Check applies the rules, all but the order of the runs.
func (m *MrgSort) Check() error {
	switch length, err := lastAxis("mrgsort", &m.Input); {
	case err != nil:
		return err
	case length%2 != 0:
		return fault.New(fault.Parameter,
			"the last axis has the odd valid length %d; pass whole (value, index) pairs, as sort32 returns them", length)
	case m.MergeSize < 1:
		return fault.New(fault.Parameter,
			"mergesize=%d is out of range; use the number of pairs in a sorted run, 32 after sort32", m.MergeSize)
	}
	return nil
}

// RunContext writes the output.
func (m *MrgSort) RunContext(ctx context.Context) error {
	if err := m.Check(); err != nil || m.Input.Size() == 0 {
		return err
	}
	last := len(m.Input.Shape) - 1
	return array.Walk(ctx, eachRow(m.mergeRow), array.Cost{Cycles: 15 * float64(m.Input.Shape[last])}, last, &m.Input, &m.Output)
}

func (m *MrgSort) mergeRow(row int, input, output array.Plane, task array.Task) {
	scratch, pairs := task.Scratch, m.Input.Shape[len(m.Input.Shape)-1]/2
	records := arena.Make[tileop.Record](scratch, tileop.Padded(pairs))
	poll, mark := tileop.Poll(task.Poll), scratch.Mark()
	for first, end := range poll.Parts(pairs) {
		keys := tileop.Keys[int32](scratch, collect(scratch, input, 2*first, 2, end-first), &descending)
		simd.Pack(records[first:tileop.Padded(end)], keys, tileop.FloatLayout(), first)
		m.requireSortedRuns(row, records[:end], first)
		scratch.Release(mark)
	}
	tileop.MergeRuns(poll, scratch, records, m.MergeSize, pairs)
	for first, end := range poll.Parts(pairs) {
		for i, record := range records[first:end] {
			from := 2 * record.Tag(tagMask)
			putPair(output, first+i, *array.At[uint32](input, 0, from), *array.At[uint32](input, 0, from+1))
		}
	}
}

// requireSortedRuns compares each record that was not checked yet with the one before it in its run.
func (m *MrgSort) requireSortedRuns(row int, records []tileop.Record, checked int) {
	for first := checked - checked%m.MergeSize; first < len(records); first += m.MergeSize {
		for i, end := max(first+1, checked), first+min(m.MergeSize, len(records)-first); i < end; i++ {
			if records[i] > records[i-1] {
				panic(fault.New(fault.Parameter,
					"row %d is not sorted in runs of mergesize=%d: its pair %d beats the one before; pass sort32's result, with mergesize=32",
					row, m.MergeSize, i))
			}
		}
	}
}

// lastAxis checks an input of sort32 or mrgsort, and returns the length of its last axis.
func lastAxis(call string, input *array.Array) (int, error) {
	if input.DType != dtype.FP32 {
		return 0, fault.New(fault.DType, "%s takes only DT_FP32, not %v; %v", call, input.DType, fault.ToFP32)
	}
	axis, err := axisOf(call, input.Shape, -1)
	if err != nil {
		return 0, err
	}
	if input.Shape[axis] > math.MaxInt32 {
		return 0, fault.New(fault.Parameter,
			"%s takes a last axis of at most 2,147,483,647 elements, not %d; split it", call, input.Shape[axis])
	}
	return input.Shape[axis], nil
}

// collect copies count elements, gap apart, from first on.
func collect(scratch *tileop.Scratch, input array.Plane, first, gap, count int) []uint32 {
	values := arena.Make[uint32](scratch, count)
	for i := range values {
		values[i] = *array.At[uint32](input, 0, first+i*gap)
	}
	return values
}

func putPair(output array.Plane, pair int, value, index uint32) {
	*array.At[uint32](output, 0, 2*pair), *array.At[uint32](output, 0, 2*pair+1) = value, index
}
