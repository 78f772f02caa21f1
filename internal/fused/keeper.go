package fused

import (
	"cmp"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
)

// longestList is the greatest k for which moving items aside beats gathering and cutting them.
const longestList = 16

// Item is a candidate. A greater key wins, and then a lower id.
type Item[K simd.Key, E simd.Bits] struct {
	ID    int64
	Key   K
	Value E
}

func (a *Item[K, E]) beats(b *Item[K, E]) bool { return a.Key > b.Key || a.Key == b.Key && a.ID < b.ID }

func byID[K simd.Key, E simd.Bits](a, b Item[K, E]) int { return cmp.Compare(a.ID, b.ID) }

// Keeper holds the best k items of each of some rows, in whatever order they are offered. A row
// publishes a floor, so that a producer can drop most candidates early. Threads may work on
// different rows.
//
// For a small k a row is a sorted list. Otherwise it gathers what beats its floor, and is cut down
// to k when it has twice as many, which raises the floor.
type Keeper[K simd.Key, E simd.Bits] struct {
	memory            unsafe.Pointer
	k, room, rowBytes int
}

// tally comes before a row's items. Once it holds k, the floor is an item that k of them reach.
type tally[K simd.Key, E simd.Bits] struct {
	held  int
	floor Item[K, E]
}

// NewKeeper returns a keeper, for a k from 1, over RowBytes of memory for each row. Memory that is
// all zero holds no items.
func NewKeeper[K simd.Key, E simd.Bits](memory unsafe.Pointer, k int) Keeper[K, E] {
	room := k
	if k > longestList {
		room = 2 * k
	}
	return Keeper[K, E]{memory, k, room, simd.Size[tally[K, E]]() + room*simd.Size[Item[K, E]]()}
}

// RowBytes returns the memory of one row.
func (p *Keeper[K, E]) RowBytes() int { return p.rowBytes }

func (p *Keeper[K, E]) tally(row int) *tally[K, E] {
	return (*tally[K, E])(unsafe.Add(p.memory, row*p.rowBytes))
}

func (p *Keeper[K, E]) slots(t *tally[K, E]) []Item[K, E] {
	return unsafe.Slice((*Item[K, E])(unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t))), p.room)
}

// held returns a row's items, among which are its best k.
func (p *Keeper[K, E]) held(row int) []Item[K, E] {
	t := p.tally(row)
	return p.slots(t)[:t.held]
}

// Floor returns the least key with which an item might be kept, if its id is firstID or more. It
// reports false while any item would be.
func (p *Keeper[K, E]) Floor(row int, firstID int64) (K, bool) {
	t := p.tally(row)
	switch {
	case t.held < p.k:
		return simd.Lowest[K](), false
	case firstID > t.floor.ID && t.floor.Key < simd.Highest[K]():
		return t.floor.Key + 1, true
	}
	return t.floor.Key, true
}

// Offer gives a row some items, whose ids it does not hold. It leaves scratch as it was.
func (p *Keeper[K, E]) Offer(scratch *arena.Arena, row int, items []Item[K, E]) {
	t := p.tally(row)
	if p.k <= longestList {
		p.insert(t, items)
		return
	}
	slots := p.slots(t)
	for i := range items {
		item := &items[i]
		if t.held >= p.k && !item.beats(&t.floor) {
			continue
		}
		if t.held == p.room { // First, so that a cut which finds no memory loses nothing.
			if p.cut(scratch, t); !item.beats(&t.floor) {
				continue
			}
		}
		slots[t.held] = *item
		if t.held++; t.held == p.k {
			t.floor = worstOf(slots[:p.k])
		}
	}
}

// insert begins at the better end, as each of some rising items would displace the one before.
func (p *Keeper[K, E]) insert(t *tally[K, E], items []Item[K, E]) {
	list, held, next, step := p.slots(t), t.held, 0, 1
	if last := len(items) - 1; last > 0 && items[last].Key > items[0].Key {
		next, step = last, -1
	}
	for ; uint(next) < uint(len(items)); next += step {
		item, place := &items[next], held
		if held < len(list) {
			held++
		} else if place--; !item.beats(&list[place]) {
			continue
		}
		for ; place > 0 && item.beats(&list[place-1]); place-- {
			list[place] = list[place-1]
		}
		list[place] = *item
	}
	if t.held = held; held == len(list) {
		t.floor = list[held-1]
	}
}

func worstOf[K simd.Key, E simd.Bits](items []Item[K, E]) Item[K, E] {
	worst := items[0]
	for i := range items {
		if worst.beats(&items[i]) {
			worst = items[i]
		}
	}
	return worst
}

// cut leaves the best k of a row's items.
func (p *Keeper[K, E]) cut(scratch *arena.Arena, t *tally[K, E]) {
	mark, items := scratch.Mark(), p.slots(t)[:t.held]
	keys, tied := keysOf(scratch, items), arena.Make[int64](scratch, len(items))[:0]
	key, ties := engine.KthKey(scratch, keys, p.k)
	for i, other := range keys {
		if other == key {
			tied = append(tied, ^items[i].ID)
		}
	}
	last, _ := engine.KthKey(scratch, tied, ties)
	kept := 0
	for i, other := range keys {
		wins := simd.One(other > key) | simd.One(other == key)&simd.One(items[i].ID <= ^last)
		items[kept] = items[i]
		kept += wins
	}
	t.held, t.floor = kept, Item[K, E]{ID: ^last, Key: key}
	scratch.Release(mark)
}

func keysOf[K simd.Key, E simd.Bits](scratch *arena.Arena, items []Item[K, E]) []K {
	keys := arena.Make[K](scratch, simd.RoundUp(len(items), simd.Group))[:len(items)]
	for i := range items {
		keys[i] = items[i].Key
	}
	return keys
}

// Write gives a row's best k, the best first, and fills up with the worst value and -1.
func (p *Keeper[K, E]) Write(scratch *arena.Arena, row int, values []E, ids []int64, worst E) {
	mark, best := scratch.Mark(), p.held(row)
	if p.k > longestList && len(best) > 0 {
		best = p.sorted(scratch, p.tally(row))
	}
	for i := range best {
		values[i], ids[i] = best[i].Value, best[i].ID
	}
	if len(best) < len(ids) {
		fill(values[len(best):], worst)
		fill(ids[len(best):], -1)
	}
	scratch.Release(mark)
}

func (p *Keeper[K, E]) sorted(scratch *arena.Arena, t *tally[K, E]) []Item[K, E] {
	if t.held > p.k {
		p.cut(scratch, t)
	}
	items, sorted := p.slots(t)[:t.held], arena.Make[Item[K, E]](scratch, t.held)
	ranking := engine.Rank(scratch, keysOf(scratch, items), len(items))
	for rank := range sorted {
		sorted[rank] = items[ranking.Index(rank)]
	}
	for first, end := 0, 1; first < len(sorted); first, end = end, end+1 {
		for end < len(sorted) && sorted[end].Key == sorted[first].Key {
			end++
		}
		if end > first+1 {
			slices.SortFunc(sorted[first:end], byID)
		}
	}
	return sorted
}
