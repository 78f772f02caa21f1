package engine

import (
	"math/bits"

	"pypto-go/internal/simd"
)

// canMend reports whether the words of sortRuns fit in 32 bits: a run's rank, a distance within it,
// and a rank.
func canMend(k, lines int) bool {
	sorted, _ := simd.TopLines(k)
	return 2*tagBits(sorted)+tagBits(lines+simd.Group)+runSlack < 32
}

// runSlack is the bits by which the keys of a run may differ beyond a tag's, with their sign.
const runSlack = 3

// mend sorts the words of some lanes by their whole keys. Only a run of words that agree above
// their tags can be out of order.
func (r *ranker[K]) mend(keys simd.LaneTile[K], lanes simd.LaneSet) {
	// In most lanes of a short tile, wrong branches would cost more than the network.
	r.tangled = 2*bits.OnesCount64(lanes) > max(keys.Lanes(), simd.Group) && r.k <= simd.Group
	for ; lanes != 0 && !r.tangled; lanes &= lanes - 1 {
		r.tangled = !r.insertByKey(keys, bits.TrailingZeros64(lanes))
	}
	if r.tangled {
		r.sortRuns(keys)
	}
}

// insertByKey mends a lane, unless many of its words are out of place.
func (r *ranker[K]) insertByKey(keys simd.LaneTile[K], lane int) bool {
	words, mask := r.words, r.tagMask()
	for rank, moves := 1, 0; rank < r.k; rank++ {
		word, place := *words.At(rank, lane), rank
		for key := *keys.At(int(^word&mask), lane); place > 0 && *keys.At(int(^*words.At(place-1, lane)&mask), lane) < key; place-- {
			*words.At(place, lane) = *words.At(place-1, lane)
		}
		*words.At(place, lane) = word
		if moves += rank - place; moves > rank/2+mostMoves {
			return false
		}
	}
	return true
}

// sortRuns sends the winners through the network again. The keys of a run are close, so their
// distances fit in a word whole, below the rank at which the run starts.
func (r *ranker[K]) sortRuns(keys simd.LaneTile[K]) {
	again, sorted := r.rebased.Part(0, r.words.Lines()), r.exact.Part(0, r.lines)
	rankBits, mask := tagBits(again.Lines()), r.tagMask()
	for rank := range r.k {
		pickLine(again.Line(rank)[:keys.Lanes()], r.words.Line(rank), keys, mask)
	}
	simd.MeasureRuns(again.Part(0, r.k), r.words, ^mask, 1<<(r.tagBits+runSlack), rankBits)
	again.Part(r.k, again.Lines()-r.k).Fill(simd.Lowest[K]())
	simd.Top(sorted, again, simd.Tagging[K]{Keep: -1, FirstTag: 1<<rankBits - 1, TagStep: 1}, new(simd.Ahead))
	for rank := range r.k {
		line := sorted.Line(rank)[:keys.Lanes()]
		pickLine(line, line, r.words, 1<<rankBits-1)
	}
	r.words, r.exact = r.exact, r.words
}

// pickLine fills dst with the keys in the lines that a line of words names.
//
//go:noinline
func pickLine[K simd.Key](dst, words []K, keys simd.LaneTile[K], mask K) {
	for lane, word := range words[:len(dst)] {
		dst[lane] = *keys.At(int(^word&mask), lane)
	}
}
