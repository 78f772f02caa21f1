package fused

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

func TestSamplingIsReproducible(t *testing.T) {
	const rows, length = 4, 600_011
	s := Sampling{Logits: array.Contiguous(dataOf(normal(rows*length)), dtype.FP32, rows, length)}
	s.Temperature.All, s.Uniform.All = 0.7, 0.6
	s.TopK.Each, s.TopP.Each, s.MinP.Each = []int{50, 0, 0, length / 2}, []float64{0.9, 0.9, 1, 1}, []float64{0, 0, 0.01, 0}
	assertReproducible(t, rows, func(numbers, indices unsafe.Pointer) error {
		s.LogProbs, s.Indices = numbers, indices
		return s.RunContext(context.Background())
	})
}

func TestRoutingIsReproducible(t *testing.T) {
	const rows, experts, k = 3001, 168, 6
	for _, sigmoid := range []bool{false, true} {
		r := Routing{
			Logits: array.Contiguous(dataOf(normal(rows*experts)), dtype.FP32, rows, experts), K: k, Sigmoid: sigmoid,
			Bias: array.Contiguous(dataOf(normal(experts)), dtype.FP32, experts), Groups: 8, KeepGroups: 3, GroupTop: 2, Scale: 2,
		}
		assertReproducible(t, rows*k, func(numbers, indices unsafe.Pointer) error {
			r.Weights, r.Indices = numbers, indices
			return r.RunContext(context.Background())
		})
	}
}

func TestFilteringAndLogProbsAreReproducible(t *testing.T) {
	const rows, length, k = 5, 60_011, 7
	logits := array.Contiguous(dataOf(normal(rows*length)), dtype.FP32, rows, length)
	f := Filtering{Logits: logits, MinKeep: 2}
	f.Temperature.All, f.TopP.All, f.TopK.Each = 0.7, 0.9, []int{0, 50, length / 2, 1, 0}
	assertReproducible(t, rows*length, func(numbers, _ unsafe.Pointer) error {
		f.Filtered = numbers
		return f.RunContext(context.Background())
	})
	assertReproducible(t, rows*k, func(numbers, indices unsafe.Pointer) error {
		l := TopLogProbs{logits, k, numbers, indices, dataOf(make([]float32, rows))}
		return l.RunContext(context.Background())
	})
}

// The checksum was taken on amd64. A product that arm64 fuses into a sum changes it.
func TestFloat64ResultsHaveTheSameBitsOnEveryArchitecture(t *testing.T) {
	const rows, length, k, want = 500, 40, 3, "b6593f9a"
	random, numbers := rand.New(rand.NewPCG(3, 4)), make([]float64, rows*length)
	for i := range numbers {
		numbers[i] = float64(random.IntN(1<<30)) / (1 << 27)
	}
	logits, ctx := array.Contiguous(dataOf(numbers), dtype.Double, rows, length), context.Background()
	out, indices := make([]float64, rows*(2+2*k+length)), dataOf(make([]int64, rows*k))
	s := Sampling{Logits: logits, Indices: indices, LogProbs: dataOf(out)}
	s.Temperature.All, s.TopP.All, s.MinP.All, s.Uniform.All = 0.7, 0.9, 0.1, 0.6
	l := TopLogProbs{logits, k, dataOf(out[2*rows:]), indices, dataOf(out[rows:])}
	r := Routing{
		Logits: logits, K: k, Groups: 4, KeepGroups: 2, GroupTop: 2, Normalize: true, Scale: 1.1,
		Weights: dataOf(out[(2+k)*rows:]), Indices: indices,
	}
	f := Filtering{logits, s.Filters, 1, dataOf(out[(2+2*k)*rows:])}
	if err := errors.Join(s.RunContext(ctx), l.RunContext(ctx), r.RunContext(ctx), f.RunContext(ctx)); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%08x", crc32.ChecksumIEEE(unsafe.Slice((*byte)(dataOf(out)), 8*len(out)))); got != want {
		t.Errorf("the checksum is %s, not %s", got, want)
	}
}

func TestJobsOnLogitsAllocateNothing(t *testing.T) {
	const length, k = 256, 8
	logits, ctx := array.Contiguous(dataOf(normal(length)), dtype.FP32, length), context.Background()
	numbers, indices := dataOf(make([]float32, length)), dataOf(make([]int64, k))
	s := Sampling{Logits: logits, Indices: indices, LogProbs: numbers}
	s.Temperature.All, s.TopK.All, s.TopP.All = 1, 50, 0.9
	f, l := Filtering{logits, s.Filters, 2, numbers}, TopLogProbs{logits, k, numbers, indices, numbers}
	r := Routing{Logits: logits, K: k, Groups: 8, KeepGroups: 4, GroupTop: 2, Scale: 1, Weights: numbers, Indices: indices}
	allocations := testing.AllocsPerRun(10, func() {
		if err := errors.Join(s.RunContext(ctx), f.RunContext(ctx), l.RunContext(ctx), r.RunContext(ctx)); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestLogarithm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 30_000 {
		x := math.Exp(random.NormFloat64() * []float64{1e-9, 1, 100}[i%3])
		if got, want := logarithm(x), math.Log(x); math.Abs(got-want) > 0x1p-51*math.Abs(want) {
			t.Fatalf("log(%v) is %v, not %v", x, got, want)
		}
	}
	if logarithm(1) != 0 || logarithm(0x1p-1074) != -1074*math.Ln2 {
		t.Errorf("log(1) is %v, and log(2^-1074) %v", logarithm(1), logarithm(0x1p-1074))
	}
}

func TestNarrowRoundsToNearestEven(t *testing.T) {
	for _, element := range []dtype.Type{dtype.FP16, dtype.BF16} {
		for low := range uint16(element.Infinity() - 1) {
			pair, got := make([]float32, 2), make([]uint16, 4)
			simd.Widen(pair, []uint16{low, low + 1}, element == dtype.FP16)
			middle := pair[0]/2 + pair[1]/2
			narrow(got, []float32{math.Nextafter32(middle, 0), middle, math.Nextafter32(middle, pair[1]), -pair[1]}, element)
			if want := []uint16{low, low + low&1, low + 1, (low + 1) | 1<<15}; !slices.Equal(got, want) {
				t.Fatalf("%v around %v: %x, not %x", element, middle, got, want)
			}
		}
	}
}

// Whole weights make every sum exact, so the cut must be too.
func TestNucleusIsExactWhereSamplesMislead(t *testing.T) {
	const length = 40 * probeSize
	random, task := rand.New(rand.NewPCG(1, 2)), array.Alone(new(arena.Arena))
	defer task.Scratch.Free()
	sampled := func(i int) bool { return i == engine.NewSampler(probeSize, length, 0).Place(i/40) }
	for name, keyAt := range map[string]func(int) int{
		"random":       func(int) int { return random.IntN(1000) },
		"few levels":   func(int) int { return 300 * random.IntN(3) },
		"mostly light": func(int) int { return 1000 / (1 + random.IntN(2000)) },
		"heavy sample": func(i int) int { return random.IntN(500) + map[bool]int{true: 500}[sampled(i)] },
		"light sample": func(i int) int { return random.IntN(500) + map[bool]int{false: 500}[sampled(i)] },
	} {
		keys, weights, mass := make([]int32, length), make([]float32, length), 0.0
		for i := range keys {
			keys[i] = int32(keyAt(i))
			weights[i], mass = float32(keys[i]), mass+float64(keys[i])
		}
		ranked := slices.Sorted(slices.Values(keys))
		slices.Reverse(ranked)
		for _, share := range []float64{1e-9, 0.01, 0.3, 0.5, 0.9, 0.99, 1} {
			need, last := math.Ceil(share*mass), -1
			for reached := 0.0; reached < need; reached += float64(ranked[last]) {
				last++
			}
			want := simd.Cut[int32]{Key: ranked[last], Ties: last + 1 - slices.Index(ranked, ranked[last])}
			row := band[int32]{simd.Tagged[int32]{Keys: keys, Tags: cast[int32](weights)}, mass, need}
			if n := findNucleus(&task, row, nil); n.cut != want {
				t.Errorf("%s, share %v: the cut is %v, not %v", name, share, n.cut, want)
			}
		}
	}
}
