package fused

import (
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

const (
	// longestPrefetched is the bytes of a row that stay in the L2 cache while the one before is read.
	longestPrefetched = 256 << 10
	// mostSelected is the results of the rows that the engine is given together.
	mostSelected = 16 << 10
)

// blockReader finds in a block the items that its keeper should take.
type blockReader[K simd.Key, E simd.Bits] struct {
	*keeper[K, E]
	offset int     // the id of the block's first item
	places []int32 // room for those of the scores that pass a floor
	ahead  int     // the bytes from a score to the one to prefetch
}

// takeBlock offers the tile's rows. Mostly it reads each once, against the row's floor.
func (k *keeper[K, E]) takeBlock(offset int) {
	input, length := k.input(), k.span.Length
	// Where more than a few times K pass, it is cheaper to select afresh.
	room := arena.Make[int32](k.Scratch, min(4*k.K+32, length)+simd.ReachingSlack)
	b := blockReader[K, E]{k, offset, room, simd.PrefetchDistance}
	if k.Threads > 1 || !array.Dense[E](input, length) || k.tally(k.ordinal(0)).end == 0 {
		b.selectAfresh(0, k.rows, 0, length)
		return
	}
	// What follows a row in memory need not be the next one, as in some columns of a wider matrix.
	if bytes := length * simd.Size[E](); input.Row != bytes && bytes <= longestPrefetched {
		b.ahead = input.Row * array.CeilDiv(simd.PrefetchDistance, bytes)
	}
	for i := range k.rows {
		row := k.ordinal(i)
		for start := 0; start < length; start += array.PollGap {
			scores := array.RowOf[E](input.From(i, start), 0, min(array.PollGap, length-start))
			if places, few := b.passing(row, scores); !few {
				b.selectAfresh(i, 1, start, len(scores))
			} else if len(places) > 0 {
				b.takePlaces(row, scores, places, start)
			}
			if start > 0 {
				k.Poll()
			}
		}
	}
}

// passing returns the places of the scores that may beat one of a row's best K, if they are few.
func (b *blockReader[K, E]) passing(row int, scores []E) (places []int32, few bool) {
	tally := b.tally(row)
	floor, losesTies := K(tally.floor), int64(b.offset) >= tally.end
	switch {
	case tally.end == 0:
		return nil, false
	case losesTies && floor == simd.Highest[K]():
		return nil, true
	case losesTies:
		floor++
	}
	return simd.Reaching(b.places, scores, &b.order, floor, len(b.places)-simd.ReachingSlack, b.ahead)
}

func (b *blockReader[K, E]) takePlaces(row int, scores []E, places []int32, start int) {
	mark := b.Scratch.Mark()
	items := makeResults[E](b.Scratch, len(places))
	for i, place := range places {
		items.values[i], items.indices[i] = scores[place], int64(b.offset+start)+int64(place)
	}
	b.take(row, without(items, b.excluded(row)))
	b.Scratch.Release(mark)
}

// selectAfresh has the engine select from a stretch of some of the tile's rows: so many that K are
// left without the excluded.
func (b *blockReader[K, E]) selectAfresh(first, rows, start, length int) {
	excluded := 0
	for i := first; i < first+rows; i++ {
		ids := b.excluded(b.ordinal(i))
		from, _ := slices.BinarySearch(ids, b.offset+start)
		to, _ := slices.BinarySearch(ids, b.offset+start+length)
		excluded = max(excluded, to-from)
	}
	goal := b.goal(min(b.K+excluded, length))
	goal.Unsorted = true
	together, mark := max(1, mostSelected/goal.K), b.Scratch.Mark()
	for end := first + rows; first < end; first += together {
		rows := min(together, end-first)
		found := makeResults[E](b.Scratch, rows*goal.K)
		b.Select(b.Task, found.batch(goal, b.input().From(first, start), rows, length))
		shift(found.indices, b.offset+start)
		for i := range rows {
			b.takeSelected(b.ordinal(first+i), results[E]{found.values[i*goal.K:], found.indices[i*goal.K:]}.front(goal.K))
		}
		b.Scratch.Release(mark)
	}
}

func (b *blockReader[K, E]) takeSelected(row int, items results[E]) {
	if places, few := b.passing(row, items.values); few {
		for i, place := range places {
			items.values[i], items.indices[i] = items.values[place], items.indices[place]
		}
		items = items.front(len(places))
	}
	mark := b.Scratch.Mark()
	b.take(row, without(items, b.excluded(row)))
	b.Scratch.Release(mark)
}

// without drops, in place, the items whose ids are excluded. Both lists ascend.
func without[E simd.Bits](items results[E], excluded []int) results[E] {
	if len(excluded) == 0 {
		return items
	}
	kept := 0
	for i, id := range items.indices {
		next, found := slices.BinarySearch(excluded, int(id))
		if excluded = excluded[next:]; !found {
			items.values[kept], items.indices[kept] = items.values[i], id
			kept++
		}
	}
	return items.front(kept)
}
