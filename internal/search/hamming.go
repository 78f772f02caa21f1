package search

import (
	"math"
	"math/bits"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// Counting bits is exact, so Hamming needs no bound. Interleaving costs less than the trip to
// memory, so its index needs nothing prepared.

const pieceBytes = 16 // that simd.Interleave takes of a row at a time

func (j *job) hammingPlan(scratch *arena.Arena) plan {
	p := plan{catalogue: &j.catalogue, tile: simd.TileQueries, finish: j.writeRound}
	if j.catalogue.allowed < j.catalogue.count/4 {
		p.catalogue = j.catalogue.listed(scratch)
	}
	bytes := float64(p.catalogue.count) * float64(j.items.length+8)
	perPart := float64(2000 + 400*j.k)
	p.cost = cost{bytes/24 + perPart, perPart, bytes / bytesPerCycle}
	p.scan = func(task array.Task, s share) { j.scanBits(task, p.catalogue, s) }
	return p
}

func (j *job) scanBits(task array.Task, c *catalogue, own share) {
	width := simd.RoundUp(max(1, j.items.length), pieceBytes)
	most, tiles := blockItems(width), j.bitTiles(task.Scratch, &own, width)
	lines, staged := arena.Make[simd.PanelLine](task.Scratch, most/simd.PanelItems*width/4), arena.Make[uint8](task.Scratch, simd.PanelItems*width)
	clear(staged)
	verdicts, limits := &arena.Make[simd.Verdicts](task.Scratch, 1)[0], new(simd.Limits)
	b := simd.Block{First: unsafe.Pointer(&lines[0]), Pitch: simd.PanelItems * width, Ahead: uintptr(unsafe.Pointer(limits))}
	for first := own.first; first < own.end; first += most {
		count := min(most, own.end-first)
		b.Panels = array.CeilDiv(count, simd.PanelItems)
		for panel := range b.Panels {
			j.interleave(lines[panel*width/4:][:width/4], staged, c, first+panel*simd.PanelItems)
		}
		present := c.present(first, count)
		for i := range tiles {
			for row := range tiles[i].Queries {
				if limits.Floors[row] = math.MaxInt32; own.keeper(i*simd.TileQueries+row).floor <= 0 {
					limits.Floors[row] = uint32(int32(-own.keeper(i*simd.TileQueries+row).floor) - 1)
				}
			}
			simd.Hamming(verdicts, limits, &tiles[i], &b)
			for row := range tiles[i].Queries {
				if present.passes((*blockMask)(&verdicts.Dropped[row])) {
					j.keepNearest(task, own.keeper(i*simd.TileQueries+row), verdicts, row, &present, c, first)
				}
			}
		}
		task.Poll()
	}
}

func (j *job) bitTiles(scratch *arena.Arena, own *share, width int) []simd.Tile {
	tiles, query := make([]simd.Tile, array.CeilDiv(own.count, simd.TileQueries)), arena.Make[int8](scratch, width)
	clear(query)
	for i := range tiles {
		t := &tiles[i]
		t.Queries, t.Fine = min(simd.TileQueries, own.count-i*simd.TileQueries), arena.Make[simd.Stride](scratch, array.CeilDiv(max(1, j.items.length), 8))
		for row := range t.Queries {
			gather(query, width, &j.queries, []int{own.query(i*simd.TileQueries + row)})
			for stride := range t.Fine {
				t.Fine[stride][row] = [8]int8(query[8*stride:])
			}
		}
	}
	return tiles
}

// interleave makes a panel of the items from a place on.
func (j *job) interleave(lines []simd.PanelLine, staged []uint8, c *catalogue, first int) {
	v, width := &j.items, 4*len(lines)
	// Half a piece too many is never counted, and may be read if the next row lies there.
	whole := v.length == width || v.length == width-8 && v.Row == v.length && first+simd.PanelItems < v.count
	if c.list == nil && v.dense() && whole && first+simd.PanelItems <= v.count {
		rows := v.From(first, 0)
		simd.Interleave(lines, rows.Data, v.Row, v.streams(first))
		return
	}
	var room [simd.PanelItems]int
	gather(staged, width, v, c.ids(room[:], first))
	simd.Interleave(lines, unsafe.Pointer(&staged[0]), width, simd.Streams{First: uintptr(unsafe.Pointer(&staged[0]))})
}

func (j *job) keepNearest(task array.Task, k *keeper, v *simd.Verdicts, row int, present *blockMask, c *catalogue, first int) {
	var passed blockMask
	for words := present.passing(&passed, (*blockMask)(&v.Dropped[row])); words != 0; words &= words - 1 {
		word := bits.TrailingZeros(words) & 7
		for rest := passed[word]; rest != 0; rest &= rest - 1 {
			i := word*64 + bits.TrailingZeros64(rest)&63
			if score, id := -float64(v.Values[row][i]), c.id(first+i); !(score <= k.floor) && !k.excludes(id) && k.add(score, id) >= keeperRoom(j.k) {
				j.cut(task, k)
			}
		}
	}
}
