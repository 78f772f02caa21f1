package fused

import (
	"context"
	"slices"
	"sort"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

const (
	// leastTaskBytes repay the first rows of a task, which nothing has prefetched.
	leastTaskBytes = 1 << 20
	// mostSelected is the results of the rows that the engine is given together.
	mostSelected = 4 << 10
	// mostDropped is the excluded items that may pass a floor, before a row is read without them.
	mostDropped = 32 << 10
	// scoresPerCandidate is the scores that the engine selects from while a keeper takes one item.
	scoresPerCandidate = 64
	// After longestLosingStreak rows whose floors did not help, as with rising scores, only one
	// row in probeGap tries its floor.
	longestLosingStreak, probeGap = 4, 32
)

// blockJob finds in a block the items that a stream should be offered.
type blockJob[K simd.Key, E simd.Bits] struct {
	*stream[K, E]
	offset   int
	selector engine.Selector
}

func (s *stream[K, E]) update(ctx context.Context, block *array.Array, offset int) error {
	length := block.Shape[1]
	if err := s.checkRepeated(ctx, block, offset); err != nil {
		return err
	}
	goal := s.goal(s.Element, length)
	cost := engine.Cost(&goal, length, block.Strides[1])
	// In random order, this share of the best so far are in the block, and each must be taken in.
	fresh := float64(length) / (float64(s.end-s.first) + float64(length))
	cost.Cycles += 50 + fresh*100*float64(goal.K)
	cost.Grain = max(cost.Grain, leastTaskBytes/(length*simd.Size[E]()))
	s.add(offset, offset+length)
	return array.Walk(ctx, &blockJob[K, E]{stream: s, offset: offset}, cost, 1, block)
}

// checkRepeated compares the block with the items that are held from its range of ids.
func (s *stream[K, E]) checkRepeated(ctx context.Context, block *array.Array, offset int) error {
	scores, length := array.Plane{Data: block.Data, Row: block.Strides[0], Step: block.Strides[1]}, block.Shape[1]
	if !s.overlaps(offset, offset+length) {
		return nil
	}
	return s.eachRow(ctx, 0, func(row int, _ *arena.Arena) {
		for _, held := range s.held(row) {
			if place := int(held.ID) - offset; uint(place) < uint(length) {
				s.requireOneScore(row, held, K(simd.KeyOf(&s.order, *array.At[E](scores, row, place))))
			}
		}
	})
}

// Visit implements array.Visitor.
func (j *blockJob[K, E]) Visit(span array.Span, task array.Task) {
	for start, mark := 0, task.Scratch.Mark(); start < span.Length; start += array.PollGap {
		b := blockReader[K, E]{blockJob: j, Task: task, span: &span, scores: span.Planes[0].From(0, start)}
		b.firstID, b.length = j.offset+start, min(array.PollGap, span.Length-start)
		task.Poll()
		b.read()
		task.Scratch.Release(mark)
	}
}

// blockReader reads some columns of some rows of a block.
type blockReader[K simd.Key, E simd.Bits] struct {
	*blockJob[K, E]
	array.Task
	span            *array.Span
	scores          array.Plane
	firstID, length int

	most       int          // the candidates from which it is cheaper to select afresh
	places     []int32      // room for those of a row's candidates
	candidates []Item[K, E] // and for them
}

// read mostly reads each row once, against its floor. The engine serves those that have none, or
// too many scores above it, and neighbours among them together.
func (b *blockReader[K, E]) read() {
	b.most = 2*b.K + 4 + b.length/scoresPerCandidate
	room := min(b.most+min(len(b.Excluded.IDs), mostDropped), b.length)
	b.places, b.candidates = arena.Make[int32](b.Scratch, room+simd.ReachingSlack), arena.Make[Item[K, E]](b.Scratch, room)
	byFloors, waiting := b.Threads == 1 && array.Dense[E](b.scores, b.length), 0
	for i := range b.span.Count {
		excluded, losses := b.excluded(i), i-waiting
		done := byFloors && (losses < longestLosingStreak || losses%probeGap == 0) && b.offerReaching(i, excluded)
		if !done && len(excluded) > b.K+b.length/(4*scoresPerCandidate) {
			b.selectAllowed(i, excluded)
			done = true
		}
		if done {
			if losses > 0 {
				b.selectAfresh(waiting, i)
			}
			waiting = i + 1
		}
	}
	b.selectAfresh(waiting, b.span.Count)
}

func (b *blockReader[K, E]) excluded(i int) []int {
	return b.Excluded.Within(b.span.Ordinal(i), b.firstID, b.firstID+b.length)
}

// offerReaching offers the scores that reach a row's floor, if they are few.
func (b *blockReader[K, E]) offerReaching(i int, excluded []int) bool {
	row, scores := b.span.Ordinal(i), array.RowOf[E](b.scores, i, b.length)
	floor, known := b.Floor(row, int64(b.firstID))
	if !known {
		return false
	}
	places, few := b.reaching(scores, floor, min(b.most+len(excluded), len(b.candidates)))
	if len(places) > 0 {
		items := b.candidates[:len(places)]
		for j, place := range places {
			items[j] = b.item(scores[place], int64(b.firstID)+int64(place))
		}
		b.offer(b.Scratch, row, without(items, excluded))
	}
	return few
}

// reaching is simd.Reaching on a row. What follows that in memory need not be the next row, as in
// some columns of a wider matrix, so its tail prefetches the next one's head.
func (b *blockReader[K, E]) reaching(scores []E, floor K, most int) (places []int32, few bool) {
	size := simd.Size[E]()
	head := (len(scores) - simd.PrefetchDistance/size) &^ (simd.ReachingSlack - 1)
	switch {
	case b.scores.Row == len(scores)*size:
		return simd.Reaching(b.places, scores, &b.order, floor, most, simd.PrefetchDistance)
	case head <= 0:
		return simd.Reaching(b.places, scores, &b.order, floor, most, b.scores.Row*array.CeilDiv(simd.PrefetchDistance, len(scores)*size))
	}
	if places, few = simd.Reaching(b.places, scores[:head], &b.order, floor, most, simd.PrefetchDistance); !few {
		return nil, false
	}
	later, few := simd.Reaching(b.places[len(places):], scores[head:], &b.order, floor, most-len(places), b.scores.Row-head*size)
	for i := range later {
		later[i] += int32(head)
	}
	return b.places[:(len(places)+len(later))*simd.One(few)], few
}

// selectAfresh offers so many of the best in each of some rows that K are left without the excluded.
func (b *blockReader[K, E]) selectAfresh(first, end int) {
	spare := 0
	for i := first; i < end && len(b.Excluded.IDs) > 0; i++ {
		spare = max(spare, len(b.excluded(i)))
	}
	k, mark := min(b.K+spare, b.length), b.Scratch.Mark()
	for together := array.CeilDiv(mostSelected, k); first < end; first += together {
		rows := min(together, end-first)
		found, keys := b.best(b.scores.From(first, 0), rows, b.length, k)
		for i := range rows {
			items := b.candidates[:k]
			for j := range items {
				items[j] = Item[K, E]{int64(b.firstID) + found.indices[i*k+j], keys[i*k+j], found.values[i*k+j]}
			}
			if spare > 0 {
				items = without(items, b.excluded(first+i))
			}
			b.offer(b.Scratch, b.span.Ordinal(first+i), items)
		}
		b.Scratch.Release(mark)
	}
}

// selectAllowed serves a row that excludes many, from a copy without them.
func (b *blockReader[K, E]) selectAllowed(i int, excluded []int) {
	defer b.Scratch.Release(b.Scratch.Mark())
	scores, allowed := packed[E](b.Scratch, b.scores.From(i, 0), 1, b.length), arena.Make[E](b.Scratch, b.length)
	count, next := 0, 0
	for _, id := range excluded {
		count, next = count+copy(allowed[count:], scores[next:id-b.firstID]), id-b.firstID+1
	}
	if count += copy(allowed[count:], scores[next:]); count == 0 {
		return
	}
	found, keys := b.best(array.PlaneOf(allowed, 0), 1, count, min(b.K, count))
	items := b.candidates[:len(keys)]
	for j, place := range found.indices {
		id := b.firstID + int(place)
		id += sort.Search(len(excluded), func(before int) bool { return excluded[before]-before > id })
		items[j] = Item[K, E]{int64(id), keys[j], found.values[j]}
	}
	b.offer(b.Scratch, b.span.Ordinal(i), items)
}

// best returns the best k of each row, sorted only if the keeper gains by it, and their keys.
func (b *blockReader[K, E]) best(scores array.Plane, rows, length, k int) (results[E], []K) {
	goal, found := b.goal(b.Element, length), makeResults[E](b.Scratch, rows*k)
	goal.K, goal.Unsorted = k, b.K > longestList
	b.selector.Select(b.Task, found.batch(goal, scores, rows, length))
	return found, tileop.Keys[K](b.Scratch, found.values, &b.order)
}

// without drops, in place, the items whose ids are among some that ascend.
func without[K simd.Key, E simd.Bits](items []Item[K, E], excluded []int) []Item[K, E] {
	if len(excluded) == 0 {
		return items
	}
	kept, next := items[:0], 0
	for _, item := range items {
		// Where most candidates are excluded, they come in the list's order, and need no search.
		found := next < len(excluded) && excluded[next] == int(item.ID)
		if !found {
			next, found = slices.BinarySearch(excluded, int(item.ID))
		}
		if next += simd.One(found); !found {
			kept = append(kept, item)
		}
	}
	return kept
}
