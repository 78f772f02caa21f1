package fused

import (
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// keeper is a Running on one thread. A row gathers the items that pass its floor, unsorted. When
// its room is full the engine cuts it down to K, which raises the floor. Its items are results
// whose indices are ids.
type keeper[K simd.Key, E simd.Bits] struct {
	*Running
	*tile
	order  tileop.Order
	places []int32 // room for those of a piece's scores that pass
	ahead  int     // the bytes from a score to the one to prefetch
}

func (k *keeper[K, E]) room(row int) results[E] {
	return results[E]{slot[E](k.Scores.Data, row, 2*k.K), slot[int64](k.IDs, row, 2*k.K)}
}

// take adds items to a row.
func (k *keeper[K, E]) take(row int, items results[E]) {
	tally, room := k.tally(row), k.room(row)
	count := tally.held + len(items.values)
	if count < k.K || count <= len(room.values) && tally.end > 0 {
		room.put(tally.held, items)
		tally.held = count
		return
	}
	all := makeResults[E](k.Scratch, count)
	all.put(0, room.front(tally.held))
	all.put(tally.held, items)
	kept := k.bestOf(all, room, true)
	if tally.held = len(kept.values); tally.held == k.K {
		floor, _ := simd.Span(tileop.Keys[K](k.Scratch, kept.values, &k.order))
		tally.floor, tally.end = int64(floor), kept.indices[k.K-1]+1
	}
}

func (k *keeper[K, E]) writeResult(row int, result results[E]) {
	goal, found := k.goal(0), 0
	if held := k.tally(row).held; held > 0 {
		found = len(k.bestOf(k.room(row).front(held), result, false).values)
	}
	fill(result.values[found:], E(goal.Worst()))
	fill(result.indices[found:], -1)
}

// bestOf writes the best K of some items to the front of dst, and returns that.
func (k *keeper[K, E]) bestOf(items, dst results[E], inOrderOfIDs bool) results[E] {
	items = byID(k.Scratch, items)
	goal := k.goal(min(k.K, len(items.values)))
	goal.Unsorted, dst = inOrderOfIDs, dst.front(goal.K)
	engine.Select(k.Scratch, dst.batch(goal, array.PlaneOf(items.values, 0), 1, len(items.values)))
	for i, place := range dst.indices {
		dst.indices[i] = items.indices[place]
	}
	return dst
}

// byID returns items by ascending id, each once, so that the engine gives a tie to the lower id.
func byID[E simd.Bits](scratch *arena.Arena, items results[E]) results[E] {
	count, ascending := len(items.indices), 1
	for ascending < count && items.indices[ascending-1] < items.indices[ascending] {
		ascending++
	}
	if ascending == count {
		return items
	}
	sorted, goal := makeResults[int64](scratch, count), engine.Goal{Element: dtype.Int64, Index: dtype.Int64, K: count}
	engine.Select(scratch, sorted.batch(goal, array.PlaneOf(items.indices, 0), 1, count))
	distinct := results[E]{arena.Make[E](scratch, count)[:0], sorted.values[:0]}
	for i, id := range sorted.values {
		if last := len(distinct.indices) - 1; last < 0 || id != distinct.indices[last] {
			distinct.values, distinct.indices = append(distinct.values, items.values[sorted.indices[i]]), append(distinct.indices, id)
		}
	}
	return distinct
}

const (
	// longestPiece bounds the scratch of a row, and the time between two looks at the context.
	longestPiece = 1 << 18
	// stagedPiece is the elements of each of a tile's rows that are copied at once, if they lie apart.
	stagedPiece = 4096
	// longestPrefetched is the bytes of a row that stay in the L2 cache while the one before is read.
	longestPrefetched = 256 << 10
)

// takeBlock offers the tile's rows, whose first items have the id offset.
func (k *keeper[K, E]) takeBlock(offset int) {
	input, length := k.input(), k.span.Length
	if k.Threads > 1 {
		k.take(k.ordinal(0), k.bestInPiece(k.ordinal(0), array.RowOf[E](input, 0, length), offset))
		return
	}
	// Where more than a few times K pass, it is cheaper to select from the piece afresh.
	k.places = arena.Make[int32](k.Scratch, min(4*k.K+32, longestPiece)+simd.ReachingSlack)
	// What follows a row in memory need not be the next one, as in some columns of a wider matrix.
	k.ahead = simd.PrefetchDistance
	if bytes := length * simd.Size[E](); input.Row != bytes && bytes <= longestPrefetched && array.Dense[E](input, length) {
		k.ahead = input.Row * array.CeilDiv(simd.PrefetchDistance, bytes)
	}
	together, piece, mark := 1, longestPiece, k.Scratch.Mark()
	if !array.Dense[E](input, length) {
		together, piece = tileRows(stagedPiece), stagedPiece
	}
	for first := 0; first < k.rows; first += together {
		for start := 0; start < length; start += piece {
			rows, count := min(together, k.rows-first), min(piece, length-start)
			scores := packed[E](k.Scratch, input.From(first, start), rows, count)
			for i := range rows {
				k.takePiece(k.ordinal(first+i), scores[i*count:][:count], offset+start)
			}
			k.Scratch.Release(mark)
			if start > 0 {
				k.Poll()
			}
		}
	}
}

// takePiece reads some of a row once, and takes the few scores that pass its floor.
func (k *keeper[K, E]) takePiece(row int, scores []E, offset int) {
	places, few := k.passing(k.tally(row), scores, offset)
	if few && len(places) == 0 {
		return
	}
	mark := k.Scratch.Mark()
	if few {
		items := makeResults[E](k.Scratch, len(places))
		for i, place := range places {
			items.values[i], items.indices[i] = scores[place], int64(offset)+int64(place)
		}
		k.take(row, without(items, k.excluded(row)))
	} else {
		k.take(row, k.bestInPiece(row, scores, offset))
	}
	k.Scratch.Release(mark)
}

// passing returns the places of the scores that may beat one of a row's best K, if they are few.
func (k *keeper[K, E]) passing(tally *tally, scores []E, offset int) (places []int32, few bool) {
	floor := K(tally.floor)
	if tally.end == 0 {
		return nil, false
	}
	if losesTies := int64(offset) >= tally.end; losesTies && floor == simd.Highest[K]() {
		return nil, true
	} else if losesTies {
		floor++
	}
	return simd.Reaching(k.places, scores, &k.order, floor, len(k.places)-simd.ReachingSlack, k.ahead)
}

// bestInPiece returns at least the best K items that are not excluded, by ascending id.
func (k *keeper[K, E]) bestInPiece(row int, scores []E, offset int) results[E] {
	excluded := k.excludedIn(row, offset, len(scores))
	goal := k.goal(min(k.K+len(excluded), len(scores)))
	goal.Unsorted = true
	items := makeResults[E](k.Scratch, goal.K)
	k.Select(k.Task, items.batch(goal, array.PlaneOf(scores, 0), 1, len(scores)))
	shift(items.indices, offset)
	return without(items, excluded)
}

func (k *keeper[K, E]) excludedIn(row, offset, length int) []int {
	ids := k.excluded(row)
	first, _ := slices.BinarySearch(ids, offset)
	end, _ := slices.BinarySearch(ids, offset+length)
	return ids[first:end]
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
