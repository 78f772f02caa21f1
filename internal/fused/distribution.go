package fused

import (
	"math"
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

const (
	// sumLength is the weights that are summed in their own precision, and that a draw walks one
	// by one. The sums of such blocks are added as float64.
	sumLength = 1024
)

// distribution is the probabilities of one row's tokens. A token's weight is its probability
// over that of the best one.
type distribution[K simd.Key, F simd.Float] struct {
	logits []F
	top    F
	rule

	weights []F
	blocks  []block
	mass    float64 // of the kept tokens

	order  tileop.Order
	keys   []K
	cut    K // if hasCut
	hasCut bool
}

// block is sumLength neighbouring tokens.
type block struct {
	mass float64 // of those that are kept
	ties int     // how many of those that tie with the cut are kept
	end  int     // see nucleus.bracketed
}

func makeDistribution[K simd.Key, F simd.Float](scratch *arena.Arena, length int) distribution[K, F] {
	return distribution[K, F]{
		order:   tileop.NewOrder(greatest[F](0).Element, true, true),
		weights: arena.Make[F](scratch, length),
		keys:    arena.Make[K](scratch, simd.RoundUp(length, simd.Group)),
		blocks:  arena.Make[block](scratch, array.CeilDiv(length, sumLength)),
	}
}

func (d *distribution[K, F]) bounds(block int) (start, end int) {
	return block * sumLength, min((block+1)*sumLength, len(d.weights))
}

// weigh finds the kept tokens and their mass.
func (d *distribution[K, F]) weigh(task *array.Task) {
	least := simd.LeastExponent[F]()
	if d.hasCut = d.topP < 1 || d.topK < len(d.logits); !d.hasCut {
		if d.minP > 0 {
			least = max(least, F(logarithm(d.minP)))
		}
		d.exponentiate(task, least)
		return
	}
	defer task.Scratch.Release(task.Scratch.Mark())
	d.exponentiate(task, least)
	n := d.findCut(task)
	d.keep(&n)
}

// findCut returns the strictest of the rules' cuts, each of which keeps some number of the best.
// It needs the keys, and for top-p the weights.
func (d *distribution[K, F]) findCut(task *array.Task) nucleus[K] {
	cut, whole := d.cutOfMinP(), d.mass
	if d.topK < len(d.logits) {
		byCount := nucleus[K]{cut: d.cutAfter(task, d.topK)}
		if stricter(byCount.cut, cut) {
			cut = byCount.cut
		}
		if d.topP < 1 {
			d.keep(&byCount)
		}
	}
	if d.topP < 1 {
		tokens := simd.Tagged[K]{Keys: d.keys[:len(d.weights)], Tags: cast[int32](narrowed(task.Scratch, d.weights))}
		// The best token alone weighs 1, unless another thread has written over it.
		if n := findNucleus(task, band[K]{tokens, whole, d.topP * max(d.mass, 1)}, d.blocks); stricter(n.cut, cut) {
			return n
		}
	}
	return nucleus[K]{cut: cut}
}

func stricter[K simd.Key](a, b simd.Cut[K]) bool {
	return a.Key > b.Key || a.Key == b.Key && a.Ties < b.Ties
}

// cutOfMinP never keeps -inf, even where minP is 0.
func (d *distribution[K, F]) cutOfMinP() simd.Cut[K] {
	if d.minP == 0 {
		return simd.Cut[K]{Key: d.keyOf(minusInfinity[F]())}
	}
	least, top := logarithm(d.minP), float64(d.top)
	floor := top + float64(least*d.temperature)
	if !finite(floor) {
		floor = 2 * (float64(top/2) + float64(least/2*d.temperature))
	}
	cut := simd.Cut[K]{Key: d.keyOf(F(floor))}
	if d.power(F(floor)) >= least {
		cut.Ties = simd.AllTies
	}
	return cut
}

// cutAfter returns the cut that keeps the count best tokens.
func (d *distribution[K, F]) cutAfter(task *array.Task, count int) simd.Cut[K] {
	key, ties := engine.KthKey(task.Scratch, d.keys[:len(d.logits)], count)
	return simd.Cut[K]{Key: key, Ties: ties}
}

func (d *distribution[K, F]) keyOf(logit F) K {
	if simd.Size[F]() == 4 {
		return K(simd.KeyOf(&d.order, math.Float32bits(float32(logit))))
	}
	return K(simd.KeyOf(&d.order, math.Float64bits(float64(logit))))
}

// power returns the logarithm of a logit's weight. It overflows only if the true value does.
func (d *distribution[K, F]) power(logit F) float64 {
	x, top := float64(logit), float64(d.top)
	if gap := x - top; finite(gap) {
		return gap / d.temperature
	}
	return float64((float64(x/2) - float64(top/2)) / d.temperature * 2)
}

// isOrdinary reports whether the kernels can divide by the temperature: it and its reciprocal are
// normal float32s, and a gap between logits that overflows or is subnormal decides no weight.
func (d *distribution[K, F]) isOrdinary() bool {
	return d.temperature >= 0x1p-60 && d.temperature <= 0x1p60
}

// exponentiate writes the weights, with 0 for a power below least, and the keys for a cut.
func (d *distribution[K, F]) exponentiate(task *array.Task, least F) {
	d.mass = 0
	for i := range d.blocks {
		start, end := d.bounds(i)
		weights, logits := d.weights[start:end], d.logits[start:end]
		if d.isOrdinary() {
			d.blocks[i].mass = simd.Exp(weights, logits, d.top, F(1/d.temperature), least)
		} else {
			for j, logit := range logits {
				weights[j] = F(d.power(logit))
			}
			d.blocks[i].mass = simd.Exp(weights, weights, 0, 1, least)
		}
		d.mass += d.blocks[i].mass
		if d.hasCut {
			d.encode(start, end)
		}
		if end%array.PollGap == 0 {
			task.Poll()
		}
	}
}

// encode writes some keys. The cut goes by them, since logits that differ may have one weight.
func (d *distribution[K, F]) encode(start, end int) {
	if run := []simd.Run{{From: start, To: start}}; simd.Size[F]() == 4 {
		simd.Encode(d.keys, cast[uint32](d.logits), &d.order, run, end-start)
	} else {
		simd.Encode(d.keys, cast[uint64](d.logits), &d.order, run, end-start)
	}
}

func narrowed[F simd.Float](scratch *arena.Arena, weights []F) []float32 {
	if simd.Size[F]() == 4 {
		return cast[float32](weights)
	}
	narrow := arena.Make[float32](scratch, len(weights))
	for i, weight := range weights {
		narrow[i] = float32(weight)
	}
	return narrow
}

// keep leaves in the masses only the tokens that pass a cut.
func (d *distribution[K, F]) keep(n *nucleus[K]) {
	keys, weights := d.keys, d.weights
	if len(n.bracketed.Keys) > 0 && simd.Size[F]() == 4 { // the search has only float32 weights
		keys, weights = n.bracketed.Keys, cast[F](n.bracketed.Tags)
	} else {
		for i := range d.blocks {
			_, end := d.bounds(i)
			d.blocks[i] = block{end: end}
		}
	}
	d.cut, d.mass = n.cut.Key, 0
	start, tiesLeft, tieWeight := 0, n.cut.Ties, 0.0
	for i := range d.blocks {
		b := &d.blocks[i]
		mass, ties := simd.MassAbove(keys[start:b.end], weights[start:b.end], d.cut)
		if b.ties = min(ties, tiesLeft); b.ties > 0 && tieWeight == 0 {
			tieWeight = float64(weights[start+slices.Index(keys[start:b.end], d.cut)])
		}
		b.mass += mass + float64(float64(b.ties)*tieWeight)
		start, tiesLeft, d.mass = b.end, tiesLeft-b.ties, d.mass+b.mass
	}
}

// draw returns the first kept token at which the sum of the probabilities passes uniform.
// Where rounding leaves the sum short, it is the last one that has a weight.
func (d *distribution[K, F]) draw(uniform float64) int {
	chosen, rest := 0, 0.0
	for i, left := 0, float64(uniform*d.mass); i < len(d.blocks) && left >= 0; i++ {
		if mass := d.blocks[i].mass; mass > 0 {
			chosen, rest, left = i, left, left-mass
		}
	}
	start, end := d.bounds(chosen)
	weights := d.weights[start:end]
	if d.hasCut {
		dropBelow(weights, d.keys[start:end], simd.Cut[K]{Key: d.cut, Ties: d.blocks[chosen].ties})
	}
	for i, weight := range weights {
		if rest -= float64(weight); rest < 0 {
			return start + i
		}
	}
	for end > start+1 && d.weights[end-1] == 0 {
		end--
	}
	return end - 1
}

// dropBelow zeroes the weights of the keys that do not pass a cut.
func dropBelow[K simd.Key, F simd.Float](weights []F, keys []K, cut simd.Cut[K]) {
	bits := cast[K](weights)
	for i, key := range keys {
		kept := bits[i]
		if key <= cut.Key {
			kept = 0
		}
		if key == cut.Key && cut.Ties > 0 {
			kept, cut.Ties = bits[i], cut.Ties-1
		}
		bits[i] = kept
	}
}

// logProb returns the logarithm of a drawn token's probability, and whether it is one. It may not
// be if another thread has written the logits.
func (d *distribution[K, F]) logProb(token int) (logProb F, ok bool) {
	logProb = F(d.power(d.logits[token]) - logarithm(d.mass))
	return logProb, d.weights[token] > 0 && logProb <= 0 && finite(logProb)
}
