package tileop

import (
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
func TiledMrgSort(poll Poll, scratch *Scratch, dst []Record, queues ...[]Record) {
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
func MergeRuns(poll Poll, scratch *Scratch, records []Record, run, keep int) []Record {
	kept := records[:min(simd.RoundUp(keep, simd.MergeStep), len(records))]
	if len(records) <= run {
		return kept
	}
	var queues [4][]Record
	runs := (len(records) + run - 1) / run
	count := min(runs, len(queues))
	for i := range count {
		first, end := i*runs/count*run, (i+1)*runs/count*run
		queues[i] = MergeRuns(poll, scratch, records[first:min(end, len(records))], run, keep)
	}
	TiledMrgSort(poll, scratch, kept, queues[:count]...)
	return kept
}
