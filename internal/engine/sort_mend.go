package engine

import (
	"math/bits"
	"sort"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// sortCloseKeys sorts, by their whole keys, the runs of words that agree above their tags. It
// returns the words in those of three or more whose ends had different keys.
func sortCloseKeys[W, K simd.Key](scratch *arena.Arena, words []W, keys []K, k int, mask W) (mended int) {
	defer scratch.Release(scratch.Mark())
	pairs := arena.Make[uint64](scratch, array.CeilDiv(len(words), 64))
	simd.ClosePairs(pairs, words, mask)
	if !orderLonePairs(pairs, words, keys, mask) {
		return 0
	}
	for first := nextBit(pairs, 0, 0); first < k; {
		last := nextBit(pairs, first, ^uint64(0))
		run := words[first : last+1]
		if mended += len(run) * simd.One(keys[^words[first]&mask] != keys[^words[last]&mask]); len(run) <= longestInsertion {
			insertByKey(run, keys, mask)
		} else {
			sortRunAgain(scratch, run, keys, mask)
		}
		first = nextBit(pairs, last, 0)
	}
	return mended
}

// sortClampedKeys is sortCloseKeys where only the keys that a squeeze clamps have lost any bits: those
// below it, in its gap and above it.
func sortClampedKeys[W, K simd.Key](scratch *arena.Arena, words []W, keys []K, p *simd.Packing[K]) {
	bounds, mask := make([]W, 0, 3), W(1)<<p.TagBits-1
	simd.PackWords(bounds[:3], []K{p.Squeeze[0], p.Squeeze[1], p.Squeeze[3]}, p, 0)
	for _, bound := range bounds[:3-simd.One(p.Squeeze[1] == p.Squeeze[3])] {
		first := sort.Search(len(words), func(i int) bool { return words[i] <= bound|mask })
		if end := sort.Search(len(words), func(i int) bool { return words[i] < bound&^mask }); end-first > 1 {
			sortRunAgain(scratch, words[first:end], keys, mask)
		}
	}
}

// orderLonePairs serves the runs of two, which are the most, without a branch on their keys. It takes
// them out of pairs, and reports whether any run is left.
func orderLonePairs[W, K simd.Key](pairs []uint64, words []W, keys []K, mask W) bool {
	before, left := uint64(0), uint64(0)
	for i, own := range pairs {
		// At the last bit the next is unknown, so that one is left.
		lone := own &^ (own<<1 | before>>63 | own>>1 | 1<<63)
		before, pairs[i], left = own, own&^lone, left|own&^lone
		for ; lone != 0; lone &= lone - 1 {
			pair := (*[2]W)(words[i<<6+bits.TrailingZeros64(lone):])
			swap := (pair[0] ^ pair[1]) & -W(simd.One(keys[^pair[1]&mask] > keys[^pair[0]&mask]))
			pair[0], pair[1] = pair[0]^swap, pair[1]^swap
		}
	}
	return left != 0
}

// nextBit returns the first bit from a place on that is not as in skipped, or else their number.
func nextBit(set []uint64, from int, skipped uint64) int {
	i := from >> 6
	word := (set[i] ^ skipped) >> (from & 63) << (from & 63)
	for word == 0 && i+1 < len(set) {
		i++
		word = set[i] ^ skipped
	}
	return i<<6 + bits.TrailingZeros64(word)
}

func insertByKey[W, K simd.Key](run []W, keys []K, mask W) {
	for i, word := range run {
		for ; i > 0 && keys[^run[i-1]&mask] < keys[^word&mask]; i-- {
			run[i] = run[i-1]
		}
		run[i] = word
	}
}

// sortRunAgain uses wide words and no squeeze, so that few rounds reach every bit.
func sortRunAgain[W, K simd.Key](scratch *arena.Arena, run []W, keys []K, mask W) {
	defer scratch.Release(scratch.Mark())
	own := arena.Make[K](scratch, len(run))
	for i, word := range run {
		own[i] = keys[^word&mask]
	}
	all := newRange(simd.Spread(own))
	if all.low == all.high {
		return
	}
	sorted, ownMask, _ := sortWords[int64](scratch, own, len(own), all, false, new(simd.Wanted))
	for i, word := range sorted {
		sorted[i] = int64(run[^word&ownMask])
	}
	for i, word := range sorted {
		run[i] = W(word)
	}
}
