package engine

import (
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// selectByPruning serves any k: it prunes the row to its best blocks, unless block is 0, prunes
// those to a few more than k keys, and sorts these.
func (w *worker[K, E, I]) selectByPruning(r row[E, I], block int, unsorted bool) {
	k := len(r.values)
	survivors := w.survivors(r.input, k, block)
	if !unsorted {
		ranked := rankWithin(w.Scratch, survivors.Keys, k, true, &w.series)
		simd.Pick(r.values, r.indices, r.input, ranked.words, ranked.mask, survivors.Tags)
		return
	}
	positions := simd.SelectByDigit(nil, w.Scratch, survivors, k, k).Tags
	for i := range k {
		position := i
		if positions != nil {
			position = int(positions[i])
		}
		r.values[i], r.indices[i] = r.input[position], I(position)
	}
}

// survivors returns a row's best k keys and not many more, tagged with their positions.
func (w *worker[K, E, I]) survivors(input []E, k, block int) simd.Tagged[K] {
	var candidates simd.Tagged[K]
	limit := survivorLimit(k)
	switch {
	case block > 0:
		maxima := w.rowMaxima(input, block)
		best, floor := Prune(w.Scratch, simd.Tagged[K]{Keys: maxima}, k, blockLimit(k), floorOfKeys(w.Scratch, maxima, safeFold(len(maxima), k, simd.Size[K]())))
		if candidates = w.siftBlocks(input, block, best.Tags, simd.Cut[K]{Key: floor, Ties: k}); len(candidates.Keys) < k {
			input = input[:k] // The caller is writing to the row, so any k will do.
		}
	case sortsWhole(len(input), k):
		if simd.VectorLanes(simd.Size[K]()) > 1 { // Without vectors, sorting is dear enough to repay a round.
			limit = len(input)
		}
	default:
		candidates = w.siftByFloor(input, k)
	}
	if len(candidates.Keys) < k {
		candidates = simd.Tagged[K]{Keys: tileop.Keys[K](w.Scratch, input, &w.codec)}
	}
	// Well beyond the limit, a round of pruning costs less than sorting what it would drop.
	if 4*len(candidates.Keys) > 5*limit {
		candidates, _ = Prune(w.Scratch, candidates, k, limit, simd.Lowest[K]())
	}
	return candidates
}

// siftByFloor may return fewer than k keys. Bold folds fail on rows with a trend, so it leaves them
// out while they have misled often.
func (w *worker[K, E, I]) siftByFloor(input []E, k int) simd.Tagged[K] {
	n := len(input)
	sift := func(floor K) simd.Tagged[K] { return w.siftRow(input, simd.Cut[K]{Key: floor, Ties: k}) }
	if foldsRow(n, k) {
		return sift(floorOf[K](w.Scratch, input, &w.codec, safeFold(n, k, simd.Size[K]())))
	}
	if w.misled = max(w.misled-1, 0); 2*w.misled < 3*rowsPerMistake {
		mark, found := w.Scratch.Mark(), simd.Tagged[K]{}
		if floor := floorOf[K](w.Scratch, input, &w.codec, boldFold(n, k)); floor > simd.Lowest[K]() {
			found = sift(floor)
		}
		w.misled += rowsPerMistake * simd.One(len(found.Keys) < k || len(found.Keys) > 2*survivorLimit(k))
		if len(found.Keys) >= k {
			return found
		}
		w.Scratch.Release(mark)
	}
	return sift(w.guessFloor(input, k))
}
