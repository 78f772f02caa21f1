package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// selectByPruning serves any k: it prunes the row to its best blocks, unless block is 0, prunes
// those to a few more than k keys, and sorts these.
func (w *worker[K, E, I]) selectByPruning(r row[E, I], block int, unsorted bool, wanted *simd.Wanted) {
	k, floor := len(r.values), simd.Lowest[K]()
	var blocks blockList
	var keys []K
	if block == 0 {
		keys = tileop.Keys[K](w.Scratch, r.input, &w.codec)
	} else {
		count := len(r.input) >> log2(block)
		maxima := arena.Make[K](w.Scratch, simd.RoundUp(count, simd.Group))[:count]
		w.rowMaxima(maxima, r.input, block)
		var best tileop.Tagged[K]
		best, floor = tileop.Prune(w.Scratch, maxima, k, blockLimit(k), floor)
		blocks, keys = w.gatherBlocks(r.input, block, best.Tags)
	}

	survivors, _ := tileop.Prune(w.Scratch, keys, k, survivorLimit(k), floor)
	if unsorted {
		survivors = tileop.SelectByDigit(w.Scratch, survivors, k, k)
	}
	if survivors.Tags == nil && (unsorted || block > 0) {
		survivors.Tags = arena.Make[int32](w.Scratch, len(keys))
		for i := range survivors.Tags {
			survivors.Tags[i] = int32(i)
		}
	}
	switch {
	case unsorted:
		for i, tag := range survivors.Tags {
			position := blocks.position(int(tag))
			r.values[i], r.indices[i] = r.input[position], I(position)
		}
	case block > 0:
		extractFromBlocks(r, rankKeys(w.Scratch, survivors.Keys, k, wanted), survivors.Tags, blocks)
	case survivors.Tags != nil:
		extractTagged(r, rankKeys(w.Scratch, survivors.Keys, k, wanted), survivors.Tags)
	default:
		extractRanked(r, rankKeys(w.Scratch, keys, k, wanted))
	}
}

// These three are the hot loops of a large k, so each has only the steps that its case needs.

func extractRanked[E tileop.Bits, I tileop.Index](r row[E, I], ranked ranking) {
	values, indices := r.values[:len(ranked.words)], r.indices[:len(ranked.words)]
	for i, word := range ranked.words {
		position := ^word & ranked.mask
		values[i], indices[i] = r.input[position], I(position)
	}
}

func extractTagged[E tileop.Bits, I tileop.Index](r row[E, I], ranked ranking, positions []int32) {
	values, indices := r.values[:len(ranked.words)], r.indices[:len(ranked.words)]
	for i, word := range ranked.words {
		position := positions[^word&ranked.mask]
		values[i], indices[i] = r.input[position], I(position)
	}
}

func extractFromBlocks[E tileop.Bits, I tileop.Index](r row[E, I], ranked ranking, tags []int32, blocks blockList) {
	values, indices := r.values[:len(ranked.words)], r.indices[:len(ranked.words)]
	for i, word := range ranked.words {
		position := blocks.position(int(tags[^word&ranked.mask]))
		values[i], indices[i] = r.input[position], I(position)
	}
}
