package engine

import (
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// bounds are the lowest and the highest key of a range.
type bounds[K simd.Key] struct{ low, high K }

func allKeys[K simd.Key]() bounds[K] { return bounds[K]{simd.Lowest[K](), simd.Highest[K]()} }

// zone is where the k-th key lies against some bounds.
type zone int

const (
	aboveHigh zone = iota
	onHigh
	inside
	onLow
	belowLow
)

// locate returns the zone of the k-th key, and its rank there, from 1.
func (b bounds[K]) locate(n simd.Census, k int) (zone, int) {
	if b.low == b.high {
		n.OnLow = 0
	}
	for z, count := range [...]int{n.Above, n.OnHigh, n.Inside, n.OnLow} {
		if k <= count {
			return zone(z), k
		}
		k -= count
	}
	return belowLow, k
}

// KthKey returns the k-th best of some keys, and how many of the best k equal it. k is from 1 to
// their number. It leaves the keys and scratch as they were.
func KthKey[K simd.Key](scratch *arena.Arena, keys []K, k int) (key K, ties int) {
	defer scratch.Release(scratch.Mark())
	var kept simd.Tagged[K]
	for round := 0; len(keys) > simd.SampleSize; round++ {
		b := guessBounds(keys, k, round)
		if kept.Keys = arena.Make[K](scratch, len(keys)); round == 0 {
			kept.Tags = arena.Make[int32](scratch, min(len(keys), cutChunk))
		}
		n := bracketKeys(kept, keys, b)
		if z, _ := b.locate(n, k); z == aboveHigh {
			b = bounds[K]{b.high, simd.Highest[K]()}
			n = bracketKeys(kept, keys, b)
		} else if z == belowLow {
			b = bounds[K]{simd.Lowest[K](), b.low}
			n = bracketKeys(kept, keys, b)
		}
		switch z, rank := b.locate(n, k); z {
		case onHigh:
			return b.high, rank
		case onLow:
			return b.low, rank
		default:
			keys, k = kept.Keys[:n.Inside], rank
		}
	}
	return kthOfFew(keys, k)
}

// guessBounds returns two keys that probably enclose the k-th.
func guessBounds[K simd.Key](keys []K, k, round int) bounds[K] {
	if round >= mostGuesses {
		low, high := simd.Span(keys)
		middle := low + K(simd.Distance(low, high)/2)
		return bounds[K]{middle, middle}
	}
	var sample [simd.SampleSize]K
	Sample(sample[:], keys, uint32(round))
	first, last := likelyRanks(k, len(keys), len(sample), 1.3)
	b := allKeys[K]()
	if first >= 0 {
		b.high = simd.Nth(&sample, first)
	}
	if last < len(sample) {
		b.low = simd.Nth(&sample, last)
	}
	return b
}

// likelyRanks returns the ranks in a sample, from 0, that lie so many deviations on either side of
// the k-th of length keys. They may be outside it.
func likelyRanks(k, length, sampled int, deviations float64) (first, last int) {
	share := (float64(k) - 0.5) / float64(length)
	rank, margin := share*float64(sampled), deviations*math.Sqrt(float64(sampled)*share*(1-share)+1)
	return int(math.Floor(rank - margin)), int(rank + margin)
}

func kthOfFew[K simd.Key](keys []K, k int) (key K, ties int) {
	var all [simd.SampleSize]K
	for i := copy(all[:], keys); i < len(all); i++ {
		all[i] = simd.Lowest[K]()
	}
	key = simd.Nth(&all, k-1)
	for _, other := range keys {
		if other > key {
			k--
		}
	}
	return key, k
}

func bitsOf[E simd.Bits, K simd.Key](keys []K) []E {
	return unsafe.Slice((*E)(unsafe.Pointer(&keys[0])), len(keys))
}

// bracketKeys goes a chunk at a time, so that the tags, which it has no use for, need little room.
func bracketKeys[K simd.Key](dst simd.Tagged[K], keys []K, b bounds[K]) (all simd.Census) {
	codec := simd.IntegerCodec(simd.Size[K](), true, true) // Signed integers are their own keys.
	for first := 0; first < len(keys); first += cutChunk {
		rest, chunk := simd.Tagged[K]{Keys: dst.Keys[all.Inside:], Tags: dst.Tags}, keys[first:min(first+cutChunk, len(keys))]
		var n simd.Census
		if simd.Size[K]() == 4 {
			n = simd.Bracket(rest, bitsOf[uint32](chunk), &codec, b.low, b.high)
		} else {
			n = simd.Bracket(rest, bitsOf[uint64](chunk), &codec, b.low, b.high)
		}
		all = simd.Census{Above: all.Above + n.Above, OnHigh: all.OnHigh + n.OnHigh, Inside: all.Inside + n.Inside, OnLow: all.OnLow + n.OnLow}
	}
	return all
}
