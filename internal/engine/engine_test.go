package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// patterns make an element's bits, for a type that is drop bits short of 64.
var patterns = []func(random *rand.Rand, i, drop int) uint64{
	func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() },
	func(r *rand.Rand, _, drop int) uint64 { return normalBits(r, drop) },
	func(r *rand.Rand, _, drop int) uint64 { return normalBits(r, drop) * r.Uint64N(2) },
	func(_ *rand.Rand, i, _ int) uint64 { return uint64(i) },
	func(*rand.Rand, int, int) uint64 { return 7 },
	// In order with ties, and nearly so.
	func(r *rand.Rand, i, _ int) uint64 { return uint64(i/100) + r.Uint64N(3000)/2999*2 },
	func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(300) << 54 >> drop },
	// A trend under noise, which misleads a bold fold.
	func(r *rand.Rand, i, _ int) uint64 { return uint64(i) + r.Uint64N(100) },
	// Masked, among keys that differ from the mask only in the bits that tags displace.
	func(r *rand.Rand, _, drop int) uint64 {
		return 3<<60>>drop + r.Uint64()*(r.Uint64N(30)/29) + r.Uint64N(500)/499
	},
	// The extremes, which padding must lose to.
	func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(3) - 1 + r.Uint64N(2)<<63>>drop },
	// Keys that differ only in the bits that tags displace, alone and among outliers.
	func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(40)<<58>>drop + r.Uint64N(9) },
	func(r *rand.Rand, _, drop int) uint64 {
		return 1<<61>>drop + r.Uint64N(5000) + r.Uint64()*(r.Uint64N(200)/199)
	},
}

func normalBits(random *rand.Rand, drop int) uint64 { return floatBits(random.NormFloat64(), drop) }

func floatBits(x float64, drop int) uint64 {
	if drop == 0 {
		return math.Float64bits(x)
	}
	return uint64(math.Float32bits(float32(x))) << 32 >> drop
}

func logUniform(random *rand.Rand, limit int) int {
	return min(limit, int(math.Pow(float64(limit+1), random.Float64())))
}

// memory returns so many bytes, aligned for any element that divides them.
type memory func(bytes int) unsafe.Pointer

func heap(bytes int) unsafe.Pointer { return unsafe.Pointer(&make([]uint64, bytes/8+1)[0]) }

// randomPlane lays rows out densely, side by side or apart, in either direction.
func randomPlane[T any](random *rand.Rand, from memory, layout, rows, length int) array.Plane {
	gap := random.IntN(3)
	row, step := [...]int{length + gap, 1, 2*length + gap}[layout], [...]int{1, rows + gap, 2}[layout]
	p := array.Plane{Data: from(((rows-1)*row + (length-1)*step + 1) * simd.Size[T]()), Row: row * simd.Size[T](), Step: step * simd.Size[T]()}
	if random.IntN(8) == 0 {
		p = array.Plane{Data: p.From(rows-1, 0).Data, Row: -p.Row, Step: p.Step}
	}
	if random.IntN(16) == 0 {
		p = array.Plane{Data: p.From(0, length-1).Data, Row: p.Row, Step: -p.Step}
	}
	return p
}

func randomBatch[E simd.Bits](random *rand.Rand, from memory, rows, n, k int) *Batch {
	types := slices.DeleteFunc(dtype.All(), func(t dtype.Type) bool { return t.Size() != simd.Size[E]() })
	coin, layout := func() bool { return random.IntN(2) == 0 }, random.IntN(5)/2
	b := &Batch{
		Goal: Goal{types[random.IntN(len(types))], dtype.Int64, k, coin(), coin(), random.IntN(3) == 0},
		Rows: rows, Length: n, Input: randomPlane[E](random, from, layout, rows, n),
	}
	if random.IntN(4) == 0 {
		layout = random.IntN(3)
	}
	b.Values, b.Indices = randomPlane[E](random, from, layout, rows, k), randomPlane[int64](random, from, layout, rows, k)
	pattern := patterns[random.IntN(len(patterns))]
	for i := range rows * n {
		*array.At[E](b.Input, i/n, i%n) = E(pattern(random, i%n, 64-8*simd.Size[E]()))
	}
	if random.IntN(4) == 0 {
		b.Lengths = randomPlane[int64](random, from, 0, rows, 1)
		for row := range rows {
			*array.At[int64](b.Lengths, row, 0) = int64(min(n, []int{random.IntN(2 * n), random.IntN(2 * k)}[random.IntN(2)]))
		}
	}
	return b
}

// wantedIndices sorts a row by its keys, which package simd's tests vouch for.
func wantedIndices[E simd.Bits](b *Batch, row int) []int64 {
	codec, n := tileop.NewOrder(b.Element, b.Largest, b.NaNFirst), b.Length
	if b.Lengths.Data != nil {
		n = b.validLength(row)
	}
	order, keys := make([]int64, n), make([]int64, n)
	for i := range order {
		order[i], keys[i] = int64(i), simd.KeyOf(&codec, *array.At[E](b.Input, row, i))
	}
	slices.SortFunc(order, func(a, b int64) int { return cmp.Or(cmp.Compare(keys[b], keys[a]), int(a-b)) })
	if order = order[:min(n, b.K)]; b.Unsorted {
		slices.Sort(order)
	}
	return append(order, slices.Repeat([]int64{-1}, b.K-len(order))...)
}

func wantedValue[E simd.Bits](b *Batch, row int, index int64) E {
	if index < 0 {
		return E(b.Worst())
	}
	return *array.At[E](b.Input, row, int(index))
}

func checkOnEveryISA[E simd.Bits](t *testing.T, b *Batch, run func(*arena.Arena)) {
	t.Helper()
	var scratch arena.Arena
	defer scratch.Free()
	var wanted [][]int64
	for row := range b.Rows {
		wanted = append(wanted, wantedIndices[E](b, row))
	}
	simd.EachImplementation(func(isa simd.Name) {
		run(&scratch)
		for row, indices := range wanted {
			for rank, want := range indices {
				index, value := array.At[int64](b.Indices, row, rank), array.At[E](b.Values, row, rank)
				if *index != want || *value != wantedValue[E](b, row, want) {
					t.Fatalf("%s, %+v by %+v: row %d has index %d at %d, want %d", isa, b, chooseRoute(b, 1), row, *index, rank, want)
				}
				*index, *value = -2, ^*value
			}
		}
	})
}

func trials(count int) int {
	if testing.Short() {
		return count / 5
	}
	return count
}

func TestEveryRouteOnEveryISA(t *testing.T) {
	sampleSeed = rand.New(rand.NewPCG(1, 1)).Uint32
	defer func() { sampleSeed = rand.Uint32 }()
	testRoutes[int32, uint8](t)
	testRoutes[int32, uint16](t)
	testRoutes[int32, uint32](t)
	testRoutes[int64, uint64](t)
}

func testRoutes[K simd.Key, E simd.Bits](t *testing.T) {
	random, taken := rand.New(rand.NewPCG(uint64(simd.Size[E]()), 7)), map[method]int{}
	for trial := range trials(600) {
		n := logUniform(random, 20_000)
		rows := logUniform(random, min(100, 60_000/n))
		if trial%10 == 0 { // for the two running maxima
			rows, n = 40, []int{3, 700}[trial/10%2]
		}
		b := randomBatch[E](random, heap, rows, n, logUniform(random, []int{1, n, n, n, n}[trial%5]))
		forced, cycles := laneRouteFor(b)
		if trial%4 == 0 && b.Lengths.Data == nil && n >= 1000 {
			forced = partitionRoute(&b.Goal, n, simd.Group*random.IntN(2), 1+random.IntN(3), 1<<20)
		} else if trial%2 == 0 || b.Input.Row < 0 || b.K > 100 || math.IsInf(cycles, 1) {
			taken[chooseRoute(b, 1).method]++
			checkOnEveryISA[E](t, b, func(scratch *arena.Arena) { Select(scratch, b) })
			continue
		}
		taken[forced.method]++
		checkOnEveryISA[E](t, b, func(scratch *arena.Arena) { workerFor[K, E](b, scratch).follow(b, forced) })
	}
	if len(taken) != int(byLengths)+1 {
		t.Errorf("only these routes were taken: %v", taken)
	}
}

func workerFor[K simd.Key, E simd.Bits](b *Batch, scratch *arena.Arena) *worker[K, E, int64] {
	return &worker[K, E, int64]{Task: array.Alone(scratch), codec: tileop.NewOrder(b.Element, b.Largest, b.NaNFirst)}
}

func TestAMisleadingSampleIsTakenAgain(t *testing.T) {
	const n, k = 1 << 20, 9000
	seeds := uint32(0)
	sampleSeed = func() uint32 { seeds++; return seeds << 20 }
	defer func() { sampleSeed = rand.Uint32 }()
	input, random := make([]uint32, n), rand.New(rand.NewPCG(1, 2))
	for i := range input {
		input[i] = 1 + random.Uint32N(1<<31)
	}
	b := &Batch{
		Goal: Goal{Element: dtype.Uint32, Index: dtype.Int64, K: k, Largest: true}, Rows: 1, Length: n,
		Input: array.PlaneOf(input, n), Values: array.PlaneOf(make([]uint32, k), k), Indices: array.PlaneOf(make([]int64, k), k),
	}
	route := partitionRoute(&b.Goal, n, 0, 1, 1<<20)
	for i, gap := 0, sampleGap(n, k, route.buckets, false); i < n/gap; i++ {
		input[NewSampler(n/gap, n, 1<<20).Place(i)] = 0
	}
	checkOnEveryISA[uint32](t, b, func(scratch *arena.Arena) {
		seeds = 0
		if workerFor[int32, uint32](b, scratch).follow(b, route); seeds != 2 {
			t.Fatalf("%d samples were taken", seeds)
		}
	})
}

// countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left chan struct{}
}

func (c countdown) Err() error {
	select {
	case <-c.left:
		return nil
	default:
		return context.Canceled
	}
}

func TestALongRowCanBeAbandoned(t *testing.T) {
	const n = 5 * array.PollGap
	data := unsafe.Pointer(&make([]byte, n)[0])
	for _, c := range []struct{ columns, k int }{{1, 3}, {1, 200_000}, {2, 1000}, {16, 3}} {
		input := array.Contiguous(data, dtype.Int8, n/c.columns, c.columns)
		values := array.Contiguous(unsafe.Pointer(&make([]byte, c.k*c.columns)[0]), dtype.Int8, c.k, c.columns)
		indices := array.Contiguous(unsafe.Pointer(&make([]int32, c.k*c.columns)[0]), dtype.Int32, c.k, c.columns)
		ctx := countdown{t.Context(), make(chan struct{}, 3)}
		for range cap(ctx.left) {
			ctx.left <- struct{}{}
		}
		goal := Goal{Element: dtype.Int8, Index: dtype.Int32, K: c.k}
		err := Run(ctx, &goal, &Operands{&input, &values, &indices, &array.Array{}, 0})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
