package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// laneRoute serves a small k in many rows: it puts a Group of them into the lanes of a tile. With
// blocks, one ranker chooses among the blocks' maxima, and a second among the elements of those
// blocks and of the tail that no block covers. This file has all but the reading of the input.
type laneRoute[K simd.Key, E simd.Bits, I indexType] struct {
	*worker[K, E, I]
	batch *Batch

	block, blocks, chosen, tail int
	first, final                ranker[K]

	// The tile in hand.
	row, lanes int
	lengths    simd.Line[K]
	// starts holds where each chosen block starts, and then each block's worth of the tail.
	starts []simd.Line[K]
	zeros  simd.Line[K]
}

func (w *worker[K, E, I]) selectInLanes(b *Batch, route route) {
	l := laneRoute[K, E, I]{worker: w, batch: b, block: route.block, tail: b.Length}
	k := min(b.K, b.Length)
	if l.block > 0 {
		l.blocks, l.chosen = (b.Length-route.overread)>>log2(l.block), chosenBlocks(b)
		l.tail = b.Length - l.blocks*l.block
		l.first = newRanker[K](w.Scratch, l.blocks, l.chosen, simd.Size[E]())
		l.starts = arena.Make[simd.Line[K]](w.Scratch, l.chosen+array.CeilDiv(l.tail, l.block))
		for i := range l.starts[l.chosen:] {
			for lane := range simd.Group {
				l.starts[l.chosen+i][lane] = K((l.blocks + i) * l.block)
			}
		}
	}
	l.final = newRanker[K](w.Scratch, l.chosen*l.block+l.tail, k, simd.Size[E]())
	switch route.method {
	case byLanesOfRows:
		l.readRows()
	case byLanesOfColumns:
		l.readColumns()
	default:
		l.readAnyhow()
	}
}

// chosenBlocks leaves room, among ragged rows, for the block in which a row ends.
func chosenBlocks(b *Batch) int {
	if b.Lengths.Data != nil {
		return b.K + 1
	}
	return b.K
}

// begin takes up the tile that starts at a row.
func (l *laneRoute[K, E, I]) begin(row int) {
	l.row, l.lanes = row, min(simd.Group, l.batch.Rows-row)
	if l.batch.Lengths.Data != nil {
		for lane := range l.lengths[:l.lanes] {
			l.lengths[lane] = K(l.batch.validLength(row + lane))
		}
	}
}

// chooseBlocks ranks the maxima, and fills starts in the order of the row.
func (l *laneRoute[K, E, I]) chooseBlocks(maxima []simd.Line[K]) {
	if l.batch.Lengths.Data != nil {
		l.truncateMaxima(maxima[:l.blocks])
	}
	l.first.rank(maxima, l.lanes, false)
	l.first.listLines(l.starts[:l.chosen], log2(l.block), &l.zeros)
}

// truncateMaxima makes sure of the block in which a row ends, whose maximum may lie past the end.
func (l *laneRoute[K, E, I]) truncateMaxima(maxima []simd.Line[K]) {
	var whole simd.Line[K]
	for lane, length := range l.lengths {
		whole[lane] = length >> log2(l.block)
	}
	simd.Truncate(maxima, &whole, l.first.worst())
	for lane, last := range whole[:l.lanes] {
		if int(last) < len(maxima) {
			maxima[last][lane] = ^l.first.worst()
		}
	}
}

// truncateKeys gives the worst key to what lies past a row's end, which is last in its lane.
func (l *laneRoute[K, E, I]) truncateKeys(keys []simd.Line[K]) {
	valid := l.lengths
	if l.block > 0 {
		for lane, length := range l.lengths[:l.lanes] {
			valid[lane] = 0
			for i := range l.starts {
				valid[lane] += K(min(max(int(length-l.starts[i][lane]), 0), l.block))
			}
		}
	}
	simd.Truncate(keys, &valid, l.final.worst())
}

// finish ranks the tile's last keys and writes its results.
func (l *laneRoute[K, E, I]) finish(keys []simd.Line[K]) {
	b, ragged := l.batch, l.batch.Lengths.Data != nil
	if ragged {
		l.truncateKeys(keys[:l.final.count])
	}
	prefetchResults(b, l.row, l.lanes)
	l.final.rank(keys, l.lanes, !b.Unsorted)
	positions := l.final.words[:l.final.k]
	l.final.listLines(positions, 0, &l.zeros)
	if l.block > 0 {
		simd.Locate(positions, l.starts, l.block, l.lanes)
	}
	extractTile[K, E, I](b, l.row, l.lanes, positions)
	for lane := 0; ragged && lane < l.lanes; lane++ {
		fillUp[E, I](b, l.row+lane, int(l.lengths[lane]))
	}
}

// keyCodec reads keys as the elements whose keys they are.
var keyCodec = tileop.NewOrder(dtype.Int64, true, true)

func abs(n int) int { return max(n, -n) }
