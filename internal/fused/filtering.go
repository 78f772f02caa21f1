package fused

import (
	"cmp"
	"context"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
)

// Filtering divides logits by their temperature, and puts -inf where Sampling would keep no token.
type Filtering struct {
	Logits array.Array
	Filters
	MinKeep int // of the best finite tokens stay, whatever the filters say

	Filtered unsafe.Pointer // of the logits' shape and type
}

var idleFilterers array.Spares[tiler[Filtering]]

// Check checks all but the values of the logits.
func (f *Filtering) Check() error {
	_, err := checkLogits(&f.Logits)
	minKeep := PerRow[int]{All: f.MinKeep}
	return cmp.Or(err, f.Filters.Check(),
		minKeep.check(fault.Phrase{Go: "MinKeep", Python: "min_keep"}, func(k int) bool { return k >= 1 }, "1 or more"))
}

// RunContext writes the output.
func (f *Filtering) RunContext(ctx context.Context) error {
	if err := f.Check(); err != nil || f.Logits.Size() == 0 {
		return err
	}
	cost := f.cost(&f.Logits, f.MinKeep)
	cost.Cycles += float64(rowLength(&f.Logits) / 2)
	return eachTile(ctx, &idleFilterers, f, &f.Logits, cost)
}

func (f Filtering) do(t tile) (rows int) {
	count := f.shorten(&t, f.MinKeep)
	t.onLogits(f.Logits.DType, func(logits array.Plane) flaw {
		switch f.Logits.DType.Size() {
		case 2:
			return filterTile[int32, float32, uint16](&f, &t, logits, count)
		case 4:
			return filterTile[int32, float32, uint32](&f, &t, logits, count)
		}
		return filterTile[int64, float64, uint64](&f, &t, logits, count)
	})
	return t.rows
}

// filterTile filters rows that each have count candidates.
func filterTile[K simd.Key, F simd.Float, E simd.Bits](f *Filtering, t *tile, logits array.Plane, count int) flaw {
	element := f.Logits.DType
	list, d := shortlistOf[F, E](t, element, logits, count), makeDistribution[K, F](t.Scratch, count)
	masked, _ := element.Extremes()
	room := arena.Make[E](t.Scratch, min(count, len(list.tokens)))
	for i, top := range list.tops {
		row := t.ordinal(i)
		if !finite(top) {
			return flaw{true, row, float64(top)}
		}
		d.logits, d.top, d.rule = list.logits[i*count:][:count], top, f.rule(row, count, f.MinKeep)
		cut, out := d.cutKeeping(&t.Task, f.MinKeep), array.Slot[E](f.Filtered, row, t.span.Length)
		kept := out
		if list.tokens != nil {
			kept = room
		}
		if simd.Size[E]() == 2 { // the weights have served
			d.divide(d.weights, cut, F(greatestFinite(element)))
			narrow(cast[uint16](kept), cast[float32](d.weights), element)
		} else {
			d.divide(cast[F](kept), cut, F(greatestFinite(element)))
		}
		if list.tokens != nil {
			fill(out, E(masked))
			for j, token := range list.tokens[i*count:][:count] {
				out[token] = kept[j]
			}
		}
	}
	return flaw{}
}

// cutKeeping writes the keys, and returns a cut that keeps at least fewest tokens if so many are finite.
func (d *distribution[K, F]) cutKeeping(task *array.Task, fewest int) simd.Cut[K] {
	defer task.Scratch.Release(task.Scratch.Mark())
	if d.hasCut = true; d.topP < 1 {
		d.exponentiate(task, simd.LeastExponent[F]())
	} else {
		d.encode(0, len(d.logits))
	}
	cut := d.findCut(task).cut
	if fewest > 1 && (d.topP < 1 || d.minP > 0) {
		if least := d.cutAfter(task, min(fewest, len(d.logits))); stricter(cut, least) {
			cut = least
		}
	}
	if cut.Key == d.keyOf(minusInfinity[F]()) {
		cut.Ties = 0
	}
	return cut
}

// divide writes the logits that pass a cut over the temperature, and -inf for the others. If a
// quotient exceeds limit, the best logit is subtracted first, and what is still lower is -limit.
func (d *distribution[K, F]) divide(out []F, cut simd.Cut[K], limit F) {
	if d.isOrdinary() {
		if d.divideInBlocks(out, cut, limit) {
			return
		}
	} else if d.writeEach(out, cut, limit, func(logit F) float64 { return float64(logit) / d.temperature }) {
		return
	}
	d.writeEach(out, cut, limit, d.power)
}

// divideInBlocks stops at a block with a quotient that does not fit the limit.
func (d *distribution[K, F]) divideInBlocks(out []F, cut simd.Cut[K], limit F) (fits bool) {
	for i := range d.blocks {
		start, end := d.bounds(i)
		floor := cut.Key
		if cut.Ties == 0 {
			floor++
		}
		onFloor, beyond := simd.Quotients(out[start:end], d.logits[start:end], d.keys[start:end], floor, F(d.temperature), limit)
		if beyond > 0 {
			return false
		}
		if floor != cut.Key {
			continue
		}
		for j := end - 1; onFloor > cut.Ties; j-- {
			if d.keys[j] == floor {
				out[j], onFloor = minusInfinity[F](), onFloor-1
			}
		}
		cut.Ties -= onFloor
	}
	return true
}

// writeEach writes a function of each logit that passes the cut, clamped to the limit.
func (d *distribution[K, F]) writeEach(out []F, cut simd.Cut[K], limit F, of func(logit F) float64) (fits bool) {
	fits = true
	for i, key := range d.keys[:len(out)] {
		if key < cut.Key || key == cut.Key && cut.Ties == 0 {
			out[i] = minusInfinity[F]()
			continue
		}
		if key == cut.Key {
			cut.Ties--
		}
		if out[i] = F(of(d.logits[i])); out[i] > limit || out[i] < -limit {
			out[i], fits = max(min(out[i], limit), -limit), false
		}
	}
	return fits
}
