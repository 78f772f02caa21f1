package search

import (
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// hunt is one query's state in one part of the screen.
//
// Rescoring costs a trip to memory, so the items that pass wait as candidates, and most are dropped
// later. The floor that drops them is a guess at the k-th score, from what each is likely to reach.
// The guess is checked at the end, against the exact score. If it was too high, or if so many pass
// that the screen is no gain, the query is given up, and the direct route answers it.
type hunt struct {
	floor, guess float32 // in the terms of u; guess is the highest that has been used
	givenUp      bool
	count, due   int // due is the count at which to prune
	simd.Candidates
	bound
	rescored int
}

func newHunt(scratch *arena.Arena, room, k int) hunt {
	lowest := float32(math.Inf(-1))
	return hunt{floor: lowest, guess: lowest, due: k, Candidates: makeCandidates(scratch, room+simd.BlockItems)}
}

func makeCandidates(scratch *arena.Arena, room int) simd.Candidates {
	return simd.Candidates{Uppers: arena.Make[float32](scratch, room), Likelies: arena.Make[float32](scratch, room), Places: arena.Make[int32](scratch, room)}
}

func (h *hunt) giveUp() { h.givenUp, h.floor, h.count = true, float32(math.Inf(1)), 0 }

// raise lifts the floor, and drops the candidates below it.
func (h *hunt) raise(floor float32) {
	if floor > h.floor {
		h.floor = floor
	}
	h.count = simd.KeepCandidates(&h.Candidates, 0, &h.Candidates, h.count, h.floor)
}

// dropExcluded looks at the candidates from one on.
func (h *hunt) dropExcluded(from int, k *keeper, c *catalogue) {
	kept := from
	for i := from; i < h.count; i++ {
		if !k.excludes(c.id(int(h.Places[i]))) {
			h.Uppers[kept], h.Likelies[kept], h.Places[kept] = h.Uppers[i], h.Likelies[i], h.Places[i]
			kept++
		}
	}
	h.count = kept
}

// ordered maps a float's bits to an integer in the same order, and back.
func ordered(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

// guessFrom returns a floor that k of some candidates are likely to reach, and few more. It halves
// a range of floats until their count is close enough, which is cheaper than to find the k-th.
func (j *job) guessFrom(b *bound, likelies []float32) float32 {
	const infinity = 0x7F80_0000
	if len(likelies) < j.k {
		return float32(math.Inf(-1))
	}
	least, most := simd.Span(unsafe.Slice((*int32)(unsafe.Pointer(&likelies[0])), len(likelies)))
	low, high := int(^int32(infinity)), min(infinity, int(max(ordered(least), ordered(most))))
	if least^most >= 0 { // They have one sign.
		low = max(low, int(min(ordered(least), ordered(most)))-1)
	}
	asFloat := func(key int) float32 { return math.Float32frombits(uint32(ordered(int32(key)))) }
	for high-low > 1 {
		middle := (low + high) >> 1
		if above := simd.CountAbove(likelies, asFloat(middle)); above < j.k {
			high = middle
		} else if low = middle; above <= j.k+j.k/16 {
			break
		}
	}
	if low >= infinity-1 {
		return float32(math.Inf(-1))
	}
	return asFloat(low) - j.leeway(b, asFloat(low))
}

// prune makes room for more candidates, when a query has seen some items of its part.
func (s *screener) prune(query, seen int) {
	h, room := s.hunt(query), s.candidateRoom()
	h.guess = max(h.guess, s.guessFrom(&h.bound, h.Likelies[:h.count]))
	if h.raise(h.guess); h.count > room*2/3 {
		if h.rescored += h.count; h.rescored > s.mostRescored(seen, s.end-s.first) {
			h.giveUp()
			s.left--
			return
		}
		k := s.keeper(query)
		s.scorer.rescore(s.query(query), s.catalogue, unsafe.Slice(h, 1), unsafe.Slice(k, 1))
		s.cut(s.Task, k)
		h.raise(s.floorOf(&h.bound, s.frame, k.floor))
	}
	h.due = min(room, h.count+h.count/2+16)
}

// rescoredAtOnce is few, since the first of them are not prefetched.
const rescoredAtOnce = 8

// rescore turns all of a query's candidates into exact scores.
func (s *scorer) rescore(query int, c *catalogue, hunts []hunt, keepers []keeper) {
	defer s.Scratch.Release(s.Scratch.Mark())
	tile := s.makeTile([]int{query})
	for part := range hunts {
		h := &hunts[part]
		ids := arena.Make[int](s.Scratch, h.count)
		for i, place := range h.Places[:h.count] {
			ids[i] = c.id(int(place))
		}
		for h.count = 0; len(ids) > 0; ids = ids[len(s.ids):] {
			s.Poll()
			s.take(ids, min(s.most, len(ids)), false)
			s.sumUp(&tile, s.Metric.isDistance())
			s.keep(&keepers[part], s.sumsOf(0), 0, tile.lengths[0])
		}
	}
}

// finish writes the results of some of a round's queries, and notes which are proven.
func (s *screening) finish(task array.Task, r *round, first, end int) {
	scorer := s.newScorer(task, rescoredAtOnce)
	for query, mark := first, task.Scratch.Mark(); query < end; query++ {
		hunts, keepers := s.hunts[query*r.parts:][:r.parts], r.keepersOf(query)
		guess := s.lastGuess(task.Scratch, hunts)
		if s.proven[query] = guess == guess; s.proven[query] {
			scorer.rescore(r.queries[query], s.catalogue, hunts, keepers)
			last := s.write(task, r.queries[query], keepers)
			s.proven[query] = guess < -math.MaxFloat32 || guess <= s.floorOf(&hunts[0].bound, s.frame, last)
		}
		task.Scratch.Release(mark)
	}
}

// lastGuess prunes all parts' candidates together. It returns the highest guess that any has used,
// or NaN if one is given up.
func (s *screening) lastGuess(scratch *arena.Arena, hunts []hunt) float32 {
	likelies, guess := arena.Make[float32](scratch, len(hunts)*len(hunts[0].Likelies))[:0], hunts[0].guess
	for i := range hunts {
		if hunts[i].givenUp {
			return float32(math.NaN())
		}
		likelies, guess = append(likelies, hunts[i].Likelies[:hunts[i].count]...), max(guess, hunts[i].guess)
	}
	guess = max(guess, s.guessFrom(&hunts[0].bound, likelies))
	for i := range hunts {
		hunts[i].raise(guess)
	}
	return guess
}
