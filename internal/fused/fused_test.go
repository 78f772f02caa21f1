package fused

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// The Python tests hold each job against its reference. These cover what they cannot reach.

func dataOf[T any](elements []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(elements)) }

func normal(count int) []float32 {
	random, numbers := rand.New(rand.NewPCG(1, 2)), make([]float32, count)
	for i := range numbers {
		numbers[i] = float32(random.NormFloat64())
	}
	return numbers
}

// assertReproducible runs a job that writes count numbers and indices with each instruction set
// and several thread counts, and demands the same bits.
func assertReproducible(t *testing.T, count int, run func(numbers, indices unsafe.Pointer) error) {
	t.Helper()
	before, _ := pool.Threads()
	defer pool.SetThreads(before)
	pool.SetEager(true)
	defer pool.SetEager(false)
	var wantNumbers []uint32
	var wantIndices []int64
	simd.EachImplementation(func(isa simd.Name) {
		for _, threads := range []int{1, 3} {
			numbers, indices := make([]uint32, count), make([]int64, count)
			if err := pool.SetThreads(threads); err != nil {
				t.Fatal(err)
			}
			if err := run(dataOf(numbers), dataOf(indices)); err != nil {
				t.Fatal(err)
			}
			if wantNumbers == nil {
				wantNumbers, wantIndices = numbers, indices
			} else if !slices.Equal(numbers, wantNumbers) || !slices.Equal(indices, wantIndices) {
				t.Fatalf("%s on %d threads differs from the portable twins on one", isa, threads)
			}
		}
	})
}

func TestSamplingIsReproducible(t *testing.T) {
	const rows, length = 4, 600_011
	s := Sampling{Logits: array.Contiguous(dataOf(normal(rows*length)), dtype.FP32, rows, length)}
	s.Temperature.All, s.Uniform.All = 0.7, 0.6
	s.TopK.Each, s.TopP.Each, s.MinP.Each = []int{50, length, length, 99}, []float64{0.9, 0.9, 1, 1}, []float64{0, 0, 0.01, 0}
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

func TestSegmentsAreReproducible(t *testing.T) {
	offsets := []int{0, shortestShared}
	for length := range 1000 {
		offsets = append(offsets, offsets[len(offsets)-1]+length)
	}
	length := offsets[len(offsets)-1]
	s := Segments{Input: array.Contiguous(dataOf(normal(length)), dtype.FP32, length), Offsets: offsets, K: 9}
	assertReproducible(t, (len(offsets)-1)*s.K, func(numbers, indices unsafe.Pointer) error {
		s.Values, s.Indices = numbers, indices
		return s.RunContext(context.Background())
	})
}

func TestRunningIsReproducible(t *testing.T) {
	const rows, length, blocks, k = 4, 600_011, 3, 20
	scores := normal(blocks * rows * length)
	assertReproducible(t, rows*k, func(numbers, indices unsafe.Pointer) error {
		s := Step{Running: Running{
			K: k, Scores: array.Contiguous(dataOf(make([]float32, rows*2*k)), dtype.FP32, rows, 2*k),
			IDs: dataOf(make([]int64, rows*2*k)), Tallies: dataOf(make([]tally, rows)),
		}}
		for block := range blocks {
			s.Block, s.Offset = array.Contiguous(dataOf(scores[block*rows*length:]), dtype.FP32, rows, length), block*length
			if err := s.RunContext(context.Background()); err != nil {
				return err
			}
		}
		s.Action, s.Values, s.Indices = WriteResult, numbers, indices
		return s.RunContext(context.Background())
	})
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
			if n := findNucleus(&task, row, nil); n.cut != want || n.lightest != float64(want.Key) {
				t.Errorf("%s, share %v: the cut is %v with the weight %v, not %v", name, share, n.cut, n.lightest, want)
			}
		}
	}
}
