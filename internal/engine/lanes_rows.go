package engine

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// readRows fills the tiles from dense rows, which it transposes.
func (l *laneRoute[K, E, I]) readRows() {
	b := l.batch
	keys := l.final.makeTiles(l.Scratch, 1, l.final.padded)
	// The offsets of the rows, of their maxima, and of their chosen blocks. A lane without a row
	// reads the first one.
	offsets := arena.Make[simd.Line[K]](l.Scratch, 2+l.chosen)
	var maxima []simd.Line[K]
	var rowMaxima []K
	if l.block > 0 {
		maxima, rowMaxima = l.first.makeTiles(l.Scratch, 1, l.first.padded), arena.Make[K](l.Scratch, simd.Group*l.blocks)
	}
	for row := 0; row < b.Rows; row += simd.Group {
		if l.begin(row); row == 0 || l.lanes < simd.Group {
			clear(offsets[:2])
			for lane := range l.lanes {
				offsets[0][lane], offsets[1][lane] = K(lane*b.Input.Row), K(lane*l.blocks*simd.Size[K]())
			}
		}
		input := b.Input.From(row, 0)
		if l.block == 0 {
			ahead := uintptr(input.Data) + uintptr(2*simd.Group*input.Row)
			simd.Gather(keys, (*E)(input.Data), &l.codec, &simd.Stretches[K]{Offsets: offsets[:1], Length: b.Length, Lanes: l.lanes, Ahead: ahead})
			l.finish(keys)
			continue
		}
		stride := input.Row / simd.Size[E]()
		simd.Maxima(rowMaxima, array.RowOf[E](input, 0, (l.lanes-1)*stride+b.Length), &l.codec,
			simd.Grid{Rows: l.lanes, Blocks: l.blocks, Block: l.block, DstStride: l.blocks, SrcStride: stride})
		gatherKeys(maxima, rowMaxima, &simd.Stretches[K]{Offsets: offsets[1:2], Length: l.blocks, Lanes: l.lanes})
		l.chooseBlocks(maxima)
		l.gatherChosen(keys, input, offsets)
		l.finish(keys)
	}
}

// gatherKeys transposes rows of keys.
func gatherKeys[K simd.Key](tile []simd.Line[K], keys []K, s *simd.Stretches[K]) {
	if first := unsafe.Pointer(&keys[0]); simd.Size[K]() == 4 {
		simd.Gather(tile, (*uint32)(first), &keyCodec, s)
	} else {
		simd.Gather(tile, (*uint64)(first), &keyCodec, s)
	}
}

func (l *laneRoute[K, E, I]) gatherChosen(keys []simd.Line[K], input array.Plane, offsets []simd.Line[K]) {
	if l.tail > 0 {
		// A tail that is too short to gather starts early, on lines that the blocks then take.
		length := max(l.tail, 4)
		simd.Gather(keys[l.final.count-length:], array.At[E](input, 0, l.batch.Length-length), &l.codec,
			&simd.Stretches[K]{Offsets: offsets[:1], Length: length, Lanes: l.lanes})
	}
	// Whatever tags an unused lane has, they must not lead outside its row.
	blocks := offsets[2:]
	l.first.listLines(blocks, log2(l.block*simd.Size[E]()), &offsets[0])
	for i := 0; l.lanes < simd.Group && i < len(blocks); i++ {
		clear(blocks[i][l.lanes:])
	}
	simd.Gather(keys, (*E)(input.Data), &l.codec, &simd.Stretches[K]{Offsets: blocks, Length: l.block, Lanes: l.lanes})
}
