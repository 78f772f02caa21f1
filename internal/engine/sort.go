package engine

import (
	"math/bits"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// Ranking lists some keys, best first. Each word has a key's index, inverted, in its low bits.
type Ranking struct {
	words []int32
	mask  int32
}

// Index returns the index of the key with a rank from 0.
func (r Ranking) Index(rank int) int { return int(^r.words[rank] & r.mask) }

// Rank returns the ranking of the best k keys, where the lower index wins a tie.
//
// It sorts words that hold as much of each key as fits beside its index. Keys that differ only in
// the bits that were dropped are then neighbours, and are put right afterwards.
func Rank[K simd.Key](scratch *arena.Arena, keys []K, k int) Ranking {
	return rankWithin(scratch, keys, k, true, new(series))
}

// series is what the rankings of one row after another share.
type series struct {
	wanted   simd.Wanted // during a row
	wideRows int         // that get wide words, as narrow ones have left too much to put right
}

func rankWithin[K simd.Key](scratch *arena.Arena, keys []K, k int, maySplit bool, s *series) Ranking {
	if maySplit && len(keys) >= shortestSplit {
		if ranking, found := rankByProbes(scratch, keys, k); found {
			return ranking
		}
	}
	all := keyRange[K]{low: simd.Lowest[K](), high: simd.Highest[K]()}
	// A few narrow keys fit wide words whole, which spares them two passes.
	if simd.Size[K]() == 8 || len(keys) > simd.RunLength {
		all = newRange(simd.Spread(keys))
	}
	exact := all.bits()-all.sharedBits+tagBits(len(keys)) <= 32
	if s.wideRows--; len(keys) > simd.RunLength && (exact || len(keys) <= longestNarrowSort && s.wideRows < 0) {
		words, mask, mended := sortWords[int32](scratch, keys, k, all, true, &s.wanted)
		if mended > len(keys)/keysPerMended {
			s.wideRows = mostCaution
		}
		return Ranking{words[:k], mask}
	}
	words, mask, _ := sortWords[int64](scratch, keys, k, all, true, &s.wanted)
	narrow := unsafe.Slice((*int32)(unsafe.Pointer(&words[0])), k)
	for i, word := range words[:k] {
		narrow[i] = int32(word)
	}
	return Ranking{narrow, int32(mask)}
}

// keyRange is the least and the greatest of some keys, and the low bits that all have in common, as
// floats that were once narrower do.
type keyRange[K simd.Key] struct {
	low, high  K
	sharedBits int
}

func newRange[K simd.Key](low, high, varying K) keyRange[K] {
	return keyRange[K]{low, high, bits.TrailingZeros64(uint64(varying))}
}

func (r keyRange[K]) bits() int { return keyBits(r.low, r.high) }

// tagBits returns the bits that number so many keys.
func tagBits(count int) int { return bits.Len(uint(count - 1)) }

// sortWords returns the words of keys, the first k in order, their tags' mask, and about how many
// were in long runs of close keys that differ.
func sortWords[W, K simd.Key](scratch *arena.Arena, keys []K, k int, all keyRange[K], maySqueeze bool, wanted *simd.Wanted) (words []W, mask W, mended int) {
	p := simd.Packing[K]{Squeeze: simd.Unsqueezed[K](), Base: int64(all.low), TagBits: tagBits(len(keys))}
	room := simd.WordBits[W]() - p.TagBits
	p.Shift = max(0, all.bits()-room)
	if p.Shift > all.sharedBits && maySqueeze && seemCrowded(keys, p.Shift, room) {
		s := chooseSqueeze(scratch, keys, all.low, all.high)
		// The sum cannot pass the keys' own range.
		if shift := max(0, bits.Len64(simd.Distance(s[0], s[1])+simd.Distance(s[2], s[3]))-room); shift+2 <= p.Shift {
			p.Squeeze, p.Base, p.Shift = s, int64(s[0]+s[2]), shift
		}
	}
	words, mask = arena.Make[W](scratch, simd.SortRoom(len(keys)))[:len(keys)], W(1)<<p.TagBits-1
	simd.PackWords(words, keys, &p, 0)
	simd.SortWords(scratch, words, wanted)
	if p.Shift > all.sharedBits {
		mended = sortCloseKeys(scratch, words, keys, k, mask)
	} else if p.Squeeze != simd.Unsqueezed[K]() {
		sortClampedKeys(scratch, words, keys, &p)
	}
	return words, mask, mended
}

// seemCrowded reports whether many keys may agree in the room bits above a shift: since they are
// many for those bits, or since two of them are hardly further apart.
func seemCrowded[K simd.Key](keys []K, shift, room int) bool {
	a, b := keys[len(keys)/3], keys[len(keys)*2/3]
	return room <= 32 && len(keys)*simd.Size[K]() >= leastSqueezed || len(keys) > 2*simd.SampleSize && a != b && keyBits(min(a, b), max(a, b)) <= shift+tagBits(len(keys))
}

// chooseSqueeze leaves out the outliers of a sample, and its widest gap. Among floats of both signs
// that gap is the tiny magnitudes, which take up most of the keys' range.
func chooseSqueeze[K simd.Key](scratch *arena.Arena, keys []K, low, high K) simd.Squeeze[K] {
	defer scratch.Release(scratch.Mark())
	sample := arena.Make[K](scratch, simd.SampleSize)
	Sample(sample, keys, 0)
	ranked := Rank(scratch, sample, len(sample))
	at := func(rank int) K { return sample[ranked.Index(rank)] }
	top, bottom := at(1), at(len(sample)-2)
	above, below := top, top
	for rank := 2; rank < len(sample)-1; rank++ {
		if simd.Distance(at(rank), at(rank-1)) > simd.Distance(below, above) {
			above, below = at(rank-1), at(rank)
		}
	}
	margin := (simd.Distance(bottom, top)-simd.Distance(below, above))/4 + 1
	low, high = bottom-K(min(margin, simd.Distance(low, bottom))), top+K(min(margin, simd.Distance(top, high)))
	if simd.Distance(below, above)/2 <= margin {
		return simd.Squeeze[K]{low, high, high, high}
	}
	return simd.Squeeze[K]{low, below + K(margin), above - K(margin), high}
}
