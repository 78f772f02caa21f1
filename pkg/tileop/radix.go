package tileop

import (
	"math/bits"

	"pypto-go/internal/simd"
)

// Tagged is keys in the order of their positions, each with a tag that says where it came from.
// Nil Tags stand for 0, 1, 2 and so on.
type Tagged[K Key] = simd.Tagged[K]

const digitBits = 8

// RadixSelect is OP_RADIX_SELECT. It returns the records of the best k keys, best first, and the
// mask for their tags, which are indices into keys.
func RadixSelect[K Key](scratch *Scratch, keys []K, k int) ([]Record, Record) {
	return RadixSelectPolling(nil, scratch, keys, k)
}

// RadixSelectPolling is RadixSelect with polls.
func RadixSelectPolling[K Key](poll Poll, scratch *Scratch, keys []K, k int) ([]Record, Record) {
	chosen := selectByDigit(poll, scratch, Tagged[K]{Keys: keys}, k, k)
	records, mask := sortPolling(poll, scratch, chosen.Keys, k)
	newMask := mask
	for first, end := range poll.Parts(k) {
		newMask = simd.Retag(records[first:end], mask, chosen.Tags)
	}
	return records, newMask
}

// SelectByDigit is the selecting stage of RadixSelect. It returns at most limit candidates, among
// them the best k. It finds the k-th key digit by digit, skipping the digits that all keys share,
// and stops as soon as few enough are left. Its time is linear on any input.
func SelectByDigit[K Key](scratch *Scratch, candidates Tagged[K], k, limit int) Tagged[K] {
	return selectByDigit(nil, scratch, candidates, k, limit)
}

func selectByDigit[K Key](poll Poll, scratch *Scratch, candidates Tagged[K], k, limit int) Tagged[K] {
	if len(candidates.Keys) <= limit {
		return candidates
	}
	out := simd.MakeTagged[K](scratch, len(candidates.Keys))
	bucket, wanted := candidates.Keys, k
	for {
		poll.now()
		low, high := simd.Span(bucket)
		if low == high {
			return filter(out, candidates, simd.Cut[K]{Key: low, Ties: wanted})
		}
		low, high, size, above := bucketOfKth(bucket, low, high, wanted)
		poll.now()
		wanted -= above
		if size-wanted <= limit-k {
			return filter(out, candidates, simd.Cut[K]{Key: low, Ties: simd.AllTies})
		}
		simd.Filter(out, Tagged[K]{Keys: bucket}, simd.Cut[K]{Key: low, Ties: simd.AllTies}, high)
		bucket = out.Keys[:size]
	}
}

// bucketOfKth counts keys, which lie in [low, high], by their leading digit. It returns the range
// and the size of the bucket that holds the k-th best, and the number of keys above that bucket.
func bucketOfKth[K Key](keys []K, low, high K, k int) (first, last K, size, above int) {
	// Few keys get a short digit, or walking the buckets would cost more than counting.
	width := min(digitBits, bits.Len(uint(len(keys))))
	shift := max(0, bits.Len64(distance(low, high))-width) & 63
	var counts [1 << digitBits]int32
	for _, key := range keys {
		counts[uint8(distance(low, key)>>shift)]++
	}
	digit := uint8(0)
	for above = len(keys) - int(counts[0]); above >= k; above -= int(counts[digit]) {
		digit++
	}
	first = low + K(uint64(digit)<<shift)
	return first, first + K(min(1<<shift-1, distance(first, high))), int(counts[digit]), above
}

func filter[K Key](dst, src Tagged[K], cut simd.Cut[K]) Tagged[K] {
	kept, _ := simd.Filter(dst, src, cut, simd.Highest[K]())
	return dst.Front(kept)
}
