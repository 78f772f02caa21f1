package engine

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// readColumns fills the tiles from rows that lie side by side, and so are lanes already. It reads
// a strip of several tiles at a time, for longer stretches of memory.
func (l *laneRoute[K, E, I]) readColumns() {
	b, reader := l.batch, &l.final
	var keys []simd.Line[K]
	var elements [][simd.Group]E
	if l.block > 0 {
		reader, keys = &l.first, l.final.makeTiles(l.Scratch, 1, l.final.padded)
		elements = arena.Make[[simd.Group]E](l.Scratch, l.final.count)
	}
	// An odd number of lines apart, the tiles do not compete for cache sets.
	strip := simd.Columns{TileLines: reader.padded | 1, Block: max(1, l.block), Step: b.Input.Step}
	widest := min(stripTiles(reader.padded*simd.Size[simd.Line[K]](), simd.Size[E]()), array.CeilDiv(b.Rows, simd.Group))
	tiles := reader.makeTiles(l.Scratch, widest, strip.TileLines)

	for row := 0; row < b.Rows; row += strip.Tiles * simd.Group {
		// The last tile overlaps the one before.
		row = max(0, min(row, b.Rows-simd.Group))
		strip.Tiles = max(1, min(widest, (b.Rows-row)/simd.Group))
		l.readStrip(tiles, b.Input.From(row, 0), strip, reader.count)
		for i := range strip.Tiles {
			l.begin(row + i*simd.Group)
			tile := tiles[i*strip.TileLines:]
			if l.block > 0 {
				l.chooseBlocks(tile)
				l.copyChosen(elements)
				l.encodeLines(keys, elements)
				tile = keys
			}
			l.finish(tile)
		}
	}
}

func (l *laneRoute[K, E, I]) readStrip(tiles []simd.Line[K], input array.Plane, strip simd.Columns, blocks int) {
	width := strip.Tiles * simd.Group * simd.Size[E]()
	strip.Ahead = columnsAhead(width, strip.Block, blocks, strip.Step)
	for first, most := 0, max(1, array.PollGap/(width*strip.Block)); first < blocks; first += most {
		l.Poll()
		strip.Blocks = min(most, blocks-first)
		simd.ColumnMaxima(tiles[first:], array.At[E](input, 0, first*strip.Block), &l.codec, &strip)
	}
}

// copyChosen collects the elements of the chosen blocks and of the tail, one by one.
func (l *laneRoute[K, E, I]) copyChosen(elements [][simd.Group]E) {
	input := l.batch.Input.From(l.row, 0)
	for i := range l.starts {
		lines := elements[i*l.block : min((i+1)*l.block, len(elements))]
		for lane, start := range l.starts[i][:l.lanes] {
			copyToLane(lines, lane, input.From(lane, int(start)))
		}
	}
}

func copyToLane[E simd.Bits](lines [][simd.Group]E, lane int, from array.Plane) {
	for i := range lines {
		lines[i][lane&(simd.Group-1)] = *array.At[E](from, 0, i)
	}
}

func (l *laneRoute[K, E, I]) encodeLines(keys []simd.Line[K], elements [][simd.Group]E) {
	simd.ColumnMaxima(keys, &elements[0][0], &l.codec,
		&simd.Columns{Tiles: 1, Blocks: len(elements), Block: 1, Step: simd.Group * simd.Size[E]()})
}

// readAnyhow fills the tiles from short rows of any strides, an element at a time. It has no blocks.
func (l *laneRoute[K, E, I]) readAnyhow() {
	b, size := l.batch, simd.Size[E]()
	keys, elements := l.final.makeTiles(l.Scratch, 1, l.final.padded), arena.Make[[simd.Group]E](l.Scratch, b.Length)
	for row := 0; row < b.Rows; row += simd.Group {
		l.begin(row)
		array.Copy[E](array.Plane{Data: unsafe.Pointer(&elements[0]), Row: size, Step: simd.Group * size}, b.Input.From(row, 0), l.lanes, b.Length)
		l.encodeLines(keys, elements)
		l.finish(keys)
	}
}
