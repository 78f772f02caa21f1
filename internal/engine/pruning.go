package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// selectByPruning serves any k: it prunes the row to its best blocks, unless block is 0, prunes
// those to a few more than k keys, and hands these to the algorithm's operators.
func (w *worker[K, E, I]) selectByPruning(r row[E, I], block int, unsorted bool) {
	k, floor := len(r.values), simd.Lowest[K]()
	var blocks blockList
	var keys []K
	if block == 0 {
		keys = tileop.Keys[K](w.Scratch, r.input, &w.codec)
	} else {
		maxima := arena.Make[K](w.Scratch, len(r.input)>>log2(block))
		w.rowMaxima(maxima, r.input, block)
		var best tileop.Tagged[K]
		best, floor = tileop.Prune(w.Scratch, maxima, k, blockLimit(k), floor)
		blocks, keys = w.gatherBlocks(r.input, block, best.Tags)
	}

	survivors, _ := tileop.Prune(w.Scratch, keys, k, survivorLimit(k), floor)
	if unsorted {
		survivors = tileop.SelectByDigit(w.Scratch, survivors, k, k)
		for i := range k {
			position := blocks.position(tagAt(survivors.Tags, i))
			r.values[i], r.indices[i] = r.input[position], I(position)
		}
		return
	}
	records, mask := tileop.Sort(w.Scratch, survivors.Keys, k)
	mask = blocks.retag(records, simd.Retag(records, mask, survivors.Tags))
	tileop.Extract(r.values, r.indices, r.input, records, mask)
}

func tagAt(tags []int32, i int) int {
	if tags == nil {
		return i
	}
	return int(tags[i])
}
