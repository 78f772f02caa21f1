package tileop

import (
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// RadixSelect is OP_RADIX_SELECT. It returns the records of the best k keys, best first, and the
// mask for their tags, which are indices into keys.
func RadixSelect[K Key](poll Poll, scratch *Scratch, keys []K, k int) ([]Record, Record) {
	chosen := simd.SelectByDigit(poll, scratch, simd.Tagged[K]{Keys: keys}, k, k)
	return sortTagged(poll, scratch, chosen)
}

// sortTagged sorts by digits that are as wide as records allow, the least significant first.
func sortTagged[K Key](poll Poll, scratch *Scratch, t simd.Tagged[K]) ([]Record, Record) {
	low, high := simd.Span(t.Keys)
	layout := Layout{Base: int64(low), TagBits: bits.Len(uint(len(t.Keys) - 1))}
	layout.Shift = max(0, bits.Len64(simd.Distance(low, high))+layout.TagBits-simd.RecordBits)
	if layout.Shift > 0 {
		t = inOrderOfLowBits(poll, scratch, t, layout)
	}
	records, mask := arena.Make[Record](scratch, Padded(len(t.Keys))), layout.TagMask()
	for first, end := range poll.Parts(len(t.Keys)) {
		BitSort(records[first:Padded(end)], t.Keys[first:end], layout, first)
	}
	MergeRuns(poll, scratch, records, RunLength, len(t.Keys))
	for first, end := range poll.Parts(len(t.Keys)) {
		mask = simd.Retag(records[first:end], layout.TagMask(), t.Tags)
	}
	return records[:len(t.Keys)], mask
}

// inOrderOfLowBits sorts keys by the bits that a layout drops.
func inOrderOfLowBits[K Key](poll Poll, scratch *Scratch, t simd.Tagged[K], layout Layout) simd.Tagged[K] {
	sorted := simd.MakeTagged[K](scratch, len(t.Keys)).Front(len(t.Keys))
	defer scratch.Release(scratch.Mark())
	for i, key := range t.Keys {
		sorted.Keys[i] = (key - K(layout.Base)) & (1<<layout.Shift - 1)
	}
	records, mask := sortTagged(poll, scratch, simd.Tagged[K]{Keys: sorted.Keys})
	for first, end := range poll.Parts(len(records)) {
		for rank := first; rank < end; rank++ {
			i := records[rank].Tag(mask)
			sorted.Keys[rank], sorted.Tags[rank] = t.Keys[i], t.Tag(i)
		}
	}
	return sorted
}
