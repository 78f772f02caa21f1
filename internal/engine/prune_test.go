package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

func checkPruneAndRank[K simd.Key](t *testing.T, keys []K, k, limit int) {
	t.Helper()
	var scratch arena.Arena
	defer scratch.Free()
	want := make([]int, len(keys))
	for i := range want {
		want[i] = i
	}
	slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(keys[b], keys[a]) })
	survivors, floor := Prune(&scratch, simd.Tagged[K]{Keys: keys}, k, limit, simd.Lowest[K]())
	if len(survivors.Keys) > limit || !slices.IsSorted(survivors.Tags) || floor > keys[want[k-1]] {
		t.Fatalf("Prune to %d of %d leaves %d keys and the floor %d", limit, len(keys), len(survivors.Keys), floor)
	}
	ranked := Rank(&scratch, survivors.Keys, k)
	for rank, position := range want[:k] {
		if got := int(survivors.Tag(ranked.Index(rank))); got != position {
			t.Fatalf("rank %d of %v has the position %d, want %d", rank, keys, got, position)
		}
	}
}

func TestPruneAndRank(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for trial := range trials(400) {
		n, pattern := logUniform(random, 3000), patterns[trial%len(patterns)]
		narrow, wide, k := make([]int32, n), make([]int64, n), 1+random.IntN(n)
		for i := range n {
			narrow[i], wide[i] = int32(pattern(random, i, 32)), int64(pattern(random, i, 0))
		}
		checkPruneAndRank(t, narrow, k, k+n%3*k/4)
		checkPruneAndRank(t, wide, k, k+n%3*k/4)
	}
}

func TestPruneSurvivesInputThatFoolsEverySample(t *testing.T) {
	for _, sign := range []int32{1, -1} {
		keys := make([]int32, 20_000)
		for i := range keys {
			keys[i] = int32(i * 7919 % 10_007)
		}
		for round := range uint32(8) {
			for i := range simd.SampleSize {
				keys[NewSampler(simd.SampleSize, len(keys), round).Place(i)] = sign * int32(100_000+i)
			}
		}
		checkPruneAndRank(t, keys, 1000, 1100)
	}
}

func TestASampleHasOnePlaceInEachPart(t *testing.T) {
	for _, c := range []struct{ count, length int }{{1, 1}, {32, 5}, {32, 63}, {9, 1000}, {70_000, 1 << 40}} {
		for i := range c.count {
			place := NewSampler(c.count, c.length, 3).Place(i)
			if place < i*c.length/c.count-1 || place*c.count >= (i+1)*c.length {
				t.Fatalf("%+v: part %d has the place %d", c, i, place)
			}
		}
	}
}
