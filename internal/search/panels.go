package search

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// frame is the coordinates in which items are quantised: x/unit - centre, or for Cosine
// x/|x| - centre. Any frame gives the same results, and a good one few survivors.
type frame struct {
	unit    *float64  // a power of two
	negated []float64 // the centre's elements; float32 holds them, unless the items are float64
}

const cacheLine = 64

func stridesOf(length int) int { return array.CeilDiv(widthOf(length), 8) }
func panelBytes(length int) int {
	return simd.Size[simd.Header]() + 2*stridesOf(length)*simd.Size[simd.PanelLine]()
}
func frameBytes(length int) int { return cacheLine + stridesOf(length)*cacheLine }

// PreparedBytes returns the room that an index needs beside its items: a frame, and whole panels.
// The items after the last whole panel are quantised by each search, so that adding items never
// writes what a search is reading.
func PreparedBytes(m Metric, count, length int) int {
	if m == Hamming || length > longestScreened {
		return cacheLine
	}
	return cacheLine + frameBytes(length) + count/simd.PanelItems*panelBytes(length)
}

// layOut finds the frame and the first panel in prepared bytes.
func layOut(prepared []byte, length int) (f frame, panels unsafe.Pointer) {
	start := unsafe.Pointer(&prepared[0])
	start = unsafe.Add(start, -uintptr(start)%cacheLine)
	return frame{(*float64)(start), unsafe.Slice((*float64)(unsafe.Add(start, cacheLine)), 8*stridesOf(length))}, unsafe.Add(start, frameBytes(length))
}

// Preparation checks and quantises the items of an index.
type Preparation struct {
	Items
	Checked int // the items that an earlier one has accepted; messages count rows from there
	Done    int // the items that Prepared holds already
}

// RunContext does that, on as many threads as it repays, until its context ends.
func (p *Preparation) RunContext(ctx context.Context) error {
	if err := p.Check(); err != nil || p.Metric == Hamming {
		return err
	}
	items := vectorsOf(&p.Vectors, "items")
	items.bias, items.numberedFrom = p.Bias, p.Checked
	all, panels, done := &catalogue{count: items.count}, items.count/simd.PanelItems, p.Done/simd.PanelItems
	return withScratch(ctx, func(scratch *arena.Arena) {
		if items.length > longestScreened || items.count == 0 {
			items.checkAll(ctx, all, p.Checked)
			return
		}
		f, first := layOut(p.Prepared, items.length)
		if p.Done == 0 {
			f.fit(array.Alone(scratch), &items, all, p.Metric, 1024)
		}
		const perPart = 16
		eachPart(ctx, array.CeilDiv(panels-done, perPart), float64(perPart*simd.PanelItems*(2*items.length+40)), func(part int, task array.Task) {
			q := newQuantiser(task, &items, all, p.Metric, f, true)
			for panel := done + part*perPart; panel < min(panels, done+(part+1)*perPart); panel++ {
				q.fill((*simd.Header)(unsafe.Add(first, panel*panelBytes(items.length))), panel*simd.PanelItems, simd.PanelItems)
			}
		})
		items.checkAll(ctx, all, max(p.Checked, panels*simd.PanelItems))
	})
}

// fit takes the frame from an even sample of the items, less those that are far longer than most.
func (f frame) fit(task array.Task, items *vectors, c *catalogue, m Metric, most int) {
	defer task.Scratch.Release(task.Scratch.Mark())
	count := min(most, c.count)
	r, vector, lengths := newReader(task.Scratch, items, 1), arena.Make[float64](task.Scratch, len(f.negated)), make([]float64, count)
	id := func(i int) int { return c.id((2*i + 1) * c.count / (2 * count)) }
	for i := range lengths {
		rows := r.rows([]int{id(i)}, 1)
		if length := math.Sqrt(r.squares(vector, &rows, 1)[0]); finite(length) {
			lengths[i] = length
		}
	}
	sorted := slices.Sorted(slices.Values(lengths))
	zeros, _ := slices.BinarySearch(sorted, math.SmallestNonzeroFloat64)
	usual := sorted[min(count-1, (zeros+count)/2)]
	_, exponent := math.Frexp(usual)
	if *f.unit = 1; m != Cosine && r.doubles() {
		*f.unit = math.Ldexp(1, max(-500, min(500, exponent)))
	} else if m != Cosine {
		*f.unit = math.Ldexp(1, max(-120, min(120, exponent)))
	}
	clear(f.negated)
	taken := 0.0
	for i, length := range lengths {
		if factor := 1 / *f.unit; length > 0 && (length <= 4*usual || m == Cosine) {
			if m == Cosine {
				factor = 1 / length
			}
			r.read(vector, id(i))
			simd.ScaleAdd(f.negated, vector, -factor, f.negated)
			taken++
		}
	}
	for j, sum := range f.negated {
		if f.negated[j] = sum / max(1, taken); !r.doubles() {
			f.negated[j] = float64(float32(f.negated[j]))
		}
	}
}

// quantiser fills panels, on one thread.
type quantiser struct {
	array.Task
	*reader
	frame
	catalogue *catalogue
	metric    Metric
	check     bool

	centre, scratch, narrowed []float32
	squares                   [simd.PanelItems]float64
	factors                   [simd.PanelItems]float32
	measures                  simd.Measures
	room                      [2 * simd.PanelItems]int
}

func newQuantiser(task array.Task, items *vectors, c *catalogue, m Metric, f frame, check bool) *quantiser {
	q := &quantiser{Task: task, reader: newReader(task.Scratch, items, simd.PanelItems), frame: f, catalogue: c, metric: m, check: check}
	q.centre, q.scratch = arena.Make[float32](q.Scratch, q.width), arena.Make[float32](q.Scratch, simd.Group*q.width)
	factor := float32(1 / *f.unit)
	for j := range q.centre {
		q.centre[j] = float32(f.negated[j])
	}
	if q.doubles() { // simd.Narrow brings those into the frame.
		q.narrowed, factor = arena.Make[float32](q.Scratch, simd.PanelItems*q.width), 1
		clear(q.narrowed)
		clear(q.centre)
	}
	for i := range q.factors {
		q.factors[i] = factor
	}
	return q
}

// fill makes a panel of count items from a place of the catalogue on.
func (q *quantiser) fill(panel *simd.Header, first, count int) {
	ids := q.catalogue.ids(q.room[:count], first)
	var rows simd.Rows
	if q.metric == Cosine || q.doubles() {
		ids = q.catalogue.ids(q.room[:], first) // with those to prefetch
		rows = q.rows(ids, count)
		if squares := q.reader.squares(q.squares[:], &rows, count); q.check && q.flawed(ids, squares) >= 0 {
			q.refuse(q.Task, q.catalogue)
		}
	}
	ids = ids[:count]
	source := q.From(ids[0], 0)
	switch {
	case q.doubles():
		source = q.narrow(&rows, count)
	case !q.inPlace() && q.metric == Cosine:
		source = array.PlaneOf(singlesIn(q.staged), q.width)
	case !q.inPlace() || q.width > q.length || count < simd.PanelItems || !consecutive(ids):
		source = q.stage(ids)
	}
	if q.metric == Cosine && !q.doubles() {
		for i, square := range q.squares[:count] {
			q.factors[i] = float32(inverseRoot(square))
		}
	}
	ahead := simd.Streams{First: uintptr(source.Data)}
	if consecutive(ids) && q.dense() && (rows.Base == nil || !q.inPlace()) { // or measuring them has prefetched
		ahead = q.streams(ids[0])
	}
	simd.Quantise(panel, &q.measures, q.scratch, source.Data, source.Row, &q.factors, q.centre, ahead)
	if wild := q.describe(panel, ids); wild && q.check && rows.Base == nil && slices.ContainsFunc(ids, func(id int) bool { return q.flaw(id) != nil }) {
		q.refuse(q.Task, q.catalogue)
	}
}

// inverseRoot returns the factor that gives a vector the length 1, or leaves it 0.
func inverseRoot(square float64) float64 {
	if square == 0 {
		return 0
	}
	return 1 / math.Sqrt(square)
}

func (q *quantiser) narrow(rows *simd.Rows, count int) array.Plane {
	for i, offset := range rows.Offsets[:count] {
		factor := 1 / *q.unit
		if q.metric == Cosine {
			factor = inverseRoot(q.squares[i])
		}
		row := unsafe.Slice((*float64)(unsafe.Add(rows.Base, offset)), q.length)
		simd.Narrow(q.narrowed[i*q.width:], row, factor, q.negated)
	}
	return array.PlaneOf(q.narrowed, q.width)
}
