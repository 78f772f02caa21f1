package tileop

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/simd"
)

func bestPositions[K Key](keys []K, k int) []int32 {
	positions := make([]int32, len(keys))
	for i := range positions {
		positions[i] = int32(i)
	}
	slices.SortStableFunc(positions, func(a, b int32) int { return cmp.Compare(keys[b], keys[a]) })
	return positions[:k]
}

// eachKeys calls test with keys whose differences lie in the high, the low or all of their bits.
func eachKeys[K Key](test func(scratch *Scratch, keys []K, k int)) {
	var scratch Scratch
	defer scratch.Free()
	random := rand.New(rand.NewPCG(7, 8))
	for range 400 {
		keys, varying := make([]K, 1+random.IntN(4<<random.IntN(9))), ^uint64(0)
		for range random.IntN(5) {
			varying &= random.Uint64()
		}
		if random.IntN(3) == 0 {
			varying &= 0xC000_0000_C000_0007
		}
		for i := range keys {
			keys[i] = K(random.Uint64() & varying)
		}
		mark := scratch.Mark()
		test(&scratch, keys, 1+random.IntN(len(keys)))
		scratch.Release(mark)
	}
}

func testRadixSelect[K Key](t *testing.T) {
	eachKeys(func(scratch *Scratch, keys []K, k int) {
		want, got := bestPositions(keys, k), make([]int32, k)
		records, mask := RadixSelect(nil, scratch, keys, k)
		if ExtractIndices(got, records, mask); !slices.Equal(got, want) {
			t.Fatalf("the best %d of %v are not %v", k, keys, got)
		}
	})
}

func TestRadixSelect(t *testing.T) {
	testRadixSelect[int32](t)
	testRadixSelect[int64](t)
}

func TestTiledMrgSortOfUnevenQueues(t *testing.T) {
	eachKeys(func(scratch *Scratch, keys []int32, k int) {
		count := 2 + len(keys)%3
		layout := Layout{Base: -1 << 31, TagBits: 30}
		var queues [][]Record
		for i := range count {
			first, end := i*i*len(keys)/(count*count), (i+1)*(i+1)*len(keys)/(count*count)
			queue := make([]Record, Padded(end-first))
			BitSort(queue, keys[first:end], layout, first)
			queues = append(queues, MergeRuns(nil, scratch, queue, RunLength, end-first)[:end-first])
		}
		merged, got := make([]Record, k), make([]int32, k)
		TiledMrgSort(nil, scratch, merged, queues...)
		if ExtractIndices(got, merged, layout.TagMask()); !slices.Equal(got, bestPositions(keys, k)) {
			t.Fatalf("%d queues of %v merge to %v", count, keys, got)
		}
	})
}

func TestFloatLayoutHoldsTheExtremes(t *testing.T) {
	var scratch Scratch
	defer scratch.Free()
	order := simd.FloatCodec(4, 0x7F80_0000, true, true)
	keys := Keys[int32](&scratch, []uint32{0xFF80_0000, 0x7FC0_0000, 0x7F80_0000, 0xFFFF_FFFF, 0xFF80_0000}, &order)
	for _, first := range []int{0, 1<<31 - len(keys)} {
		records, got := make([]Record, RunLength), make([]int64, len(keys))
		BitSort(records, keys, FloatLayout(), first)
		ExtractIndices(got, records, FloatLayout().TagMask())
		for i, want := range []int{1, 3, 2, 0, 4} {
			if got[i] != int64(first+want) {
				t.Fatalf("tags from %d sort to %v", first, got)
			}
		}
	}
}
