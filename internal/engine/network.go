package engine

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

const (
	bestMask = 1<<simd.BestTagBits - 1

	// paddingTag makes padding lose even to the lowest key.
	paddingTag = 1<<simd.BestTagBits - simd.Group
)

// network runs simd.Best on a tile of rows of keys.
type network[K tileop.Key] struct {
	keys         []K
	narrow, tags []int32 // narrow is keys themselves, or the ranks of 64-bit keys
	records      []tileop.Record

	count, length    int // a row's keys, without and with padding
	width, tagStride int
}

// newNetwork makes room for rows of length keys and pads them. The rows share tags that count
// from 0, unless ownTags is set; then the caller writes the tags of the keys.
func newNetwork[K tileop.Key](scratch *tileop.Scratch, rows, length, k int, ownTags bool) network[K] {
	width := 1 << log2(2*k-1)
	padded := simd.RoundUp(length, simd.BestStep(width))
	n := network[K]{count: length, length: padded, width: width}
	n.keys = arena.Make[K](scratch, rows*padded)
	if n.narrow, _ = any(n.keys).([]int32); n.narrow == nil {
		n.narrow = arena.Make[int32](scratch, rows*padded)
	}
	n.records = arena.Make[tileop.Record](scratch, rows*width)
	for row := 0; row < len(n.keys); row += padded {
		for i := length; i < padded; i++ {
			n.keys[row+i], n.narrow[row+i] = simd.Lowest[K](), math.MinInt32
		}
	}
	if ownTags {
		n.tagStride = padded / simd.Group
		n.tags = arena.Make[int32](scratch, rows*n.tagStride)
		for i := range n.tags {
			n.tags[i] = paddingTag
		}
	} else {
		n.tags = arena.Make[int32](scratch, padded/simd.Group)
		countGroups(n.tags, 0)
	}
	return n
}

func countGroups(tags []int32, first int) {
	for i := range tags {
		tags[i] = int32(first + i*simd.Group)
	}
}

func (n *network[K]) run(rows int) {
	if wide, ok := any(n.keys).([]int64); ok {
		simd.Ranks(n.narrow, wide, rows, n.count, n.length)
	}
	simd.Best(n.records, n.narrow, n.tags, rows, n.length, n.width, n.tagStride)
}

// selectByNetwork serves a small k. It takes the same two steps as selectByPruning, the best
// blocks and then their best keys, but with a sorting network and a tile of rows at a time.
func (w *worker[K, E, I]) selectByNetwork(b *Batch, block int) {
	tile := min(b.Rows, networkTile(b.Length, simd.Size[E]()))
	stride := max(0, b.Input.Row) / simd.Size[E]()
	// Without blocks, the whole row is the tail that always stays.
	chosen, tail := 0, b.Length
	var first network[K]
	if block > 0 {
		chosen, tail = b.K, b.Length&(block-1)
		first = newNetwork[K](w.Scratch, tile, b.Length>>log2(block), b.K, false)
	}
	final := newNetwork[K](w.Scratch, tile, chosen*block+tail, b.K, block > 0)
	blocks, tails := arena.Make[simd.Run](w.Scratch, tile*chosen), arena.Make[simd.Run](w.Scratch, tile)
	for i := range tails {
		tails[i] = simd.Run{From: i*stride + b.Length - tail, To: i*final.length + chosen*block}
		for j := range chosen {
			blocks[i*chosen+j].To = i*final.length + j*block
		}
		if block > 0 {
			countGroups(final.tags[tails[i].To/simd.Group:][:array.CeilDiv(tail, simd.Group)], b.Length-tail)
		}
	}

	for start := 0; start < b.Rows; start += tile {
		rows, input := min(tile, b.Rows-start), array.RowOf[E](b.Input, start, (b.Rows-start-1)*stride+b.Length)
		if block > 0 {
			if rows == 1 {
				w.rowMaxima(first.keys[:first.count], input, block)
			} else {
				simd.Maxima(first.keys, input, &w.codec, simd.Grid{
					Rows: rows, Blocks: first.count, Block: block, DstStride: first.length, SrcStride: stride,
				})
			}
			first.run(rows)
			listBlocks(blocks[:rows*chosen], &first, &final, chosen, block, stride)
			simd.Encode(final.keys, input, &w.codec, blocks[:rows*chosen], block)
		}
		if tail > 0 {
			simd.Encode(final.keys, input, &w.codec, tails[:rows], tail)
		}
		final.run(rows)
		w.extractTile(b, start, rows, &final)
	}
}

// listBlocks turns the first network's k winners of each row into runs to encode, and into the
// final network's tags.
func listBlocks[K tileop.Key](runs []simd.Run, first, final *network[K], k, block, stride int) {
	for row := 0; row*k < len(runs); row++ {
		listRow(runs[row*k:][:k], first.records[row*first.width:], final.tags[row*final.tagStride:], row*stride, block)
	}
}

func listRow(runs []simd.Run, records []tileop.Record, tags []int32, origin, block int) {
	records, next := records[:len(runs)], 0
	for i, record := range records {
		position := record.Tag(bestMask) * block
		runs[i].From = origin + position
		for end := position + block; position < end; position, next = position+simd.Group, next+1 {
			tags[next] = int32(position)
		}
	}
}

func (w *worker[K, E, I]) extractTile(b *Batch, start, rows int, n *network[K]) {
	for i := range rows {
		records := n.records[i*n.width:][:b.K]
		if b.Unsorted {
			sortByTag(records)
		}
		r := rowOf[E, I](b, start+i)
		tileop.Extract(r.values, r.indices, r.input, records, bestMask)
	}
}

// sortByTag puts a few records in index order, without branches. It drops their keys.
func sortByTag(records []tileop.Record) {
	for i := range records {
		record := records[i] & bestMask
		for j, held := range records[:i] {
			records[j], record = max(held, record), min(held, record)
		}
		records[i] = record
	}
}
