package engine

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// Two kinds of keys are best split around a pivot before they are sorted: those with many ties, such
// as masks and zeros, which then need no sort, and those too many for narrow words.

// commonKey returns a key that seems to make up a good part of keys.
func commonKey[K simd.Key](keys []K) (key K, found bool) {
	if len(keys) < shortestSplit {
		return 0, false
	}
	var probed [probes]K
	Sample(probed[:], keys, 0)
	for i, key := range probed[:probes-3] {
		equals := 0
		for _, other := range probed[i:] {
			if other == key {
				equals++
			}
		}
		if equals > 3 {
			return key, true
		}
	}
	return 0, false
}

func sampleMedian[K simd.Key](keys []K) K {
	var sample [simd.SampleSize]K
	Sample(sample[:], keys, 0)
	return simd.Nth(&sample, len(sample)/2)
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
		ranked := rankWithin(scratch, side.Keys[:count], min(count, k-len(words)), 8*count <= 7*len(keys), new(simd.Wanted))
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
