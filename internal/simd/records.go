package simd

import "unsafe"

// Record is a key and a tag in one word. The greater record is the better: it has the greater
// key or, among equal keys, the lower tag. Read as a double it is normal and positive, so
// that the CPU's float minimum and maximum order records in any FPU mode.
type Record uint64

const (
	// Empty pads a queue and loses to every record.
	Empty Record = 1 << 52

	// RecordBits is the room for key and tag together.
	RecordBits = 62

	// RunLength is the number of records that SortRuns sorts together.
	RunLength = 32

	recordBias = 1 << 53
)

// Layout says how Pack fills a record: the key less Base, without its low Shift bits, and below
// it the inverted tag in TagBits bits.
type Layout struct {
	Base           int64
	Shift, TagBits int
}

// TagMask returns the mask for Record.Tag.
func (l Layout) TagMask() Record { return 1<<l.TagBits - 1 }

// Tag returns the record's tag.
func (r Record) Tag(mask Record) int { return int(^r & mask) }

// Retag replaces each record's tag t with tags[t], and returns the new mask. The keys are lost.
// Nil tags change nothing.
func Retag(records []Record, mask Record, tags []int32) Record {
	if tags == nil {
		return mask
	}
	for i, record := range records {
		records[i] = ^Record(tags[record.Tag(mask)])
	}
	return ^Record(0)
}

func wordsOf(records []Record) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(records))), len(records))
}

// Pack makes a record of each key, with tags that count from firstTag, and fills dst up with
// Empty. dst is keys rounded up to RunLength.
func Pack[K Key](dst []Record, keys []K, layout Layout, firstTag int) {
	require(len(dst) == RoundUp(len(keys), RunLength))
	packing := Packing[K]{Squeeze: Unsqueezed[K](), Base: layout.Base, Shift: layout.Shift, TagBits: layout.TagBits}
	PackWords(wordsOf(dst), keys, &packing, firstTag)
	for i := len(keys); i < len(dst); i++ {
		dst[i] = Empty
	}
}

// SortRuns sorts each RunLength records, best first.
func SortRuns(records []Record) {
	require(len(records)%RunLength == 0)
	if vectorised() && len(records) > 0 {
		sortBlocks(8, RunLength, address(records), address(records), len(records)/RunLength, uintptr(address(records)))
		return
	}
	for ; len(records) > 0; records = records[RunLength:] {
		run := (*[RunLength]Record)(records)
		for _, pair := range runNetwork {
			a, b := &run[pair[0]%RunLength], &run[pair[1]%RunLength]
			*a, *b = max(*a, *b), min(*a, *b)
		}
	}
}

// runNetwork is Batcher's odd-even merge sort of one run.
var runNetwork = func() (pairs [][2]uint8) {
	for sorted := 1; sorted < RunLength; sorted *= 2 {
		for gap := sorted; gap > 0; gap /= 2 {
			for i := gap % sorted; i+gap < RunLength; i++ {
				if (i-gap%sorted)/gap%2 == 0 && i/(2*sorted) == (i+gap)/(2*sorted) {
					pairs = append(pairs, [2]uint8{uint8(i), uint8(i + gap)})
				}
			}
		}
	}
	return pairs
}()

// Merge fills dst with the best records of the sorted queues a and b, which it does not overlap.
// It is fast when all three lengths are multiples of MergeStep.
func Merge(dst, a, b []Record) {
	require(len(dst) <= len(a)+len(b))
	if vectorised() && (len(dst)|len(a)|len(b))%MergeStep == 0 && min(len(dst), len(a), len(b)) > 0 {
		mergeVector(dst, a, b)
		return
	}
	i, j := 0, 0
	for i < len(a) && j < len(b) && i+j < len(dst) {
		dst[i+j] = max(a[i], b[j])
		takeA := One(a[i] > b[j])
		i, j = i+takeA, j+1-takeA
	}
	i += copy(dst[i+j:], a[i:])
	copy(dst[i+j:], b[j:])
}

func mergeVector(dst, a, b []Record) {
	var unwanted [MergeStep]Record
	held, steps := &unwanted[0], len(dst)/MergeStep
	if len(dst) == len(a)+len(b) {
		held, steps = &dst[len(dst)-MergeStep], steps-1
	}
	merge(&dst[0], held, &a[0], &b[0], len(a), len(b), steps)
}
