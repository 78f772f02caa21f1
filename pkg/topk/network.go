package topk

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// paddingTag makes padding lose even to the lowest key.
const paddingTag = 1<<30 - simd.Group

// network runs simd.Best on a tile of rows of keys.
type network struct {
	keys, tags               []int32
	records                  []tileop.Record
	length, width, tagStride int
}

// newNetwork makes room for rows of length keys and pads them. The rows share tags that count
// from 0, unless ownTags is set; then the caller writes the tags of the keys.
func newNetwork(scratch *tileop.Scratch, rows, length, k int, ownTags bool) network {
	width := 1 << log2(2*k-1)
	padded := simd.RoundUp(length, simd.BestStep(width))
	n := network{length: padded, width: width}
	n.keys = arena.Make[int32](scratch, rows*padded)
	n.records = arena.Make[tileop.Record](scratch, rows*width)
	for row := 0; row < len(n.keys); row += padded {
		for i := length; i < padded; i++ {
			n.keys[row+i] = math.MinInt32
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

func (n *network) run(rows int) {
	simd.Best(n.records, n.keys, n.tags, rows, n.length, n.width, n.tagStride)
}

// selectByNetwork serves a small k. It takes the same two steps as selectByPruning, the best
// blocks and then their best keys, but with a sorting network and a tile of rows at a time.
func (w *worker[K, E, I]) selectByNetwork(b *batch[E, I], block int) {
	tile := min(b.count, networkTile(b.length, simd.Size[E]()))
	// Without blocks, the whole row is the tail that always stays.
	chosen, tail := 0, b.length
	var first network
	if block > 0 {
		chosen, tail = b.k, b.length&(block-1)
		first = newNetwork(w.scratch, tile, b.length>>log2(block), b.k, false)
	}
	final := newNetwork(w.scratch, tile, chosen*block+tail, b.k, block > 0)
	blocks, tails := arena.Make[simd.Run](w.scratch, tile*chosen), arena.Make[simd.Run](w.scratch, tile)
	for i := range tails {
		tails[i] = simd.Run{From: i*b.input.stride + b.length - tail, To: i*final.length + chosen*block}
		if block > 0 {
			countGroups(final.tags[tails[i].To/simd.Group:][:ceilDiv(tail, simd.Group)], b.length-tail)
		}
	}

	for start := 0; start < b.count; start += tile {
		rows, input := min(tile, b.count-start), b.input.from(start)
		if block > 0 {
			w.maxima(any(first.keys).([]K), input, simd.Grid{
				Rows: rows, Blocks: b.length >> log2(block), Block: block,
				DstStride: first.length, SrcStride: b.input.stride,
			})
			first.run(rows)
			listBlocks(blocks[:rows*chosen], &first, &final, chosen, block, b.input.stride)
			simd.Encode(final.keys, input, &w.order, blocks[:rows*chosen], block)
		}
		if tail > 0 {
			simd.Encode(final.keys, input, &w.order, tails[:rows], tail)
		}
		final.run(rows)
		w.extractTile(b, start, rows, &final)
	}
}

// listBlocks turns the first network's k winners of each row into runs to encode, and into the
// final network's tags.
func listBlocks(runs []simd.Run, first, final *network, k, block, stride int) {
	mask, groups, tags := simd.BestLayout.TagMask(), block/simd.Group, final.tags
	for row := 0; len(runs) > 0; row, runs = row+1, runs[k:] {
		to := row * final.length
		for i, record := range first.records[row*first.width:][:k] {
			position := record.Tag(mask) * block
			runs[i] = simd.Run{From: row*stride + position, To: to}
			countGroups(tags[uint(to)/simd.Group:][:groups], position)
			to += block
		}
	}
}

func (w *worker[K, E, I]) extractTile(b *batch[E, I], start, rows int, n *network) {
	mask := simd.BestLayout.TagMask()
	for i := range rows {
		records := n.records[i*n.width:][:b.k]
		if w.unsorted {
			sortByTag(records, mask)
		}
		tileop.Extract(b.values.from(start+i), b.indices.from(start+i), b.input.from(start+i), records, mask)
	}
}

// sortByTag puts a few records in index order, without branches. It drops their keys.
func sortByTag(records []tileop.Record, mask tileop.Record) {
	for i := range records {
		record := records[i] & mask
		for j, held := range records[:i] {
			records[j], record = max(held, record), min(held, record)
		}
		records[i] = record
	}
}
