package topk

import (
	"math/bits"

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
		keys = tileop.Keys[K](w.scratch, r.input, &w.order)
	} else {
		var best tileop.Tagged[K]
		best, floor = tileop.Prune(w.scratch, w.blockMaxima(r.input, block), k, blockLimit(k), floor)
		blocks, keys = w.gatherBlocks(r.input, block, best.Tags)
	}

	survivors, _ := tileop.Prune(w.scratch, keys, k, survivorLimit(k), floor)
	if unsorted {
		survivors = tileop.SelectByDigit(w.scratch, survivors, k, k)
		for i := range k {
			position := blocks.position(tagAt(survivors.Tags, i))
			r.values[i], r.indices[i] = r.input[position], I(position)
		}
		return
	}
	if w.algo == RadixSelect {
		survivors = tileop.SelectByDigit(w.scratch, survivors, k, tileop.Padded(k))
	}
	records, mask := tileop.Sort(w.scratch, survivors.Keys, k)
	mask = blocks.retag(records, tileop.Retag(records, mask, survivors.Tags))
	tileop.Extract(r.values, r.indices, r.input, records, mask)
}

func tagAt(tags []int32, i int) int {
	if tags == nil {
		return i
	}
	return int(tags[i])
}

// blockMaxima returns the best key of each whole block.
func (w *worker[K, E, I]) blockMaxima(input []E, block int) []K {
	maxima := arena.Make[K](w.scratch, len(input)>>log2(block))
	w.maxima(maxima, input, simd.Grid{Rows: 1, Blocks: len(maxima), Block: block})
	return maxima
}

// blockList says where in the row gathered keys came from. Its zero value is the whole row.
type blockList struct {
	runs  []simd.Run
	shift int
}

// gatherBlocks returns the keys of the chosen blocks, which are in order, and of the partial block
// at the row's end, which has no maximum and so always stays.
func (w *worker[K, E, I]) gatherBlocks(input []E, block int, chosen []int32) (blockList, []K) {
	runs := arena.Make[simd.Run](w.scratch, len(chosen)+1)
	for i, number := range chosen {
		runs[i] = simd.Run{From: int(number) * block, To: i * block}
	}
	whole, tail := len(chosen)*block, len(input)&(block-1)
	runs[len(chosen)] = simd.Run{From: len(input) - tail, To: whole}

	keys := arena.Make[K](w.scratch, whole+block)
	simd.Encode(keys, input, &w.order, runs[:len(chosen)], block)
	if tail > 0 {
		simd.Encode(keys, input, &w.order, runs[len(chosen):], tail)
	}
	return blockList{runs, log2(block)}, keys[:whole+tail]
}

func (l blockList) position(gathered int) int {
	if l.runs == nil {
		return gathered
	}
	run := &l.runs[gathered>>(l.shift&63)]
	return gathered - run.To + run.From
}

// retag turns the records' tags into positions in the row, and returns the new mask.
func (l blockList) retag(records []tileop.Record, mask tileop.Record) tileop.Record {
	if l.runs == nil {
		return mask
	}
	for i, record := range records {
		records[i] = ^tileop.Record(l.position(record.Tag(mask)))
	}
	return ^tileop.Record(0)
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }
