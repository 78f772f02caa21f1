package ascendc

import (
	"cmp"
	"math"
	"slices"

	"pypto-go/internal/array"
	"pypto-go/internal/device"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
	"pypto-go/pkg/topk"
)

// TopKMode chooses the limits of a TopK and the layout of its operands.
type TopKMode int

// The modes.
const (
	TopKNormal TopKMode = iota // rows of up to 4096; output rows padded to 32 bytes
	TopKNSmall                 // rows of 32; output rows of exactly K
)

// TopKOrder overrides TopK.Largest unless it is unset.
type TopKOrder int

// The orders.
const (
	OrderUnset TopKOrder = iota
	OrderLargest
	OrderSmallest
)

// TopKInfo is the source's shape: Outter rows of N elements, each padded to Inner,
// the next multiple of 32.
type TopKInfo struct{ Outter, Inner, N int }

// TopKConfig is the device's TopKConfig. The zero value is its default; others need DAV3510.
type TopKConfig struct {
	Algo  device.Algo // pypto.MergeSort or pypto.RadixSelect
	Order TopKOrder

	// Unsorted makes RadixSelect put what beats the k-th value first and what equals it last, each
	// by position. MergeSort sorts all the same.
	Unsorted bool
}

// TopK is a call of the high-level TopK.
type TopK struct {
	Target  arch.Target
	Src     Buffer
	K       int
	Info    TopKInfo
	Largest bool
	Mode    TopKMode
	Config  TopKConfig

	// SrcIndex, if present, holds the Int32 indices to report: one row of Inner for all rows under
	// TopKNormal, and one for each under TopKNSmall. It has no say in ties.
	SrcIndex Buffer

	// Finish, if present, holds a Bool for each row. Where it is true, every index becomes N.
	Finish Buffer
}

// Widths checks the call, and returns the length of a row of values and of a row of indices.
func (t *TopK) Widths() (values, indices int, err error) {
	if err := t.check(); err != nil {
		return 0, 0, err
	}
	if t.Mode == TopKNSmall {
		return t.K, t.K, nil
	}
	return simd.RoundUp(t.K, blockBytes/t.Src.DType.Size()), simd.RoundUp(t.K, blockBytes/dtype.Int32.Size()), nil
}

// Run writes Outter rows of values, of the source's type, and of Int32 indices. Padding is zero.
func (t *TopK) Run(values, indices Buffer) error {
	valueWidth, indexWidth, err := t.Widths()
	if err != nil {
		return err
	}
	rows := t.Info.Outter
	if err := cmp.Or(
		values.checkDestination("values", rows*valueWidth, t.Src.DType, t.Src, t.SrcIndex, t.Finish),
		indices.checkDestination("indices", rows*indexWidth, dtype.Int32, t.Src, t.SrcIndex, t.Finish, values),
	); err != nil {
		return err
	}
	failure := pool.Guard(func() {
		if err = t.checkIndexValues(); err == nil {
			err = t.selectRows(matrix{values, valueWidth}, matrix{indices, indexWidth})
		}
	})
	return cmp.Or(failure, err)
}

func (t *TopK) largest() bool {
	return t.Config.Order == OrderLargest || t.Config.Order == OrderUnset && t.Largest
}

// matrix is a buffer of rows of width elements.
type matrix struct {
	Buffer
	width int
}

// corner describes the first columns of the first rows.
func (m matrix) corner(rows, columns int) array.Array {
	size := m.DType.Size()
	return array.Array{Data: m.data(), DType: m.DType, Shape: []int{rows, columns}, Strides: []int{m.width * size, size}}
}

func (m matrix) clearPadding(row, k int) { clear(m.span(row*m.width+k, m.width-k)) }

func (t *TopK) selectRows(values, indices matrix) error {
	rows := t.Info.Outter
	selection := topk.Selection{
		Input: matrix{t.Src, t.Info.Inner}.corner(rows, t.Info.N), Values: values.corner(rows, t.K), Indices: indices.corner(rows, t.K),
		K: t.K, Axis: 1, Largest: t.largest(), Unsorted: t.Config.Unsorted && t.Config.Algo == device.RadixSelect,
	}
	if err := selection.Run(); err != nil {
		return err
	}
	order, reorder := tileop.NewOrder(t.Src.DType, t.largest(), true), tieMover(t.Src.DType)
	for row := range rows {
		positions := elementsOf[int32](indices.Buffer)[row*indices.width:][:t.K]
		if selection.Unsorted {
			reorder(Buffer{values.DType, values.span(row*values.width, t.K)}, positions, &order)
		}
		t.relabel(row, positions)
		values.clearPadding(row, t.K)
		indices.clearPadding(row, t.K)
	}
	return nil
}

// relabel turns a row's positions into the indices that the device reports.
func (t *TopK) relabel(row int, positions []int32) {
	switch {
	case !t.Finish.absent() && t.Finish.Bytes[row] != 0:
		for i := range positions {
			positions[i] = int32(t.Info.N)
		}
	case !t.SrcIndex.absent():
		labels := elementsOf[int32](t.SrcIndex)
		if t.Mode == TopKNSmall {
			labels = labels[row*t.Info.Inner:]
		}
		for i, position := range positions {
			positions[i] = labels[position]
		}
	}
}

// tieMover returns the moveTiesLast for an element type.
func tieMover(element dtype.Type) func(Buffer, []int32, *tileop.Order) {
	switch element.Size() {
	case 1:
		return (&tieRoom[uint8]{}).moveTiesLast
	case 2:
		return (&tieRoom[uint16]{}).moveTiesLast
	case 4:
		return (&tieRoom[uint32]{}).moveTiesLast
	}
	return (&tieRoom[uint64]{}).moveTiesLast
}

// tieRoom holds a row's ties while the other results close up. A row has at most 4096.
type tieRoom[E tileop.Bits] struct {
	values    []E
	positions []int32
}

// moveTiesLast moves the results that equal the worst one behind the others, keeping their order.
func (room *tieRoom[E]) moveTiesLast(row Buffer, positions []int32, order *tileop.Order) {
	values, worst := elementsOf[E](row), int64(math.MaxInt64)
	for _, value := range values {
		worst = min(worst, simd.KeyOf(order, value))
	}
	tiedValues, tiedPositions := slices.Grow(room.values[:0], len(values)), slices.Grow(room.positions[:0], len(values))
	ahead := 0
	for i, value := range values {
		if simd.KeyOf(order, value) == worst {
			tiedValues, tiedPositions = append(tiedValues, value), append(tiedPositions, positions[i])
		} else {
			values[ahead], positions[ahead] = value, positions[i]
			ahead++
		}
	}
	copy(values[ahead:], tiedValues)
	copy(positions[ahead:], tiedPositions)
	room.values, room.positions = tiedValues, tiedPositions
}
