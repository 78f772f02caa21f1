package fused

import (
	"math"
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

const (
	// sumLength is the weights that are summed in their own precision, and that a draw walks one
	// by one. The sums of such blocks are added as float64.
	sumLength = 1024
	// leastNormal is the least float64 that no mode of the FPU takes for 0.
	leastNormal = 0x1p-1022
)

// distribution is the probabilities of one row's tokens. A token's weight is its probability
// over that of the best one.
type distribution[K simd.Key, F simd.Float] struct {
	logits      []F
	top         F
	temperature float64 // leastNormal or more

	weights []F
	blocks  []block
	mass    float64 // of the kept tokens

	order  tileop.Order
	keys   []K
	cut    K // of top-p, if hasCut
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

// weigh finds the kept tokens. Both rules keep some number of the best, so only the stricter counts.
func (d *distribution[K, F]) weigh(task *array.Task, topP, minP float64) {
	if d.hasCut = topP < 1; d.hasCut {
		defer task.Scratch.Release(task.Scratch.Mark())
		d.exponentiate(task, 0)
		tokens := simd.Tagged[K]{Keys: d.keys[:len(d.weights)], Tags: cast[int32](narrowed(task.Scratch, d.weights))}
		if n := findNucleus(task, band[K]{tokens, d.mass, topP * d.mass}, d.blocks); n.lightest >= minP {
			d.keep(&n)
			return
		}
		d.hasCut = false
	}
	d.exponentiate(task, minP)
}

// exponentiate writes the weights, with 0 for those below least, and the keys for a cut.
func (d *distribution[K, F]) exponentiate(task *array.Task, least float64) {
	// A scale of 0 or infinity would make NaN of a masked token or of the best one.
	scale, leastPower := F(max(1/d.temperature, leastNormal)), simd.LeastExponent[F]()
	if simd.Size[F]() == 4 {
		scale = min(max(scale, 0x1p-126), math.MaxFloat32)
	}
	if least > 0 {
		leastPower = max(leastPower, F(math.Log(least)))
	}
	d.mass = 0
	for i := range d.blocks {
		start, end := d.bounds(i)
		d.blocks[i].mass = simd.Exp(d.weights[start:end], d.logits[start:end], d.top, scale, leastPower)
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
	for i, left := 0, uniform*d.mass; i < len(d.blocks) && left >= 0; i++ {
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
	for d.weights[end-1] == 0 {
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

func (d *distribution[K, F]) logProb(token int) float64 {
	return (float64(d.logits[token])-float64(d.top))/d.temperature - math.Log(d.mass)
}
