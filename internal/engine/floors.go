package engine

import (
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// A floor is a key that k keys of a row reach, and not many more. One filter by a good floor
// replaces several rounds of Prune.

// fold is a way to a floor: the key of a rank among the maxima of some lanes. Each lane has depth
// elements, gap apart, and the first deeper lanes one more. Without lanes, it gives the lowest key.
type fold struct {
	lanes, depth, gap, deeper, rank int
	bold                            bool // gives the lowest key too where the maxima are in order, as it would mislead
}

// safeFold takes the k-th best of some 2k lanes, which about 1.3k keys reach, unless that does not pay.
func safeFold(n, k, keySize int) fold {
	lanes := max(simd.SampleSize, 1<<log2(3*k))
	if keySize == 8 && 4*k <= 3*simd.SampleSize { // More of these would need a whole ranking.
		lanes = simd.SampleSize
	}
	if k > mostFolded || n < 2*lanes {
		return fold{}
	}
	return fold{lanes, n >> log2(lanes), lanes, n & (lanes - simd.Group), k - 1, false}
}

// boldFold is a guess for keys in no order. Its lanes are so deep that most hold one of the best k,
// and their maxima then tell more than a sample several times as large. One guess in forty is too high.
func boldFold(n, k int) fold {
	lanes := min(max(simd.SampleSize, 1<<log2(7*k/4)), longestFolded)
	depth := min(n>>log2(lanes), (5*n/4+k/2)/k)
	rank := likelyRank(n, k, lanes, depth, 2)
	if rank >= lanes || depth == 0 {
		return fold{}
	}
	return fold{lanes, depth, n / depth, 0, rank, true}
}

// columnFold is a guess that reads at most a fifth of a column, and fails in one of a thousand or two.
// Its lanes follow each other, so it is not for floorOf.
func columnFold(n, k int) fold {
	lanes := min(max(simd.SampleSize, 1<<log2(k/3)), longestFolded)
	depth := max(1, min(n/(5*lanes), n/k))
	return fold{lanes: lanes, depth: depth, gap: n / (lanes * depth), rank: min(likelyRank(n, k, lanes, depth, 3.5), lanes-1)}
}

// likelyRank returns how many lanes hold one of the best k of n keys, some standard deviations up.
func likelyRank(n, k, lanes, depth int, deviations float64) int {
	share, misses := float64(k)/float64(n), 1.0
	for power, rest := 1-share, depth; rest > 0; power, rest = power*power, rest>>1 { // math.Pow would show in a short row.
		if rest&1 == 1 {
			misses *= power
		}
	}
	// There are exactly k such keys, which takes the second term from a binomial's variance.
	slope := float64(lanes*depth) * misses
	variance := float64(lanes)*misses*(1-misses) - slope*slope*share/float64(n-k)
	return min(int(float64(lanes)*(1-misses)+deviations*math.Sqrt(max(variance, 0))), k-1)
}

func floorOf[K simd.Key, E simd.Bits](scratch *arena.Arena, row []E, codec *simd.Codec, f fold) K {
	if f.lanes == 0 {
		return simd.Lowest[K]()
	}
	mark := scratch.Mark()
	maxima, columns := arena.Make[K](scratch, f.lanes+simd.Group)[:f.lanes], simd.Columns{Block: f.depth, Step: f.gap * simd.Size[E]()}
	simd.ColumnMaxima(simd.TileOf(maxima[f.deeper:]), &row[f.deeper], codec, columns)
	if columns.Block++; f.deeper > 0 {
		simd.ColumnMaxima(simd.TileOf(maxima[:f.deeper]), &row[0], codec, columns)
	}
	floor := simd.Lowest[K]()
	if !f.bold || risesAndFalls(maxima) {
		floor = nthBest(scratch, maxima, f.rank) >> (8 * (simd.Size[K]() - simd.Size[E]()))
	}
	scratch.Release(mark)
	return floor
}

func risesAndFalls[K simd.Key](maxima []K) bool {
	rises, falls := countSteps(maxima, len(maxima)/8)
	return rises > 0 && falls > 0
}

// floorOfKeys is floorOf for a row of keys.
func floorOfKeys[K simd.Key](scratch *arena.Arena, keys []K, f fold) K {
	first := unsafe.Pointer(&keys[0])
	if simd.Size[K]() == 4 {
		return floorOf[K](scratch, unsafe.Slice((*uint32)(first), len(keys)), &keyCodec, f)
	}
	return floorOf[K](scratch, unsafe.Slice((*uint64)(first), len(keys)), &keyCodec, f)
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
