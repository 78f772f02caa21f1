package fused

import (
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
	order tileop.Order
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
	kept := k.bestOf(all, makeResults[E](k.Scratch, k.K), true) // not into the room, which an abandoned call would spoil
	room.put(0, kept)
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
	items = k.byID(items)
	goal := k.goal(min(k.K, len(items.values)))
	goal.Unsorted, dst = inOrderOfIDs, dst.front(goal.K)
	k.Select(k.Task, dst.batch(goal, array.PlaneOf(items.values, 0), 1, len(items.values)))
	for i, place := range dst.indices {
		dst.indices[i] = items.indices[place]
	}
	return dst
}

// byID returns items by ascending id, each once, so that the engine gives a tie to the lower id.
func (k *keeper[K, E]) byID(items results[E]) results[E] {
	count, ascending := len(items.indices), 1
	for ascending < count && items.indices[ascending-1] < items.indices[ascending] {
		ascending++
	}
	if ascending == count {
		return items
	}
	sorted, goal := makeResults[int64](k.Scratch, count), engine.Goal{Element: dtype.Int64, Index: dtype.Int64, K: count}
	k.Select(k.Task, sorted.batch(goal, array.PlaneOf(items.indices, 0), 1, count))
	distinct := results[E]{arena.Make[E](k.Scratch, count)[:0], sorted.values[:0]}
	for i, id := range sorted.values {
		if last := len(distinct.indices) - 1; last < 0 || id != distinct.indices[last] {
			distinct.values, distinct.indices = append(distinct.values, items.values[sorted.indices[i]]), append(distinct.indices, id)
		}
	}
	return distinct
}
