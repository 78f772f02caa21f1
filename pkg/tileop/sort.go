package tileop

import (
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// FloatLayout holds the key of any float of up to 32 bits, NaN first, and any tag below 2^31.
// That is one bit more than records have in general: such keys leave the top of their range free.
func FloatLayout() Layout { return Layout{Base: -1 << 31, TagBits: 31} }

// BitSort is OP_BITSORT. It packs keys into records, with tags that count from firstTag, and sorts
// each run of 32, best first. dst is Padded(len(keys)) long; the padding loses to every record.
func BitSort[K Key](dst []Record, keys []K, layout Layout, firstTag int) {
	simd.Pack(dst, keys, layout, firstTag)
	simd.SortRuns(dst)
}

// TiledMrgSort is OP_TILEDMRGSORT. It fills dst with the best records of two to four sorted
// queues. dst may overlap them. It is fast when every length is whole runs.
func TiledMrgSort(scratch *Scratch, dst []Record, queues ...[]Record) {
	Poll(nil).TiledMrgSort(scratch, dst, queues...)
}

// TiledMrgSort is the function of that name, with polls.
func (poll Poll) TiledMrgSort(scratch *Scratch, dst []Record, queues ...[]Record) {
	poll.now()
	mark := scratch.Mark()
	left := poll.mergeAside(scratch, len(dst), queues[:len(queues)/2])
	right := poll.mergeAside(scratch, len(dst), queues[len(queues)/2:])
	poll.merge(dst, left, right)
	scratch.Release(mark)
}

// mergeAside returns the best keep records of one or two queues, in scratch.
func (poll Poll) mergeAside(scratch *Scratch, keep int, queues [][]Record) []Record {
	if len(queues) == 1 {
		merged := arena.Make[Record](scratch, min(keep, len(queues[0])))
		for first, end := range poll.Parts(len(merged)) {
			copy(merged[first:end], queues[0][first:])
		}
		return merged
	}
	pair := [2][]Record(queues)
	merged := arena.Make[Record](scratch, min(keep, len(pair[0])+len(pair[1])))
	poll.merge(merged, pair[0], pair[1])
	return merged
}

// MergeRuns is OP_TILEDMRGSORT within one list. It merges the sorted runs of run records, four at
// a time and in place, and returns the front of records: at least the best keep, if there are so
// many. It goes depth first, so that most merges stay in cache.
func MergeRuns(scratch *Scratch, records []Record, run, keep int) []Record {
	return Poll(nil).MergeRuns(scratch, records, run, keep)
}

// MergeRuns is the function of that name, with polls.
func (poll Poll) MergeRuns(scratch *Scratch, records []Record, run, keep int) []Record {
	kept := records[:min(simd.RoundUp(keep, simd.MergeStep), len(records))]
	if len(records) <= run {
		return kept
	}
	var queues [4][]Record
	runs := (len(records) + run - 1) / run
	count := min(runs, len(queues))
	for i := range count {
		first, end := i*runs/count*run, (i+1)*runs/count*run
		queues[i] = poll.MergeRuns(scratch, records[first:min(end, len(records))], run, keep)
	}
	poll.TiledMrgSort(scratch, kept, queues[:count]...)
	return kept
}

// Sort returns the records of the best k keys, best first, and the mask for their tags, which are
// indices into keys.
func Sort[K Key](scratch *Scratch, keys []K, k int) ([]Record, Record) {
	return sortPolling(nil, scratch, keys, k)
}

func sortPolling[K Key](poll Poll, scratch *Scratch, keys []K, k int) ([]Record, Record) {
	layout := layoutFor(keys)
	records := arena.Make[Record](scratch, Padded(len(keys)))
	for first, end := range poll.Parts(len(keys)) {
		BitSort(records[first:Padded(end)], keys[first:end], layout, first)
	}
	if layout.Shift == 0 {
		poll.MergeRuns(scratch, records, RunLength, k)
	} else {
		poll.MergeRuns(scratch, records, RunLength, len(keys))
		sortByLowBits(poll, scratch, records[:len(keys)], keys, layout, k)
	}
	return records[:k], layout.TagMask()
}

// layoutFor keeps as many of the bits in which keys differ as fit beside their indices.
func layoutFor[K Key](keys []K) Layout {
	if simd.Size[K]() == 4 && len(keys) <= 1<<(simd.RecordBits-32) {
		return Layout{Base: -1 << 31, TagBits: simd.RecordBits - 32}
	}
	low, high := simd.Span(keys)
	tagBits, keyBits := bits.Len(uint(len(keys)-1)), bits.Len64(distance(low, high))
	return Layout{Base: int64(low), Shift: max(0, keyBits+tagBits-simd.RecordBits), TagBits: tagBits}
}

func distance[K Key](low, high K) uint64 { return uint64(int64(high) - int64(low)) }

// sortByLowBits finishes the first k sorted records, whose layout dropped the keys' low bits.
func sortByLowBits[K Key](poll Poll, scratch *Scratch, records []Record, keys []K, layout Layout, k int) {
	mask := layout.TagMask()
	for first, end := 0, 1; first < k; first, end = end, end+1 {
		poll.now()
		inOrder := true
		for ; end < len(records) && records[end]^records[first] <= mask; end++ {
			inOrder = inOrder && keys[records[end].Tag(mask)] <= keys[records[end-1].Tag(mask)]
		}
		if !inOrder {
			sortAgain(poll, scratch, records[first:end], keys, mask)
		}
	}
}

// sortAgain sorts records whose keys lie close together, so that all their bits now fit.
func sortAgain[K Key](poll Poll, scratch *Scratch, records []Record, keys []K, mask Record) {
	defer scratch.Release(scratch.Mark())
	own := arena.Make[K](scratch, len(records))
	for i, record := range records {
		own[i] = keys[record.Tag(mask)]
	}
	sorted, ownMask := sortPolling(poll, scratch, own, len(own))
	for i, record := range sorted {
		sorted[i] = records[record.Tag(ownMask)]
	}
	copy(records, sorted)
}
