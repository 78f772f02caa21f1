package topk

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/array/arraytest"
	"pypto-go/internal/pool"
	"pypto-go/pkg/dtype"
)

// number orders an element without the help of the engine's keys.
func number(t dtype.Type, bits uint64) (rank int64, isNaN bool) {
	drop := 64 - 8*t.Size()
	switch magnitude := bits << (drop + 1) >> (drop + 1); {
	case t == dtype.Bool:
		return int64(min(bits, 1)), false
	case !t.Signed():
		return int64(bits) + math.MinInt64, false
	case t.Infinity() == 0:
		return int64(bits) << drop >> drop, false
	case magnitude > t.Infinity():
		return 0, true
	case magnitude != bits:
		return -int64(magnitude), false
	}
	return int64(bits), false
}

// stableOrder returns the positions of a row, best first.
func stableOrder(t dtype.Type, row []uint64, largest bool, nan NaNOrder) []int {
	type item struct {
		class, position int
		rank            int64
	}
	items := make([]item, len(row))
	for i, bits := range row {
		rank, isNaN := number(t, bits)
		if largest {
			rank = ^rank
		}
		items[i] = item{1, i, rank}
		if isNaN && (nan == NaNFirst || nan == NaNLargest && largest) {
			items[i].class = 0
		} else if isNaN {
			items[i].class = 2
		}
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(a.class-b.class, cmp.Compare(a.rank, b.rank), a.position-b.position)
	})
	order := make([]int, len(items))
	for i, item := range items {
		order[i] = item.position
	}
	return order
}

// trial is a selection along the middle axis of [outer, n, inner].
type trial struct {
	Type                   dtype.Type
	Outer, N, Inner, K     int
	Pattern                int
	Largest, Unsorted      bool
	NaN                    NaNOrder
	WideIndices, HasLength bool
}

func randomTrial(random *rand.Rand, rows, n, k int) trial {
	coin := func() bool { return random.IntN(2) == 0 }
	return trial{
		Type: dtype.All()[random.IntN(len(dtype.All()))], Outer: rows, N: n, Inner: 1, K: k,
		Pattern: random.IntN(len(arraytest.Patterns)), Largest: coin(), Unsorted: random.IntN(4) == 0,
		NaN: NaNOrder(random.IntN(3)), WideIndices: coin(),
	}
}

func (c trial) selection(random *rand.Rand) (s Selection, input, values, indices, lengths arraytest.Buffer) {
	indexType := dtype.Int32
	if c.WideIndices {
		indexType = dtype.Int64
	}
	input, lengths = arraytest.NewBuffer(c.Type, c.Outer, c.N, c.Inner), arraytest.NewBuffer(dtype.Int64, c.Outer, 1, c.Inner)
	values, indices = arraytest.NewBuffer(c.Type, c.Outer, c.K, c.Inner), arraytest.NewBuffer(indexType, c.Outer, c.K, c.Inner)
	arraytest.Fill(input, c.Pattern, random)
	s = Selection{
		Input: input.Array, Values: values.Array, Indices: indices.Array, K: c.K, Axis: 1,
		Largest: c.Largest, NaN: c.NaN, Unsorted: c.Unsorted,
	}
	for i := range lengths.Len() {
		lengths.Set(i, uint64(c.N))
		if c.HasLength {
			s.Lengths = lengths.Array
			lengths.Set(i, uint64(min(random.IntN(2*c.N), c.N)))
		}
	}
	return s, input, values, indices, lengths
}

func (c trial) check(t *testing.T, random *rand.Rand) {
	t.Helper()
	s, input, values, indices, lengths := c.selection(random)
	if err := s.Run(); err != nil {
		t.Fatalf("%+v: %v", c, err)
	}
	for r := range c.Outer * c.Inner {
		at := func(length, i int) int { return (r/c.Inner*length+i)*c.Inner + r%c.Inner }
		row := make([]uint64, lengths.Get(r))
		for i := range row {
			row[i] = input.Get(at(c.N, i))
		}
		want := stableOrder(c.Type, row, c.Largest, c.NaN)[:min(c.K, len(row))]
		if c.Unsorted {
			slices.Sort(want)
		}
		for i := range c.K {
			index, value := int(int32(indices.Get(at(c.K, i)))), values.Get(at(c.K, i))
			if i >= len(want) && index != -1 || i < len(want) && (index != want[i] || value != row[index]) {
				t.Fatalf("%+v (%s): row %d has index %d and bits %#x at %d; want the indices %s",
					c, arraytest.Patterns[c.Pattern].Name, r, index, value, i, fmt.Sprint(want[min(i, len(want)):min(i+4, len(want))]))
			}
		}
	}
}

func useThreads(t testing.TB, count int) {
	before, _ := pool.Threads()
	if err := pool.SetThreads(count); err != nil {
		t.Fatal(err)
	}
	pool.SetEager(true)
	t.Cleanup(func() {
		_ = pool.SetThreads(before)
		pool.SetEager(false)
	})
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(3, 4)) }

// trials scales a count down for the race detector and the emulator.
func trials(count int) int {
	if testing.Short() {
		return max(1, count/8)
	}
	return count
}
