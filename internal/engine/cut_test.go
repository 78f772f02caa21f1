package engine

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// deceiver shows its samples something else than it holds.
type deceiver struct {
	row     []uint32
	sampled func(place int) uint32
}

func (d deceiver) Pick(dst []uint32, places []int) {
	for i, place := range places {
		dst[i] = d.sampled(place)
	}
}

func (d deceiver) Read(_ *arena.Arena, first, count int) []uint32 { return d.row[first:][:count] }

func TestTheCutIsExactWhereSamplesMislead(t *testing.T) {
	const length = 2*leastBand + 77
	random, task := rand.New(rand.NewPCG(5, 6)), array.Alone(new(arena.Arena))
	defer task.Scratch.Free()
	codec := simd.IntegerCodec(4, false, true)
	for _, levels := range []uint32{1, 3, 5000, 1<<32 - 1} {
		row, order := make([]uint32, length), make([]int, length)
		for i := range row {
			row[i], order[i] = random.Uint32N(levels)-1, i // with both extremes
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(row[b], row[a]), a-b) })
		for name, sampled := range map[string]func(int) uint32{
			"honest": func(place int) uint32 { return row[place] },
			"low":    func(int) uint32 { return 0 },
			"high":   func(int) uint32 { return 1<<32 - 1 },
			"wide":   func(place int) uint32 { return -uint32(place % 2) },
		} {
			for _, k := range []int{1, length / 2, 1 + random.IntN(length), length} {
				mask, want := make([]bool, length), make([]bool, length)
				for _, place := range order[:k] {
					want[place] = true
				}
				cut := FindCut[int32](task, deceiver{row, sampled}, length, &codec, k, array.PlaneOf(mask, 0))
				if cut.Place != order[k-1] || !slices.Equal(mask, want) {
					t.Errorf("%d levels, %s samples, k=%d: the cut is at %d, not %d, or the mask is wrong", levels, name, k, cut.Place, order[k-1])
				}
			}
		}
	}
}

func TestKthKeyOutlastsKeysThatDefeatEverySample(t *testing.T) {
	const length = 5000
	// Each round samples the worst keys that are left, so it drops no more than those.
	keys, left, next := make([]int64, length), make([]int, length), int64(0)
	for i := range left {
		left[i] = i
	}
	for round := range mostGuesses {
		var sampled [simd.SampleSize]int
		Sample(sampled[:], left, uint32(round))
		next++
		for _, place := range sampled {
			keys[place] = next
		}
		left = slices.DeleteFunc(left, func(place int) bool { return keys[place] != 0 })
	}
	for _, place := range left {
		keys[place] = next + 1 + int64(place/2)
	}
	scratch, k := new(arena.Arena), length/2
	defer scratch.Free()
	sorted := slices.SortedFunc(slices.Values(keys), func(a, b int64) int { return cmp.Compare(b, a) })
	if key, ties := KthKey(scratch, keys, k); key != sorted[k-1] || ties != k-slices.Index(sorted, key) {
		t.Errorf("the key is %d with %d ties, not %d", key, ties, sorted[k-1])
	}
}
