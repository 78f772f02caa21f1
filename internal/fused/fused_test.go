package fused

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/array"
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

func TestSegmentsAreReproducible(t *testing.T) {
	offsets := []int{0, shortestShared}
	for length := range 1000 {
		offsets = append(offsets, offsets[len(offsets)-1]+length)
	}
	length := offsets[len(offsets)-1]
	s := Segments{Input: array.Contiguous(dataOf(normal(length)), dtype.FP32, length), Offsets: offsets, Ordering: Ordering{K: 9}}
	assertReproducible(t, (len(offsets)-1)*s.K, func(numbers, indices unsafe.Pointer) error {
		s.Values, s.Indices = numbers, indices
		return s.RunContext(context.Background())
	})
}

func TestRunningIsReproducible(t *testing.T) {
	const rows, length, blocks, k = 4, 600_011, 3, 20
	scores := normal(blocks * rows * length)
	assertReproducible(t, rows*k, func(numbers, indices unsafe.Pointer) error {
		r := Running{Ordering: Ordering{K: k}, Element: dtype.FP32, Rows: rows}
		words, _ := r.StateWords()
		r.State = make([]int64, words)
		for block := range blocks {
			update := Update{r, array.OfSlice(scores[block*rows*length:], rows, length), block * length}
			if err := update.RunContext(t.Context()); err != nil {
				return err
			}
		}
		return (&Result{r, numbers, indices}).RunContext(t.Context())
	})
}

func TestGroupsAreReproducible(t *testing.T) {
	const length, count = 200_003, 3001
	values, codes := array.OfSlice(normal(length), length), make([]int16, length)
	for i := range codes {
		codes[i] = int16(i*i%count - 1)
	}
	for _, k := range []int{3, longestList + 1} {
		assertReproducible(t, count*k, func(numbers, indices unsafe.Pointer) error {
			return (&Groups{Ordering{K: k}, values, array.OfSlice(codes, length), count, numbers, indices}).RunContext(t.Context())
		})
	}
}

func TestCutsAreReproducible(t *testing.T) {
	const length = 600_000
	values := normal(length)
	for _, rows := range []int{1, 100} {
		c := Cuts{Ordering: Ordering{K: length / rows / 3}, Input: array.OfSlice(values, rows, length/rows), Dim: 1, Magnitude: true}
		assertReproducible(t, length/4, func(numbers, _ unsafe.Pointer) error {
			masking := c
			masking.Masking, masking.Mask = true, numbers
			return masking.RunContext(t.Context())
		})
		assertReproducible(t, rows, func(numbers, indices unsafe.Pointer) error {
			c.Values, c.Indices = numbers, indices
			return c.RunContext(t.Context())
		})
	}
}
