package search

import (
	"context"
	"math"
	"math/bits"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// vectors is the items or the queries, as their owner holds them.
type vectors struct {
	array.Plane
	element       dtype.Type
	count, length int
	bias          []float64
	name          string
	numberedFrom  int // the row that messages call 0
}

func vectorsOf(a *array.Array, name string) vectors {
	return vectors{Plane: array.Plane{Data: a.Data, Row: a.Strides[0], Step: a.Strides[1]}, element: a.DType, count: a.Shape[0], length: a.Shape[1], name: name}
}

// widthOf returns the elements of a staged row, which ends in zeros.
func widthOf(length int) int { return simd.RoundUp(max(length, simd.PartialSums), 4) }

func (v *vectors) dense() bool { return v.Step == v.element.Size() }

// consecutive reports whether ascending ids have no gap.
func consecutive(ids []int) bool { return ids[len(ids)-1]-ids[0] == len(ids)-1 }

// gather copies rows, whose ids ascend, to places pitch elements apart.
func gather[T any](dst []T, pitch int, v *vectors, ids []int) {
	to := array.PlaneOf(dst, pitch)
	if consecutive(ids) {
		array.Copy[T](to, v.From(ids[0], 0), len(ids), v.length)
		return
	}
	for i, id := range ids {
		array.Copy[T](to.From(i, 0), v.From(id, 0), 1, v.length)
	}
}

// reader brings some vectors at a time into the form that kernels take: rows of float64 if they
// are that, and else of float32, which holds the other types exactly. It belongs to one thread.
type reader struct {
	*vectors
	scratch        *arena.Arena
	width          int
	staged         []float64 // room for the most rows of either type
	offsets, later []int
	inTurn         []int // both of those for the most rows, if they are consecutive from 0
	zeros          []float64
}

func newReader(scratch *arena.Arena, v *vectors, most int) *reader {
	r := &reader{vectors: v, scratch: scratch, width: widthOf(v.length)}
	r.staged = arena.Make[float64](scratch, most*r.width)
	r.offsets, r.later = arena.Make[int](scratch, most+simd.ExactItems), arena.Make[int](scratch, most+simd.ExactItems)
	r.zeros = arena.Make[float64](scratch, simd.RoundUp(r.width, simd.PartialSums))
	clear(r.zeros)
	r.inTurn = arena.Make[int](scratch, 2*(most&^3))
	for i := range most &^ 3 {
		r.inTurn[i], r.inTurn[most&^3+i] = i*v.Row, (most+i%4*most/4+i/4)*v.Row
	}
	return r
}

func (r *reader) doubles() bool { return r.element == dtype.Double }

// inPlace reports whether kernels can read the rows where they lie.
func (r *reader) inPlace() bool {
	return (r.doubles() || r.element == dtype.FP32) && r.dense() && r.length >= simd.PartialSums
}

// rows lists the first count of some vectors. It prefetches as many of those after them, in four
// streams if it can, for the reason that simd.Streams gives.
func (r *reader) rows(ids []int, count int) simd.Rows {
	room, last := simd.RoundUp(count, simd.ExactItems), len(ids)-1
	rows := simd.Rows{Base: r.Data, Offsets: r.offsets[:room], Later: r.later[:room], Length: max(r.length, simd.PartialSums), Doubles: r.doubles()}
	if !r.inPlace() {
		staged := r.stage(ids[:count])
		for i := range rows.Offsets {
			rows.Offsets[i] = min(i, count-1) * staged.Row
		}
		rows.Base, rows.Later = staged.Data, rows.Offsets
		return rows
	}
	pitch, quarter := r.Row, room/4
	if count == len(r.inTurn)/2 && count < len(ids) && consecutive(ids) {
		rows.Base, rows.Offsets, rows.Later = r.From(ids[0], 0).Data, r.inTurn[:count], r.inTurn[count:]
		return rows
	}
	for i := 0; i < room; i += 4 {
		own, later, next := (*[4]int)(rows.Offsets[i:]), (*[4]int)(rows.Later[i:]), count+i/4
		*own = [4]int{ids[i] * pitch, ids[min(i+1, last)] * pitch, ids[min(i+2, last)] * pitch, ids[min(i+3, last)] * pitch}
		*later = [4]int{ids[min(next, last)] * pitch, ids[min(next+quarter, last)] * pitch, ids[min(next+2*quarter, last)] * pitch, ids[min(next+3*quarter, last)] * pitch}
	}
	return rows
}

// streams returns what to prefetch while the panel that starts with a vector is read. The panels
// of one window share the next window out.
func (v *vectors) streams(id int) simd.Streams {
	bytes := simd.PanelItems * max(1, v.Row)
	window := simd.PanelItems << bits.Len(uint(windowBytes/2/bytes))
	within := id & (window - 1)
	return simd.Streams{First: uintptr(v.Data) + uintptr((id-within+window+within/4)*v.Row), Gap: uintptr(window / 4 * v.Row)}
}

// stage copies vectors into rows of the reader's width.
func (r *reader) stage(ids []int) array.Plane {
	if r.doubles() {
		return stageWith(r, r.staged, ids, func(dst []float64) { gather(dst, r.width, r.vectors, ids) })
	}
	return stageWith(r, singlesIn(r.staged), ids, func(dst []float32) {
		switch r.element.Size() {
		case 4:
			gather(dst, r.width, r.vectors, ids)
		case 2:
			widen(r, dst, ids, simd.Widen, r.element == dtype.FP16)
		default:
			widen(r, dst, ids, simd.WidenBytes, r.element == dtype.Int8)
		}
	})
}

func stageWith[F simd.Float](r *reader, room []F, ids []int, fill func(dst []F)) array.Plane {
	dst := room[:len(ids)*r.width]
	if r.width > r.length {
		clear(dst)
	}
	if r.length > 0 {
		fill(dst)
	}
	return array.PlaneOf(dst, r.width)
}

func widen[T any](r *reader, dst []float32, ids []int, convert func([]float32, []T, bool), kind bool) {
	switch {
	case r.dense() && r.Row == r.width*r.Step && r.width == r.length && consecutive(ids):
		convert(dst, array.RowOf[T](r.Plane, ids[0], len(dst)), kind)
	case r.dense() && r.length%simd.Group == 0:
		for i, id := range ids {
			convert(dst[i*r.width:][:r.length], array.RowOf[T](r.Plane, id, r.length), kind)
		}
	default:
		defer r.scratch.Release(r.scratch.Mark())
		packed := arena.Make[T](r.scratch, len(dst))
		clear(packed)
		gather(packed, r.width, r.vectors, ids)
		convert(dst, packed, kind)
	}
}

func singlesIn(room []float64) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(room))), 2*len(room))
}

// read writes one vector, and zeros after it.
func (r *reader) read(dst []float64, id int) {
	source := r.From(id, 0)
	if !r.inPlace() {
		source = r.stage([]int{id})
	}
	if clear(dst[r.length:]); r.doubles() {
		copy(dst, array.RowOf[float64](source, 0, r.length))
		return
	}
	for i, x := range array.RowOf[float32](source, 0, r.length) {
		dst[i] = float64(x)
	}
}

// squares writes the squared lengths of the first count rows. dst has room for ExactItems more.
func (r *reader) squares(dst []float64, rows *simd.Rows, count int) []float64 {
	simd.Exact(dst, r.zeros, 1, rows, simd.RoundUp(count, simd.ExactItems), true)
	return dst[:count]
}

// The sizes of a float64 vector's largest element between which no sum overflows or vanishes.
const leastLargest, mostLargest = 1e-150, 1e150

// flawed returns the first of some vectors, with these squared lengths, that is refused, or -1.
func (v *vectors) flawed(ids []int, squares []float64) int {
	least := float64(v.length) * 2 * leastLargest * leastLargest
	for i, square := range squares {
		plain := square < mostLargest*mostLargest/2 && (square > least || v.element != dtype.Double)
		if !plain && v.flaw(ids[i]) != nil || v.bias != nil && !finite(v.bias[ids[i]]) {
			return ids[i]
		}
	}
	return -1
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// flaw says what is wrong with a vector or its bias, if anything is.
func (v *vectors) flaw(id int) error {
	row, largest := id-v.numberedFrom, 0.0
	if v.bias != nil && !finite(v.bias[id]) {
		return fault.New(fault.Parameter, "row %d of the bias is %v; give a finite number, and keep the item out of searches with allowed", row, v.bias[id])
	}
	for column := range v.length {
		if v.element == dtype.Double {
			largest = max(largest, math.Abs(*array.At[float64](v.Plane, id, column)))
		}
		if v.nonFinite(id, column) {
			return fault.New(fault.Parameter, "row %d of the %s has a NaN or an infinity in column %d; replace it, or drop the row", row, v.name, column)
		}
	}
	if largest > mostLargest || largest < leastLargest && largest != 0 {
		return fault.New(fault.Parameter, "the largest element in row %d of the %s has the size %v; scale the vectors so that it is from %v to %v",
			row, v.name, largest, leastLargest, mostLargest)
	}
	return nil
}

func (v *vectors) nonFinite(id, column int) bool {
	infinity := v.element.Infinity()
	switch v.element.Size() {
	case 2:
		return uint64(*array.At[uint16](v.Plane, id, column))&infinity == infinity
	case 4:
		return uint64(*array.At[uint32](v.Plane, id, column))&infinity == infinity
	case 8:
		return *array.At[uint64](v.Plane, id, column)&infinity == infinity
	}
	return false
}

// checkedAtOnce is the vectors that a check reads at a time.
const checkedAtOnce = 32

// firstFlawed returns the first refused vector at some places of a catalogue, or -1.
func (v *vectors) firstFlawed(task array.Task, c *catalogue, first, end int) int {
	defer task.Scratch.Release(task.Scratch.Mark())
	r, room, squares := newReader(task.Scratch, v, checkedAtOnce), [2 * checkedAtOnce]int{}, [checkedAtOnce]float64{}
	for ; first < end; first += checkedAtOnce {
		task.Poll()
		ids, count := c.ids(room[:], first), min(checkedAtOnce, end-first)
		rows := r.rows(ids, count)
		if id := v.flawed(ids, r.squares(squares[:], &rows, count)); id >= 0 {
			return id
		}
	}
	return -1
}

// refuse ends the call over the first flawed vector, whichever thread met one. It returns only if
// another thread has mended them all meanwhile.
func (v *vectors) refuse(task array.Task, c *catalogue) {
	if id := v.firstFlawed(task, c, 0, c.count); id >= 0 {
		if err := v.flaw(id); err != nil {
			panic(err)
		}
	}
}

// checkAll refuses any flawed vector from a place of a catalogue on.
func (v *vectors) checkAll(ctx context.Context, c *catalogue, first int) {
	const perPart = 8 * checkedAtOnce
	cycles := float64(min(perPart, c.count-first) * (v.length + 16))
	eachPart(ctx, array.CeilDiv(c.count-first, perPart), cycles, func(part int, task array.Task) {
		if from := first + part*perPart; v.firstFlawed(task, c, from, min(from+perPart, c.count)) >= 0 {
			v.refuse(task, c)
		}
	})
}
