package fused

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// Running is the best K items so far in each row of a stream of scores. An item that is offered
// again counts once, so an abandoned operation may be repeated. A refused one changes nothing.
type Running struct {
	Ordering
	Element  dtype.Type
	Rows     int
	Excluded Exclusions

	// State has StateWords, which are 0 at first. The caller owns it, so that it outlives this
	// runtime in a forked child.
	State []int64
}

// seen begins the state: all the ids that were ever offered lie from first up to end.
type seen struct{ first, end int }

func (s *seen) overlaps(first, end int) bool { return first < s.end && s.first < end }

func (s *seen) add(first, end int) {
	if s.end > 0 {
		first, end = min(first, s.first), max(end, s.end)
	}
	s.first, s.end = first, end
}

// StateWords returns the length of State.
func (r *Running) StateWords() (int, error) {
	if err := r.checkKept(r.Rows); err != nil {
		return 0, err
	}
	narrow, wide := NewKeeper[int32, uint32](nil, r.K), NewKeeper[int64, uint64](nil, r.K)
	rowBytes := narrow.RowBytes()
	if r.Element.Size() == 8 {
		rowBytes = wide.RowBytes()
	}
	return (simd.Size[seen]() + r.Rows*rowBytes) / 8, nil
}

// Update offers a block: a matrix with the scores of the items from Offset on.
type Update struct {
	Running
	Block  array.Array
	Offset int
}

// RunContext changes the state.
func (u *Update) RunContext(ctx context.Context) error {
	shape := u.Block.Shape
	switch {
	case len(shape) != 2 || shape[0] != u.Rows || u.Block.DType != u.Element:
		return fault.New(fault.Parameter,
			"the scores are %v, shaped [%s]; pass %d rows of %v", u.Block.DType, fault.List(shape), u.Rows, u.Element)
	case u.Offset < 0 || u.Offset > math.MaxInt-shape[1]:
		return fault.New(fault.Parameter,
			"offset=%d is out of range for a block of %d items; use 0 to %d", u.Offset, shape[1], math.MaxInt-shape[1])
	case u.K == 0 || u.Block.Size() == 0:
		return nil
	}
	return u.open().update(ctx, &u.Block, u.Offset)
}

// Merge offers the result of another Running: K elements and K int64 ids for each row.
type Merge struct {
	Running
	Values, Indices unsafe.Pointer
}

// RunContext changes the state.
func (m *Merge) RunContext(ctx context.Context) error {
	if m.K == 0 || m.Rows == 0 {
		return nil
	}
	return m.open().merge(ctx, m.Values, m.Indices)
}

// Result writes K elements and K int64 ids for each row, filled up with the worst value and -1.
type Result struct {
	Running
	Values, Indices unsafe.Pointer
}

// RunContext writes the outputs.
func (r *Result) RunContext(ctx context.Context) error {
	if r.K == 0 || r.Rows == 0 {
		return nil
	}
	return r.open().result(ctx, r.Values, r.Indices)
}

// anyStream is a stream of any width of element.
type anyStream interface {
	update(ctx context.Context, block *array.Array, offset int) error
	merge(ctx context.Context, values, ids unsafe.Pointer) error
	result(ctx context.Context, values, ids unsafe.Pointer) error
}

// stream is a Running during one operation.
type stream[K simd.Key, E simd.Bits] struct {
	*Running
	Keeper[K, E]
	*seen
	order simd.Codec

	repeats bool // whether a row holds an item that this operation offers
}

func (r *Running) open() anyStream {
	if words, _ := r.StateWords(); len(r.State) != words {
		panic("the state of a running top-k has another size than its settings need")
	}
	switch r.Element.Size() {
	case 1:
		return openAs[int32, uint8](r)
	case 2:
		return openAs[int32, uint16](r)
	case 4:
		return openAs[int32, uint32](r)
	}
	return openAs[int64, uint64](r)
}

func openAs[K simd.Key, E simd.Bits](r *Running) *stream[K, E] {
	state := unsafe.Pointer(&r.State[0])
	keeper := NewKeeper[K, E](unsafe.Add(state, simd.Size[seen]()), r.K)
	return &stream[K, E]{Running: r, Keeper: keeper, seen: (*seen)(state), order: r.codec(r.Element)}
}

func (s *stream[K, E]) item(value E, id int64) Item[K, E] {
	return Item[K, E]{id, K(simd.KeyOf(&s.order, value)), value}
}

// eachRow does work of some cycles for each row. With none, it takes them in order on one thread,
// so that a check finds the same fault every time.
func (s *stream[K, E]) eachRow(ctx context.Context, cycles float64, do func(row int, scratch *arena.Arena)) error {
	return array.WalkParts(ctx, array.JobFunc(func(first, end int, task array.Task) {
		mark, rowsPerPoll := task.Scratch.Mark(), array.CeilDiv(array.PollGap, s.K)
		for row := first; row < end; row++ {
			if row%rowsPerPoll == 0 {
				task.Poll()
			}
			do(row, task.Scratch)
			task.Scratch.Release(mark)
		}
	}), array.Cost{Cycles: cycles}, s.Rows)
}

func (s *stream[K, E]) result(ctx context.Context, values, ids unsafe.Pointer) error {
	worst := E(s.worst(s.Element))
	return s.eachRow(ctx, 30*float64(s.K), func(row int, scratch *arena.Arena) {
		s.Write(scratch, row, array.Slot[E](values, row, s.K), array.Slot[int64](ids, row, s.K), worst)
	})
}

func (s *stream[K, E]) merge(ctx context.Context, values, ids unsafe.Pointer) error {
	itemsOf := func(row int, scratch *arena.Arena) []Item[K, E] {
		items, values := arena.Make[Item[K, E]](scratch, s.K)[:0], array.Slot[E](values, row, s.K)
		for i, id := range array.Slot[int64](ids, row, s.K) {
			if id >= 0 {
				items = append(items, s.item(values[i], id))
			}
		}
		return items
	}
	widened := *s.seen
	err := s.eachRow(ctx, 0, func(row int, scratch *arena.Arena) {
		s.checkMerged(scratch, row, itemsOf(row, scratch), &widened)
	})
	if err != nil {
		return err
	}
	*s.seen = widened
	return s.eachRow(ctx, 100+50*float64(s.K), func(row int, scratch *arena.Arena) { s.offer(scratch, row, itemsOf(row, scratch)) })
}

// checkMerged refuses an excluded item rather than drop it, for it has crowded another out.
func (s *stream[K, E]) checkMerged(scratch *arena.Arena, row int, items []Item[K, E], widened *seen) {
	var held []Item[K, E]
	for _, item := range items {
		id := int(item.ID)
		if s.Excluded.Has(row, id) {
			panic(fault.New(fault.Parameter,
				"the other accumulator holds item %d in row %d, which this one excludes; give both the same exclusions", id, row))
		}
		if widened.add(id, id+1); !s.overlaps(id, id+1) {
			continue
		}
		if held == nil {
			held = s.heldByID(scratch, row)
		}
		if place, found := slices.BinarySearchFunc(held, item, byID); found {
			s.requireOneScore(row, held[place], item.Key)
		}
	}
}

// requireOneScore takes an item that is held, and the key with which it comes again.
func (s *stream[K, E]) requireOneScore(row int, held Item[K, E], key K) {
	if s.repeats = true; key != held.Key {
		panic(fault.New(fault.Parameter,
			"item %d has come with two scores in row %d; give each block the offset of its first item among all items, as shards must not each count from 0",
			held.ID, row))
	}
}

func (s *stream[K, E]) heldByID(scratch *arena.Arena, row int) []Item[K, E] {
	held := append(arena.Make[Item[K, E]](scratch, len(s.held(row)))[:0], s.held(row)...)
	slices.SortFunc(held, byID)
	return held
}

// offer gives a row those of the items that it does not hold yet.
func (s *stream[K, E]) offer(scratch *arena.Arena, row int, items []Item[K, E]) {
	if s.repeats {
		mark := scratch.Mark()
		held := s.heldByID(scratch, row)
		items = slices.DeleteFunc(items, func(item Item[K, E]) bool {
			_, found := slices.BinarySearchFunc(held, item, byID)
			return found
		})
		scratch.Release(mark)
	}
	s.Offer(scratch, row, items)
}
