package engine

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// The lines of a tile of offsets: those of the rows, of their maxima, and then of their chosen blocks.
const (
	ofRows = iota
	ofMaxima
	ofChosen
)

// readRows fills the tiles from dense rows, which it transposes.
func (l *laneRoute[K, E, I]) readRows() {
	b := l.batch
	keys, offsets := l.final.makeTile(l.Scratch, l.lanes), simd.MakeTile[K](l.Scratch, ofChosen+l.chosen, l.lanes)
	clear(offsets.Line(ofRows)) // A lane without a row reads the first one.
	clear(offsets.Line(ofMaxima))
	for lane := range l.lanes {
		*offsets.At(ofRows, lane), *offsets.At(ofMaxima, lane) = K(lane*b.Input.Row), K(lane*l.blocks*simd.Size[K]())
	}
	var maxima simd.LaneTile[K]
	var rowMaxima []K
	if l.block > 0 {
		maxima, rowMaxima = l.first.makeTile(l.Scratch, l.lanes), arena.Make[K](l.Scratch, l.lanes*l.blocks)
	}
	next := l.nextTile()
	for row := 0; row < b.Rows; row += l.lanes {
		l.begin(row)
		input := b.Input.From(row, 0)
		switch l.ahead = (simd.Ahead{}); {
		case row+l.lanes == b.Rows:
		case next != l.ahead:
			l.ahead = next.After(input.Data)
		case l.block == 0:
			simd.Prefetch(uintptr(b.Input.From(row+l.lanes, 0).Data), b.Length*simd.Size[E](), l.lanes, input.Row)
		}
		if l.block == 0 {
			simd.Gather(keys, offsets.Part(ofRows, 1), (*E)(input.Data), &l.codec, b.Length, &l.ahead)
		} else {
			l.readMaxima(maxima, rowMaxima, input, offsets)
			l.chooseBlocks(maxima)
			l.gatherChosen(keys, input, offsets)
		}
		l.finish(keys)
	}
}

// nextTile returns the rows to prefetch during a tile, from its start. They must lie close together.
// The pass over blocks prefetches for itself, so the other kernels go on where it stops.
func (l *laneRoute[K, E, I]) nextTile() simd.Ahead {
	b, size, keySize := l.batch, simd.Size[E](), simd.Size[K]()
	if b.Input.Row > 2*b.Length*size+64 {
		return simd.Ahead{}
	}
	bytes, work := l.lanes*b.Input.Row, l.lanes*(2*l.blocks*keySize+l.final.count*(size+keySize))
	switch {
	case l.block == 0:
		return simd.NewAhead(max(bytes, leastPrefetched), bytes, work)
	case acrossRows(b, l.block):
		return simd.NewAhead(2*bytes, bytes, work)
	}
	return simd.NewAhead(bytes+simd.PrefetchDistance, bytes, work)
}

// readMaxima fills a tile with the maxima of the rows' blocks. Where it can, it takes the same block
// of each row in turn, which makes a line. Otherwise it goes along the rows, and transposes.
func (l *laneRoute[K, E, I]) readMaxima(maxima simd.LaneTile[K], rowMaxima []K, input array.Plane, offsets simd.LaneTile[K]) {
	stride := input.Row / simd.Size[E]()
	src := array.RowOf[E](input, 0, (l.lanes-1)*stride+l.batch.Length)
	grid := simd.Grid{Rows: l.lanes, Blocks: l.blocks, Block: l.block, DstStride: l.blocks, SrcStride: stride, Raised: true}
	if acrossRows(l.batch, l.block) {
		grid.Rows, grid.Blocks, grid.Gap = l.blocks, l.lanes, stride
		grid.DstStride, grid.SrcStride = maxima.Pitch()/simd.Size[K](), l.block
		simd.Maxima(maxima.Keys(), src, &l.codec, grid)
		return
	}
	for row, most := 0, array.CeilDiv(array.PollGap, l.batch.Length); row < l.lanes; row += most {
		if grid.Rows = min(most, l.lanes-row); row > 0 {
			l.Poll()
		}
		simd.Maxima(rowMaxima[row*l.blocks:], src[row*stride:], &l.codec, grid)
	}
	if first := unsafe.Pointer(&rowMaxima[0]); simd.Size[K]() == 4 {
		simd.Gather(maxima, offsets.Part(ofMaxima, 1), (*uint32)(first), &keyCodec, l.blocks, &l.ahead)
	} else {
		simd.Gather(maxima, offsets.Part(ofMaxima, 1), (*uint64)(first), &keyCodec, l.blocks, &l.ahead)
	}
}

func (l *laneRoute[K, E, I]) gatherChosen(keys simd.LaneTile[K], input array.Plane, offsets simd.LaneTile[K]) {
	if l.tail > 0 {
		// A tail that is too short to gather starts early, on lines that the blocks then take.
		length := max(l.tail, 4)
		simd.Gather(keys.Part(l.final.count-length, length), offsets.Part(ofRows, 1), array.At[E](input, 0, l.batch.Length-length), &l.codec, length, &l.ahead)
	}
	// Whatever tags an unused lane has, they must not lead outside its row.
	blocks := offsets.Part(ofChosen, l.chosen)
	l.first.listLines(blocks, log2(l.block*simd.Size[E]()), offsets.Line(ofRows))
	for i := 0; l.lanes%simd.Group > 0 && i < l.chosen; i++ {
		clear(blocks.Line(i)[l.lanes:])
	}
	simd.Gather(keys, blocks, (*E)(input.Data), &l.codec, l.block, &l.ahead)
}
