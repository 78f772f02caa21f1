package engine

import (
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// A floor is a key that k keys of a row reach, and not many more. One filter by a good floor
// replaces several rounds of Prune.

// safeFloor folds a row into some 2k lanes and returns the k-th best of the lanes' maxima, which
// about 1.3k keys reach. If that does not pay, it returns the lowest key.
func safeFloor[K simd.Key, E simd.Bits](scratch *arena.Arena, row []E, codec *simd.Codec, k int) K {
	lanes := max(simd.SampleSize, 1<<log2(3*k))
	if simd.Size[K]() == 8 && 4*k <= 3*simd.SampleSize { // More of these would need a whole ranking.
		lanes = simd.SampleSize
	}
	if k > mostFolded || len(row) < 2*lanes {
		return simd.Lowest[K]()
	}
	mark := scratch.Mark()
	maxima := arena.Make[K](scratch, lanes+simd.Group)[:lanes]
	columns, deeper := simd.Columns{Block: len(row) >> log2(lanes), Step: lanes * simd.Size[E]()}, len(row)&(lanes-simd.Group)
	simd.ColumnMaxima(simd.TileOf(maxima[deeper:]), &row[deeper], codec, columns)
	if columns.Block++; deeper > 0 {
		simd.ColumnMaxima(simd.TileOf(maxima[:deeper]), &row[0], codec, columns)
	}
	// Two short sorts, each for half of k, are quicker than one.
	halves := 1 + simd.One(lanes > longestFolded)
	floor := nthBest(scratch, maxima[:lanes/halves], (k-1)/halves)
	if halves == 2 {
		floor = min(floor, nthBest(scratch, maxima[lanes/2:], (k-1)/2))
	}
	scratch.Release(mark)
	return floor >> (8 * (simd.Size[K]() - simd.Size[E]()))
}

// safeFloorOfKeys is safeFloor for a row of keys.
func safeFloorOfKeys[K simd.Key](scratch *arena.Arena, keys []K, k int) K {
	first := unsafe.Pointer(&keys[0])
	if simd.Size[K]() == 4 {
		return safeFloor[K](scratch, unsafe.Slice((*uint32)(first), len(keys)), &keyCodec, k)
	}
	return safeFloor[K](scratch, unsafe.Slice((*uint64)(first), len(keys)), &keyCodec, k)
}

// guessFloor returns a key of a sample, two standard deviations past where the k-th is expected.
// About one guess in forty is too high.
func (w *worker[K, E, I]) guessFloor(input []E, k int) K {
	defer w.Scratch.Release(w.Scratch.Mark())
	sample := arena.Make[E](w.Scratch, min(max(simd.SampleSize, 1<<log2(len(input)/24|1)), 512))
	Sample(sample, input, 0)
	share := float64(k) / float64(len(input))
	expected := share * float64(len(sample))
	rank := int(expected + 2*math.Sqrt(expected*(1-share)) + 1)
	if rank >= len(sample) {
		return simd.Lowest[K]()
	}
	keys := arena.Make[K](w.Scratch, len(sample)+simd.Group)[:len(sample)]
	simd.Encode(keys, sample, &w.codec, []simd.Run{{}}, len(sample))
	return nthBest(w.Scratch, keys, rank)
}

// nthBest returns the key of a rank from 0. It may reorder the keys: a power of two from 32 up,
// with a Group of spare capacity.
func nthBest[K simd.Key](scratch *arena.Arena, keys []K, rank int) K {
	switch {
	case len(keys) == simd.SampleSize:
		return simd.Nth((*[simd.SampleSize]K)(keys), rank)
	case simd.Size[K]() == 4: // Any int32 is a word.
		simd.SortWords(scratch, keys, new(simd.Wanted))
		return keys[rank]
	}
	return keys[Rank(scratch, keys, rank+1).Index(rank)]
}
