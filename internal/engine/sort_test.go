package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

func TestRankIsAStableSort(t *testing.T) {
	testRank[int32](t)
	testRank[int64](t)
}

// Each pattern comes as it is drawn and in either order, and one length is too long for narrow words.
func testRank[K simd.Key](t *testing.T) {
	var scratch arena.Arena
	defer scratch.Free()
	random := rand.New(rand.NewPCG(4, 5))
	for trial := range trials(10 * len(patterns)) {
		keys, pattern := make([]K, 33+random.IntN(1<<random.IntN(13))), patterns[trial%len(patterns)]
		if trial == 1 {
			keys = make([]K, longestNarrowSort+100)
		}
		for i := range keys {
			keys[i] = K(pattern(random, i, 64-8*simd.Size[K]()))
		}
		if order := trial % 5; order > 2 {
			slices.SortFunc(keys, func(a, b K) int { return cmp.Compare(a, b) * (2*order - 7) })
		}
		want := make([]int, len(keys))
		for i := range want {
			want[i] = i
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(keys[b], keys[a]) })
		want = want[:len(keys)-random.IntN(len(keys)/2)]
		simd.EachImplementation(func(isa simd.Name) {
			defer scratch.Release(scratch.Mark())
			ranking := Rank(&scratch, keys, len(want))
			for rank, index := range want {
				if got := ranking.Index(rank); got != index {
					t.Fatalf("%s, trial %d of %d keys: rank %d has key %d, want %d", isa, trial, len(keys), rank, got, index)
				}
			}
		})
	}
}

// Rows of clustered keys make the later rows of a batch take wide words.
func TestEveryRowOfClusteredKeysIsSorted(t *testing.T) {
	const rows, n = 70, 300
	input, random := make([]uint64, rows*n), rand.New(rand.NewPCG(8, 9))
	for i := range input {
		input[i] = random.Uint64N(40)<<40 + random.Uint64N(1000)
	}
	b := &Batch{
		Goal: Goal{Element: dtype.Int64, Index: dtype.Int64, K: n, Largest: true}, Rows: rows, Length: n,
		Input: array.PlaneOf(input, n), Values: array.PlaneOf(make([]uint64, rows*n), n), Indices: array.PlaneOf(make([]int64, rows*n), n),
	}
	checkOnEveryISA[uint64](t, b, func(scratch *arena.Arena) { workerFor[int64, uint64](b, scratch).follow(b, route{method: byPruning}) })
}

// A ranker learns from one tile how to take the next, so these batches have many.
func TestLanesSortEveryTileOfCloseKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 7))
	for _, n := range []int{5, 16, 40} {
		const rows = 700
		input := make([]uint32, rows*n)
		for i := range input {
			input[i] = []uint32{random.Uint32(), 1<<30 + random.Uint32N(16)}[simd.One(i%n > 1 && i/n < 500)]
		}
		b := &Batch{
			Goal: Goal{Element: dtype.Uint32, Index: dtype.Int64, K: n, Largest: true}, Rows: rows, Length: n,
			Input: array.PlaneOf(input, n), Values: array.PlaneOf(make([]uint32, rows*n), n), Indices: array.PlaneOf(make([]int64, rows*n), n),
		}
		checkOnEveryISA[uint32](t, b, func(scratch *arena.Arena) {
			workerFor[int32, uint32](b, scratch).follow(b, route{method: byLanesOfRows})
		})
	}
}
