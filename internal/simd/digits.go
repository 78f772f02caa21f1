package simd

import (
	"math/bits"

	"pypto-go/internal/arena"
)

const digitBits = 8

// SelectByDigit returns at most limit candidates, among them the best k. It finds the k-th key digit
// by digit, skipping the digits that all keys share, and stops as soon as few enough are left. Its
// time is linear on any input. It calls poll, unless that is nil, between its passes.
func SelectByDigit[K Key](poll func(), scratch *arena.Arena, candidates Tagged[K], k, limit int) Tagged[K] {
	if poll == nil {
		poll = func() {}
	}
	if len(candidates.Keys) <= limit {
		return candidates
	}
	out := MakeTagged[K](scratch, len(candidates.Keys))
	bucket, wanted := candidates.Keys, k
	for {
		poll()
		low, high := Span(bucket)
		if low == high {
			return Passing(out, candidates, Cut[K]{Key: low, Ties: wanted})
		}
		low, high, size, above := bucketOfKth(bucket, low, high, wanted)
		poll()
		wanted -= above
		if size-wanted <= limit-k {
			return Passing(out, candidates, Cut[K]{Key: low, Ties: AllTies})
		}
		Filter(out, Tagged[K]{Keys: bucket}, Cut[K]{Key: low, Ties: AllTies}, high)
		bucket = out.Keys[:size]
	}
}

// bucketOfKth counts keys, which lie in [low, high], by their leading digit. It returns the range
// and the size of the bucket that holds the k-th best, and the number of keys above that bucket.
func bucketOfKth[K Key](keys []K, low, high K, k int) (first, last K, size, above int) {
	// Few keys get a short digit, or walking the buckets would cost more than counting.
	width := min(digitBits, bits.Len(uint(len(keys))))
	shift := max(0, bits.Len64(Distance(low, high))-width) & 63
	var counts [1 << digitBits]int32
	for _, key := range keys {
		counts[uint8(Distance(low, key)>>shift)]++
	}
	digit := uint8(0)
	for above = len(keys) - int(counts[0]); above >= k; above -= int(counts[digit]) {
		digit++
	}
	first = low + K(uint64(digit)<<shift)
	return first, first + K(min(1<<shift-1, Distance(first, high))), int(counts[digit]), above
}

// Passing is Filter without a ceiling, and returns the front of dst.
func Passing[K Key](dst, src Tagged[K], cut Cut[K]) Tagged[K] {
	kept, _ := Filter(dst, src, cut, Highest[K]())
	return dst.Front(kept)
}

// Distance returns how far one key lies below another.
func Distance[K Key](low, high K) uint64 { return uint64(int64(high) - int64(low)) }
