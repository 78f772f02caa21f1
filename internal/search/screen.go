package search

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// screening is a call's way through the screen.
type screening struct {
	*job
	frame
	catalogue *catalogue
	panels    unsafe.Pointer
	ready     int // the places that have panels already
	hunts     []hunt
	proven    []bool
}

// screen answers the queries that it can, and returns the others.
func (j *job) screen(scratch *arena.Arena, queries []int, r route) (left []int) {
	s := &screening{job: j, catalogue: &j.catalogue}
	if r == quantising {
		s.catalogue = j.catalogue.listed(scratch)
	} else {
		s.ready = j.items.count &^ (simd.PanelItems - 1)
	}
	if j.Prepared != nil {
		s.frame, s.panels = layOut(j.Prepared, j.items.length)
	} else {
		s.frame, _ = layOut(arena.Make[byte](scratch, PreparedBytes(j.Metric, 0, j.items.length)+1), j.items.length)
		s.fit(array.Alone(scratch), &j.items, s.catalogue, j.Metric, 64)
	}
	p := plan{catalogue: s.catalogue, cost: j.costOf(r), bytes: 12 * (j.candidateRoom() + simd.BlockItems), tile: simd.TileQueries, begin: s.begin, scan: s.scan, finish: s.finish}
	left = queries[:0]
	p.goOn = func(r *round) bool {
		before := len(left)
		for i, query := range r.queries {
			if !s.proven[i] {
				left = append(left, query)
			}
		}
		return len(left)-before < len(r.queries)
	}
	rest := j.inRounds(scratch, queries, p)
	return append(left, rest...)
}

func (s *screening) begin(r *round, scratch *arena.Arena) {
	s.hunts, s.proven = slices.Grow(s.hunts[:0], len(r.keepers)), arena.Make[bool](scratch, len(r.queries))
	for range r.keepers {
		s.hunts = append(s.hunts, newHunt(scratch, s.candidateRoom(), s.k))
	}
}

// screener is a screening on one thread.
type screener struct {
	*screening
	share
	array.Task
	scorer   *scorer
	verdicts *simd.Verdicts
	left     int // the queries that are not given up
}

func (s *screener) hunt(query int) *hunt { return &s.hunts[s.at(query)] }

// block is some panels, with the most E and N of their items.
type block struct {
	simd.Block
	first, count     int
	present          blockMask
	whole            bool // whether all are present
	residual, length float64
	scales, likelies [simd.BlockItems]float32
	places           [simd.BlockItems]int32
}

func (b *block) header(item int) *simd.Header {
	return (*simd.Header)(unsafe.Add(b.First, item/simd.PanelItems*b.Pitch))
}

func (all *screening) scan(task array.Task, own share) {
	s := &screener{all, own, task, all.newScorer(task, rescoredAtOnce), &arena.Make[simd.Verdicts](task.Scratch, 1)[0], own.count}
	tiles, pitch := s.makeTiles(), panelBytes(s.items.length)
	most, pace := blockItems(pitch/simd.PanelItems), array.CeilDiv(cacheLine, len(tiles))
	room := unsafe.Pointer(&arena.Make[byte](task.Scratch, most/simd.PanelItems*pitch)[0])
	var q *quantiser
	b := new(block)
	for b.first, b.places[0] = own.first, -1; b.first < own.end && s.left > 0; b.first += b.count {
		b.count, b.Pitch, b.First, b.Pace = min(most, own.end-b.first), pitch, room, 0
		if b.first < s.ready {
			b.count, b.First, b.Pace = min(b.count, s.ready-b.first), unsafe.Add(s.panels, b.first/simd.PanelItems*pitch), pace
		} else {
			if q == nil {
				q = newQuantiser(task, &s.items, s.catalogue, s.Metric, s.frame, s.Prepared == nil)
			}
			for at := 0; at < b.count; at += simd.PanelItems {
				q.fill(b.header(at), b.first+at, min(simd.PanelItems, b.count-at))
			}
		}
		s.sweep(b, tiles)
	}
}

func (s *screener) makeTiles() []simd.Tile {
	strides, tiles := stridesOf(s.items.length), make([]simd.Tile, array.CeilDiv(s.count, simd.TileQueries))
	r, v, loads := newReader(s.Scratch, &s.job.queries, 1), arena.Make[float64](s.Scratch, 8*strides), arena.Make[float64](s.Scratch, strides)
	for i := range tiles {
		t := &tiles[i]
		t.Queries, t.Listed = min(simd.TileQueries, s.count-i*simd.TileQueries), arena.Make[int32](s.Scratch, strides)[:0]
		t.Fine, t.Coarse = arena.Make[simd.Stride](s.Scratch, strides), arena.Make[simd.Stride](s.Scratch, strides)
		clear(t.Fine)
		clear(t.Coarse)
		for row := range t.Queries {
			h := s.hunt(i*simd.TileQueries + row)
			if r.read(v, s.query(i*simd.TileQueries+row)); s.enter(&h.bound, v, s.frame) {
				s.job.round(&h.bound, t, row, v, loads)
			} else {
				h.giveUp()
				s.left--
			}
		}
		for stride := range t.Coarse {
			if t.Coarse[stride] != (simd.Stride{}) {
				t.Listed = append(t.Listed, int32(stride))
			}
		}
	}
	return tiles
}

func (s *screener) sweep(b *block, tiles []simd.Tile) {
	b.Panels, b.present, b.residual, b.length = array.CeilDiv(b.count, simd.PanelItems), s.catalogue.present(b.first, b.count), 0, 0
	for at := 0; at < b.count; at += simd.PanelItems {
		b.residual, b.length = max(b.residual, b.header(at).Residual), max(b.length, b.header(at).Length)
		*(*[simd.PanelItems]float32)(b.scales[at:]) = b.header(at).Scales
	}
	b.whole = s.catalogue.allowed == s.catalogue.count
	var limits simd.Limits
	for i := range tiles {
		t, first := &tiles[i], i*simd.TileQueries
		for row := range t.Queries {
			h := s.hunt(first + row)
			limits.Starts[row] = h.start(b.residual, b.length)
			limits.Weights[row], limits.Floors[row] = h.weight, math.Float32bits(h.floor)
		}
		if b.Ahead, b.Span = uintptr(b.First), 0; b.Pace > 0 { // The tiles share the next block out.
			b.Span = b.Panels * b.Pitch / len(tiles)
			b.Ahead += uintptr(b.Panels*b.Pitch + i*b.Span)
		}
		simd.Screen(s.verdicts, &limits, t, &b.Block)
		for row := range t.Queries {
			if b.present.passes((*blockMask)(&s.verdicts.Dropped[row])) {
				s.collect(b, first+row, row, float64(limits.Starts[row]))
			}
		}
	}
	s.Poll()
}

// manyPassing is the items of a block above which a pass over all of it finds them sooner.
const manyPassing = 20

// collect makes candidates of the items of a block that passed for a query.
func (s *screener) collect(b *block, query, row int, g float64) {
	h, k := s.hunt(query), s.keeper(query)
	if h.givenUp {
		return
	}
	var passed blockMask
	words, count, before := b.present.passing(&passed, (*blockMask)(&s.verdicts.Dropped[row])), 0, h.count
	for _, word := range &passed {
		count += bits.OnesCount64(word)
	}
	uppers, doubt := (*[simd.BlockItems]float32)(unsafe.Pointer(&s.verdicts.Values[row])), float32(g+min(g, h.spread+h.spreadPerLength*b.length))
	if count > manyPassing && b.whole {
		all := simd.Candidates{Uppers: uppers[:b.count], Likelies: b.likelies[:b.count], Places: b.placeList()}
		simd.ScaleAdd(all.Likelies, b.scales[:b.count], -doubt, all.Uppers)
		h.count = simd.KeepCandidates(&h.Candidates, before, &all, b.count, h.floor)
	} else {
		h.collect(b, &passed, words, uppers, doubt)
	}
	if len(k.excluded) > 0 && k.mayExclude(s.catalogue.id(b.first), s.catalogue.id(b.first+b.count-1)) {
		h.dropExcluded(before, k, s.catalogue)
	}
	if h.count >= h.due {
		s.prune(query, b.first+b.count-s.first)
	}
}

func (h *hunt) collect(b *block, passed *blockMask, words uint, uppers *[simd.BlockItems]float32, doubt float32) {
	count := h.count
	for ; words != 0; words &= words - 1 {
		word := bits.TrailingZeros(words) & 7
		for rest := passed[word]; rest != 0; rest &= rest - 1 {
			i := word*64 + bits.TrailingZeros64(rest)&63
			h.Uppers[count], h.Likelies[count], h.Places[count] = uppers[i], uppers[i]-doubt*b.scales[i], int32(b.first+i)
			count++
		}
	}
	h.count = count
}

// placeList makes the list only for the blocks that need it.
func (b *block) placeList() []int32 {
	if int(b.places[0]) != b.first {
		for i := range b.places {
			b.places[i] = int32(b.first + i)
		}
	}
	return b.places[:b.count]
}
