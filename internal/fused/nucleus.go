package fused

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
)

// The cut of top-p is found as Prune finds that of top-k, but by mass: a sample brackets it, a pass
// weighs what lies above the bracket, and only the keys inside go on to the next round.

const (
	// probeSize is the keys that a round samples and sorts. No more than that are simply sorted.
	probeSize = 256
	// probeMargin is the places of the sample on either side of the estimate. The estimate's standard
	// deviation is at most sqrt(probeSize)/2 places, whatever the weights.
	probeMargin = 16
	// mostRounds bounds the time on rows that fool every sample: what is left is then sorted.
	mostRounds = 8
)

// band is the tokens among which the cut lies. Their tags are the bits of their float32 weights.
type band[K simd.Key] struct {
	simd.Tagged[K]
	mass float64
	need float64 // the part of mass that the kept tokens must reach
}

// token is a key, with the weight that all tokens of that key have.
type token[K simd.Key] struct {
	key    K
	weight float64
}

// nucleus is what the search finds in one row.
type nucleus[K simd.Key] struct {
	cut simd.Cut[K]

	// If the first bracket held the cut, the keys inside it. The row's blocks then say what lies
	// above it and where their keys end in this list, so that the row need not be read again.
	bracketed simd.Tagged[K]
}

// findNucleus finds the cut that keeps the fewest best keys of a row whose weights reach its need.
func findNucleus[K simd.Key](task *array.Task, b band[K], blocks []block) (n nucleus[K]) {
	scratch := task.Scratch
	for round := 0; len(b.Keys) > probeSize && round < mostRounds; round++ {
		task.Poll()
		low, high := b.bracket(scratch, round)
		mark := scratch.Mark()
		above, ties, inside := b.split(scratch, low, high, blocks)
		blocks = nil
		through := above + float64(float64(ties)*high.weight)
		switch {
		case above >= b.need:
			scratch.Release(mark)
			b = band[K]{b.between(scratch, high.key, simd.Highest[K]()), above, b.need}
		case through >= b.need:
			n.cut = high.cutFor(b.need - above)
			return n
		case inside.mass >= b.need-through:
			b = band[K]{inside.Tagged, inside.mass, b.need - through}
			if round == 0 {
				n.bracketed = inside.Tagged
			}
		default:
			scratch.Release(mark)
			through += inside.mass
			rest := b.between(scratch, simd.Lowest[K](), min(low, high.key-1))
			if len(rest.Keys) == 0 { // rounding has left the need just out of reach
				n.cut = b.cutBySorting(scratch)
				return n
			}
			b = band[K]{rest, b.mass - through, b.need - through}
		}
	}
	n.cut = b.cutBySorting(scratch)
	return n
}

// cutFor keeps the fewest of t's ties that reach need.
func (t token[K]) cutFor(need float64) simd.Cut[K] {
	return simd.Cut[K]{Key: t.key, Ties: int(min(math.Ceil(need/t.weight), 1<<53))}
}

// split weighs the keys above high, counts its ties, and copies the keys strictly between low and
// high. It does all for one stretch after another, so that the band is fetched once, and notes each
// in blocks, unless that is nil.
func (b *band[K]) split(scratch *arena.Arena, low K, high token[K], blocks []block) (above float64, ties int, inside band[K]) {
	room, kept := simd.MakeTagged[K](scratch, len(b.Keys)), 0
	for start := 0; start < len(b.Keys); start += sumLength {
		end := min(start+sumLength, len(b.Keys))
		stretch := simd.Tagged[K]{Keys: b.Keys[start:end], Tags: b.Tags[start:end]}
		mass, tied := 0.0, 0
		if high.key < simd.Highest[K]() {
			mass, tied = simd.MassAbove(stretch.Keys, cast[float32](stretch.Tags), high.key)
		}
		if rest := (simd.Tagged[K]{Keys: room.Keys[kept:], Tags: room.Tags[kept:]}); low+1 < high.key {
			added, _ := simd.Filter(rest, stretch, simd.Cut[K]{Key: low}, high.key-1)
			kept += added
		}
		if above, ties = above+mass, ties+tied; blocks != nil {
			blocks[start/sumLength] = block{mass: mass + float64(float64(tied)*high.weight), end: kept}
		}
	}
	inside.Tagged = room.Front(kept)
	inside.weigh()
	return above, ties, inside
}

func (b *band[K]) weigh() {
	for start := 0; start < len(b.Keys); start += sumLength {
		end := min(start+sumLength, len(b.Keys))
		mass, _ := simd.MassAbove(b.Keys[start:end], cast[float32](b.Tags[start:end]), simd.Lowest[K]())
		b.mass += mass
	}
}

// between returns the tokens whose keys are above floor and not above ceiling.
func (b *band[K]) between(scratch *arena.Arena, floor, ceiling K) simd.Tagged[K] {
	room := simd.MakeTagged[K](scratch, len(b.Keys))
	kept, _ := simd.Filter(room, b.Tagged, simd.Cut[K]{Key: floor}, ceiling)
	return room.Front(kept)
}

func (b *band[K]) token(i int) token[K] {
	return token[K]{b.Keys[i], float64(math.Float32frombits(uint32(b.Tags[i])))}
}

// bracket returns two bounds that probably have the cut between them. It counts from the worst
// up, because a sample tells much of the many light tokens and nothing of the few heavy ones.
func (b *band[K]) bracket(scratch *arena.Arena, round int) (low K, high token[K]) {
	defer scratch.Release(scratch.Mark())
	probe := band[K]{Tagged: simd.MakeTagged[K](scratch, probeSize).Front(probeSize)}
	for i := range probeSize {
		place := engine.NewSampler(probeSize, len(b.Keys), uint32(round)).Place(i)
		probe.Keys[i], probe.Tags[i] = b.Keys[place], b.Tags[place]
	}
	ranking := engine.Rank(scratch, probe.Keys, probeSize)
	ranked := func(rank int) token[K] { return probe.token(ranking.Index(rank)) }

	rank := probeSize - 1
	for dropped := (b.mass - b.need) * probeSize / float64(len(b.Keys)); rank > 0; rank-- {
		if dropped -= ranked(rank).weight; dropped < 0 {
			break
		}
	}
	low, high.key = simd.Lowest[K](), simd.Highest[K]()
	if rank+probeMargin < probeSize {
		low = ranked(rank + probeMargin).key
	}
	if low == ranked(rank).key { // many ties, which one pass settles
		return low, ranked(rank)
	}
	if rank >= probeMargin {
		high = ranked(rank - probeMargin)
	}
	return low, high
}

func (b *band[K]) cutBySorting(scratch *arena.Arena) simd.Cut[K] {
	ranking := engine.Rank(scratch, b.Keys, len(b.Keys))
	cut, need := simd.Cut[K]{}, b.need
	for i := 0; i < len(b.Keys) && need > 0; i++ {
		next := b.token(ranking.Index(i))
		if next.key != cut.Key {
			cut = simd.Cut[K]{Key: next.key}
		}
		cut.Ties, need = cut.Ties+1, need-next.weight
	}
	return cut
}
