package engine

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// Prune returns at most limit of the keys, among them the best k, and a floor that at least k of
// them reach. Pass a floor that is known already, or the lowest key.
//
// Each round guesses a cut from a sample, a little below the k-th key, and filters by it. A guess
// only decides the time taken, and when guesses keep failing simd.SelectByDigit takes over.
func Prune[K simd.Key](scratch *arena.Arena, candidates simd.Tagged[K], k, limit int, floor K) (simd.Tagged[K], K) {
	keys := candidates.Keys
	if len(keys) <= limit {
		return candidates, floor
	}
	out := simd.MakeTagged[K](scratch, len(keys))
	var spare simd.Tagged[K]
	pivot, caution := floor, 0
	// Ordinary data needs two passes' worth of keys and a few short rounds.
	for round, budget := 0, 6*len(keys)+8*limit; budget > 0; round++ {
		if round == 0 && floor == simd.Lowest[K]() && len(keys) >= shortestBold {
			pivot = floorOfKeys(scratch, keys, boldFold(len(keys), k))
		}
		if round > 0 || pivot == simd.Lowest[K]() {
			pivot = guessCut(candidates.Keys, k, round, caution)
		}
		budget -= len(candidates.Keys)
		kept, ties := simd.Filter(out, candidates, simd.Cut[K]{Key: pivot, Ties: k}, simd.Highest[K]())
		if kept < k {
			caution = 2*caution + 3
			continue
		}
		candidates, floor, caution = out.Front(kept), pivot, 0
		if needed := max(0, k-(kept-ties)); kept > limit && (needed > 0 || ties > kept/16) {
			candidates = simd.Passing(out, candidates, simd.Cut[K]{Key: pivot, Ties: needed})
		}
		if len(candidates.Keys) <= limit {
			return candidates, floor
		}
		// A round must not write over its input, which it needs again if its guess is too high.
		if spare.Keys == nil {
			spare = simd.MakeTagged[K](scratch, kept)
		}
		out, spare = spare, out
	}
	return simd.SelectByDigit(nil, scratch, candidates, k, limit), floor
}

// guessCut returns a key that probably has k or a few more keys at or above it.
// caution moves the guess down by that many places of the sample.
func guessCut[K simd.Key](keys []K, k, round, caution int) K {
	const size = simd.SampleSize
	var sample [size]K
	if len(keys) <= size {
		for i := copy(sample[:], keys); i < size; i++ {
			sample[i] = simd.Lowest[K]()
		}
		return simd.Nth(&sample, k-1)
	}
	Sample(sample[:], keys, uint32(round))
	// 1.5 standard deviations past the expected rank: about one guess in ten is then too high.
	share, unsampled := float64(k)/float64(len(keys)), 1-size/float64(len(keys))
	rank := size*share + 1.5*math.Sqrt(size*share*(1-share)*unsampled) + 0.5
	return simd.Nth(&sample, min(int(rank)+caution, size-1))
}
