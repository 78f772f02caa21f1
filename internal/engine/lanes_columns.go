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
	var keys simd.LaneTile[K]
	var elements array.Plane
	if l.block > 0 {
		reader, keys, elements = &l.first, l.final.makeTile(l.Scratch, l.lanes), l.makeElements()
	}
	widest := min(b.Rows, l.lanes*stripTiles(reader.padded, l.lanes, simd.Size[E](), l.block))
	strip := reader.makeTile(l.Scratch, widest)
	for row := 0; row < b.Rows; row += widest {
		width := min(widest, b.Rows-row)
		l.readStrip(strip.Window(0, width).Part(0, reader.count), b.Input.From(row, 0))
		for lane := 0; lane < width; lane += l.lanes {
			l.begin(row + lane)
			tile := strip.Window(lane, l.lanes)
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

func (l *laneRoute[K, E, I]) readStrip(strip simd.LaneTile[K], input array.Plane) {
	if phases := phasesOf(l.batch, l.block); phases > 1 {
		l.readPhases(strip, input, phases)
		return
	}
	width, block := simd.RoundUp(strip.Lanes(), simd.Group)*simd.Size[E](), max(1, l.block)
	columns := simd.Columns{Block: block, Step: input.Step, Ahead: columnsAhead(width, block, strip.Lines(), input.Step)}
	for first, most := 0, max(1, array.PollGap/(width*block)); first < strip.Lines(); first += most {
		l.Poll()
		simd.ColumnMaxima(strip.Part(first, min(most, strip.Lines()-first)), array.At[E](input, 0, first*block), &l.codec, columns)
	}
}

// readPhases is readStrip for a few columns with nothing between them. Some consecutive elements of
// each then fill whole groups of lanes, and are folded once for each block.
func (l *laneRoute[K, E, I]) readPhases(strip simd.LaneTile[K], input array.Plane, phases int) {
	defer l.Scratch.Release(l.Scratch.Mark())
	width, most := phases*l.lanes, max(1, min(strip.Lines(), simd.Group, array.PollGap/l.block))
	keys := arena.Make[K](l.Scratch, most*width+simd.Group)
	columns := simd.Columns{Block: l.block / phases, Step: phases * input.Step, Ahead: max(l.block*input.Step, leastPrefetched)}
	for first := 0; first < strip.Lines(); first += most {
		l.Poll()
		lines := min(most, strip.Lines()-first)
		simd.ColumnMaxima(simd.DenseTile(keys[:lines*width], width), array.At[E](input, 0, first*l.block), &l.codec, columns)
		folded := simd.Columns{Block: phases, Step: l.lanes * simd.Size[K]()}
		if from := unsafe.Pointer(&keys[0]); simd.Size[K]() == 4 {
			simd.ColumnMaxima(strip.Part(first, lines), (*uint32)(from), &keyCodec, folded)
		} else {
			simd.ColumnMaxima(strip.Part(first, lines), (*uint64)(from), &keyCodec, folded)
		}
	}
}

// makeElements returns room for the elements of the final ranker's tile, with the rows side by side.
func (l *laneRoute[K, E, I]) makeElements() array.Plane {
	pitch := simd.RoundUp(l.lanes, simd.Group)
	return array.PlaneOf(arena.Make[E](l.Scratch, l.final.count*pitch), pitch).Transposed()
}

// copyChosen collects the elements of the chosen blocks and of the tail, one by one.
func (l *laneRoute[K, E, I]) copyChosen(elements array.Plane) {
	input := l.batch.Input.From(l.row, 0)
	for i := range l.chosen {
		copyBlocks[K, E](elements.From(0, i*l.block), input, l.starts.Line(i)[:l.lanes], l.block)
	}
	if l.tail > 0 {
		array.Copy[E](elements.From(0, l.chosen*l.block).Transposed(), input.From(0, l.blocks*l.block).Transposed(), l.tail, l.lanes)
	}
}

// copyBlocks copies an even number of elements from each start, for rows that lie side by side.
//
//go:noinline
func copyBlocks[K simd.Key, E simd.Bits](to, from array.Plane, starts []K, length int) {
	for ; length > 0; length -= 2 {
		first, second := array.RowOf[E](to.Transposed(), length-2, len(starts)), array.RowOf[E](to.Transposed(), length-1, len(starts))
		column := from.From(0, length-2)
		for lane, start := range starts {
			at := column.From(lane, int(start))
			first[lane], second[lane] = *array.At[E](at, 0, 0), *array.At[E](at, 0, 1)
		}
	}
}

func (l *laneRoute[K, E, I]) encodeLines(keys simd.LaneTile[K], elements array.Plane) {
	simd.ColumnMaxima(keys.Part(0, l.final.count), (*E)(elements.Data), &l.codec, simd.Columns{Block: 1, Step: elements.Step})
}

// readAnyhow fills the tiles from short rows of any strides, an element at a time. It has no blocks.
func (l *laneRoute[K, E, I]) readAnyhow() {
	b := l.batch
	keys, elements := l.final.makeTile(l.Scratch, l.lanes), l.makeElements()
	for row := 0; row < b.Rows; row += l.lanes {
		l.begin(row)
		array.Copy[E](elements, b.Input.From(row, 0), l.lanes, b.Length)
		l.encodeLines(keys, elements)
		l.finish(keys)
	}
}
