package engine

import (
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// laneRoute serves a small k in many rows: it puts some dozens of them into the lanes of a tile. With
// blocks, one ranker chooses among the blocks' maxima, and a second among the elements of those
// blocks and of the tail that no block covers. This file has all but the reading of the input.
type laneRoute[K simd.Key, E simd.Bits, I indexType] struct {
	*worker[K, E, I]
	batch *Batch
	lanes int // divides the batch's rows

	block, blocks, chosen, tail int
	first, final                ranker[K]

	// The tile in hand.
	row     int
	lengths simd.Line[K]
	// starts holds where each chosen block starts, and then each block's worth of the tail.
	starts    simd.LaneTile[K]
	positions simd.LaneTile[K]
	ahead     simd.Ahead
	zeros     simd.Line[K]
}

// selectInLanes serves the rows that fill tiles, and then the others.
func (w *worker[K, E, I]) selectInLanes(b *Batch, route route) {
	if lead := columnsBeforeLine(b); lead > 0 && route.method == byLanesOfColumns {
		first, aligned := b.part(0, simd.RoundUp(lead, simd.Group)), b.part(lead, b.Rows-lead)
		w.selectTiles(&first, route, first.Rows)
		b = &aligned
	}
	lanes := min(b.Rows, tileLanes(b, route))
	if route.method == byLanesOfColumns && lanes > simd.Group {
		lanes &^= simd.Group - 1
	}
	rest := b.Rows % lanes
	whole := b.part(0, b.Rows-rest)
	w.selectTiles(&whole, route, lanes)
	if rest == 0 {
		return
	}
	// Columns are read by whole groups, and so are maxima across rows. The last group then overlaps.
	if route.method == byLanesOfColumns || route.block > 0 && acrossRows(b, route.block) {
		rest = min(simd.RoundUp(rest, simd.Group), b.Rows)
	}
	last := b.part(b.Rows-rest, rest)
	w.selectTiles(&last, route, rest)
}

func (w *worker[K, E, I]) selectTiles(b *Batch, route route, lanes int) {
	mark := w.Scratch.Mark()
	l := laneRoute[K, E, I]{worker: w, batch: b, lanes: lanes, block: route.block, tail: b.Length}
	if l.block > 0 {
		l.blocks, l.chosen = (b.Length-route.overread)>>log2(l.block), chosenBlocks(b)
		l.tail = b.Length - l.blocks*l.block
		l.first.reset(w.Scratch, l.blocks, lanes, l.chosen, simd.Size[E]())
		l.starts = simd.MakeTile[K](w.Scratch, l.chosen+array.CeilDiv(l.tail, l.block), lanes)
		for i := range l.starts.Lines() - l.chosen {
			l.starts.Part(l.chosen+i, 1).Fill(K((l.blocks + i) * l.block))
		}
	}
	l.final.reset(w.Scratch, l.chosen*l.block+l.tail, lanes, min(b.K, b.Length), simd.Size[E]())
	l.positions = simd.MakeTile[K](w.Scratch, simd.RoundUp(l.final.k, l.final.unit), simd.MostLanes).Window(0, lanes)
	switch route.method {
	case byLanesOfRows:
		l.readRows()
	case byLanesOfColumns:
		l.readColumns()
	default:
		l.readAnyhow()
	}
	w.Scratch.Release(mark)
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
	if l.row = row; l.batch.Lengths.Data != nil {
		for lane := range l.lengths[:l.lanes] {
			l.lengths[lane] = K(l.batch.validLength(row + lane))
		}
	}
}

// chooseBlocks ranks the maxima, and fills starts in the order of the row.
func (l *laneRoute[K, E, I]) chooseBlocks(maxima simd.LaneTile[K]) {
	if l.batch.Lengths.Data != nil {
		l.truncateMaxima(maxima.Part(0, l.blocks))
	}
	l.first.rank(maxima, false, &l.ahead)
	l.first.listLines(l.starts.Part(0, l.chosen), log2(l.block), l.zeros[:])
}

// truncateMaxima makes sure of the block in which a row ends, whose maximum may lie past the end.
func (l *laneRoute[K, E, I]) truncateMaxima(maxima simd.LaneTile[K]) {
	var whole simd.Line[K]
	for lane, length := range l.lengths[:l.lanes] {
		whole[lane] = length >> log2(l.block)
	}
	simd.Truncate(maxima, &whole)
	for lane, last := range whole[:l.lanes] {
		if int(last) < l.blocks {
			*maxima.At(int(last), lane) = simd.Highest[K]()
		}
	}
}

// truncateKeys gives the worst key to what lies past a row's end, which is last in its lane.
func (l *laneRoute[K, E, I]) truncateKeys(keys simd.LaneTile[K]) {
	if l.block == 0 {
		simd.Truncate(keys, &l.lengths)
		return
	}
	var valid simd.Line[K]
	for i := range l.starts.Lines() {
		for lane, start := range l.starts.Line(i)[:l.lanes] {
			valid[lane] += min(max(l.lengths[lane]-start, 0), K(l.block))
		}
	}
	simd.Truncate(keys, &valid)
}

// finish ranks the tile's last keys and writes its results.
func (l *laneRoute[K, E, I]) finish(keys simd.LaneTile[K]) {
	b, ragged := l.batch, l.batch.Lengths.Data != nil
	if ragged {
		l.truncateKeys(keys.Part(0, l.final.count))
	}
	prefetchResults(b, l.row, l.lanes)
	l.final.rank(keys, !b.Unsorted, &l.ahead)
	positions := l.positions.Part(0, l.final.k)
	l.final.listLines(positions, 0, l.zeros[:])
	if l.block > 0 {
		simd.Locate(l.positions, l.starts, l.final.k, l.block)
	}
	extractTile[K, E, I](b, l.row, positions)
	for lane := 0; ragged && lane < l.lanes; lane++ {
		if found := int(l.lengths[lane]); found < b.K {
			l.fillUp(b, l.row+lane, found)
		}
	}
}

// keyCodec reads keys as the elements whose keys they are.
var keyCodec = tileop.NewOrder(dtype.Int64, true, true)

func abs(n int) int { return max(n, -n) }
