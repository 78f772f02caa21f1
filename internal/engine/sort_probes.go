package engine

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// Two kinds of keys need no sort: those that are in order, and many ties, such as masks and zeros.

// rankByProbes ranks keys of which a few tell that they are in order, or that one key makes up a good
// part of them. It reports whether they were such keys.
func rankByProbes[K simd.Key](scratch *arena.Arena, keys []K, k int) (Ranking, bool) {
	var probed [probes]K
	Sample(probed[:], keys, 0)
	rises, falls := countSteps(probed[:], 1)
	if rises == 0 && falls > 0 || falls == 0 && rises > 0 {
		mark := scratch.Mark()
		if words := arena.Make[int32](scratch, len(keys)); rises == 0 && listFalling(words, keys) || falls == 0 && listRising(words, keys) {
			return Ranking{words[:k], math.MaxInt32}, true
		}
		scratch.Release(mark)
	}
	for i, key := range probed[:probes-3] {
		equals := 0
		for _, other := range probed[i:] {
			equals += simd.One(other == key)
		}
		if equals > 3 {
			return rankAround(scratch, keys, k, key), true
		}
	}
	return Ranking{}, false
}

// countSteps compares keys that lie a gap apart.
func countSteps[K simd.Key](keys []K, gap int) (rises, falls int) {
	for i := gap; i < len(keys); i += gap {
		rises, falls = rises+simd.One(keys[i] > keys[i-gap]), falls+simd.One(keys[i] < keys[i-gap])
	}
	return rises, falls
}

// listFalling fills a ranking's words if no key is above the one before, and reports whether none is.
func listFalling[K simd.Key](words []int32, keys []K) bool {
	for i, key := range keys[1:] {
		if key > keys[i] {
			return false
		}
	}
	for i := range words {
		words[i] = ^int32(i)
	}
	return true
}

// listRising is listFalling the other way round. It gives up on many short runs of ties.
func listRising[K simd.Key](words []int32, keys []K) bool {
	for rank, runs := 0, 0; rank < len(keys); {
		last := len(keys) - 1 - rank
		first := last
		if first > 0 && keys[first-1] >= keys[last] {
			for first > 0 && keys[first-1] == keys[last] {
				first--
			}
			if runs++; first > 0 && keys[first-1] > keys[last] || runs > 2+rank/keysPerTie {
				return false
			}
			for ; first < last; first, rank = first+1, rank+1 {
				words[rank] = ^int32(first)
			}
		}
		words[rank] = ^int32(last)
		rank++
	}
	return true
}

// rankAround ranks the keys above a pivot, then lists its ties, then ranks those below. A side that
// is hardly shorter than the whole is not split again, which bounds the time on any input.
func rankAround[K simd.Key](scratch *arena.Arena, keys []K, k int, pivot K) Ranking {
	words := arena.Make[int32](scratch, k)[:0]
	defer scratch.Release(scratch.Mark())
	side, all := simd.MakeTagged[K](scratch, len(keys)), simd.Tagged[K]{Keys: keys}
	rankSide := func(cut simd.Cut[K], ceiling K) {
		count, _ := simd.Filter(side, all, cut, ceiling)
		if count == 0 {
			return
		}
		ranked := rankWithin(scratch, side.Keys[:count], min(count, k-len(words)), 8*count <= 7*len(keys), new(series))
		for rank := range ranked.words {
			words = append(words, ^side.Tags[ranked.Index(rank)])
		}
	}
	if rankSide(simd.Cut[K]{Key: pivot}, simd.Highest[K]()); len(words) < k {
		ties, _ := simd.Filter(side, all, simd.Cut[K]{Key: pivot, Ties: simd.AllTies}, pivot)
		for _, tag := range side.Tags[:min(ties, k-len(words))] {
			words = append(words, ^tag)
		}
	}
	if len(words) < k {
		rankSide(simd.Cut[K]{Key: simd.Lowest[K](), Ties: simd.AllTies}, pivot-1)
	}
	return Ranking{words, math.MaxInt32}
}
