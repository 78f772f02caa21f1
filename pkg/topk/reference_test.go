package topk

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/pool"
	"pypto-go/pkg/dtype"
)

// buffer is a contiguous array whose elements are read and written as bits.
type buffer struct {
	Array
	bytes []byte
}

func newBuffer(t dtype.Type, shape ...int) buffer {
	size := t.Size()
	for _, extent := range shape {
		size *= extent
	}
	data := unsafe.Pointer(&make([]uint64, size/8+2)[0])
	return buffer{Contiguous(data, t, shape...), unsafe.Slice((*byte)(data), size)}
}

func (b buffer) len() int { return len(b.bytes) / b.DType.Size() }

func (b buffer) get(i int) (bits uint64) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&bits)), b.DType.Size()), b.bytes[i*b.DType.Size():])
	return bits
}

func (b buffer) set(i int, bits uint64) {
	copy(b.bytes[i*b.DType.Size():], unsafe.Slice((*byte)(unsafe.Pointer(&bits)), b.DType.Size()))
}

// patterns make the bits of element i of a type that is drop bits short of 64.
var patterns = []struct {
	name string
	bits func(random *rand.Rand, i, drop int) uint64
}{
	{"random", func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() }},
	{"ascending", func(_ *rand.Rand, i, _ int) uint64 { return uint64(i) }},
	{"descending", func(_ *rand.Rand, i, _ int) uint64 { return uint64(1<<20 - i) }},
	{"constant", func(*rand.Rand, int, int) uint64 { return 7 }},
	{"periodic", func(_ *rand.Rand, i, _ int) uint64 { return uint64(i % 32) }},
	{"few values", func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(3) - 1 + r.Uint64N(2)<<63>>drop }},
	{"mostly zero", func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() * (r.Uint64N(50) / 49) }},
	{"clusters", func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(4)<<62>>drop + r.Uint64N(200) }},
}

func fill(b buffer, pattern int, random *rand.Rand) {
	for i := range b.len() {
		b.set(i, patterns[pattern].bits(random, i, 64-8*b.DType.Size()))
	}
}

// number orders an element without the help of the engine's keys.
func number(t dtype.Type, bits uint64) (rank int64, isNaN bool) {
	drop := 64 - 8*t.Size()
	switch magnitude := bits << (drop + 1) >> (drop + 1); {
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
	Algo                   Algo
	WideIndices, HasLength bool
}

func randomTrial(random *rand.Rand, rows, n, k int) trial {
	coin := func() bool { return random.IntN(2) == 0 }
	return trial{
		Type: dtype.All()[random.IntN(len(dtype.All()))], Outer: rows, N: n, Inner: 1, K: k,
		Pattern: random.IntN(len(patterns)), Largest: coin(), Unsorted: random.IntN(4) == 0,
		NaN: NaNOrder(random.IntN(3)), Algo: Algo(random.IntN(2)), WideIndices: coin(),
	}
}

func (c trial) selection(random *rand.Rand) (s Selection, input, values, indices, lengths buffer) {
	indexType := dtype.Int32
	if c.WideIndices {
		indexType = dtype.Int64
	}
	input, lengths = newBuffer(c.Type, c.Outer, c.N, c.Inner), newBuffer(dtype.Int64, c.Outer, 1, c.Inner)
	values, indices = newBuffer(c.Type, c.Outer, c.K, c.Inner), newBuffer(indexType, c.Outer, c.K, c.Inner)
	fill(input, c.Pattern, random)
	s = Selection{
		Input: input.Array, Values: values.Array, Indices: indices.Array, K: c.K, Axis: 1,
		Largest: c.Largest, NaN: c.NaN, Unsorted: c.Unsorted, Algo: c.Algo,
	}
	for i := range lengths.len() {
		lengths.set(i, uint64(c.N))
		if c.HasLength {
			s.Lengths = lengths.Array
			lengths.set(i, uint64(min(random.IntN(2*c.N), c.N)))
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
		row := make([]uint64, lengths.get(r))
		for i := range row {
			row[i] = input.get(at(c.N, i))
		}
		want := stableOrder(c.Type, row, c.Largest, c.NaN)[:min(c.K, len(row))]
		if c.Unsorted {
			slices.Sort(want)
		}
		for i := range c.K {
			index, value := int(int32(indices.get(at(c.K, i)))), values.get(at(c.K, i))
			if i >= len(want) && index != -1 || i < len(want) && (index != want[i] || value != row[index]) {
				t.Fatalf("%+v (%s): row %d has index %d and bits %#x at %d; want the indices %s",
					c, patterns[c.Pattern].name, r, index, value, i, fmt.Sprint(want[min(i, len(want)):min(i+4, len(want))]))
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
