package simd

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

	// MergeStep is the number of records that Merge takes at a time.
	MergeStep = 16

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

func (l Layout) record(key int64, tag int) Record {
	return Record(key-l.Base)>>l.Shift<<l.TagBits + l.TagMask() - Record(tag) + recordBias
}

// Pack makes a record of each key, with tags that count from firstTag, and fills dst up with
// Empty. dst is keys rounded up to RunLength.
func Pack[K Key](dst []Record, keys []K, layout Layout, firstTag int) {
	require(len(dst) == RoundUp(len(keys), RunLength))
	if vector && hasSortKernels && len(keys) >= 4 {
		packVector(dst, keys, layout, firstTag)
		return
	}
	for i, key := range keys {
		dst[i] = layout.record(int64(key), firstTag+i)
	}
	for i := len(keys); i < len(dst); i++ {
		dst[i] = Empty
	}
}

// SortRuns sorts each RunLength records, best first.
func SortRuns(records []Record) {
	require(len(records)%RunLength == 0)
	if vector && hasSortKernels && len(records) > 0 {
		sortRuns(&records[0], len(records)/RunLength)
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
	if vector && hasSortKernels && (len(dst)|len(a)|len(b))%MergeStep == 0 && min(len(dst), len(a), len(b)) > 0 {
		mergeVector(dst, a, b)
		return
	}
	i, j := 0, 0
	for i < len(a) && j < len(b) && i+j < len(dst) {
		dst[i+j] = max(a[i], b[j])
		takeA := one(a[i] > b[j])
		i, j = i+takeA, j+1-takeA
	}
	i += copy(dst[i+j:], a[i:])
	copy(dst[i+j:], b[j:])
}

// WidestBest is the most records that Best keeps of a row.
const WidestBest = 16

// BestTagBits is the room for a tag beside an int32 key.
const BestTagBits = RecordBits - 32

// BestLayout is the layout of Best's records. It holds any int32 key whole.
var BestLayout = Layout{Base: -1 << 31, TagBits: BestTagBits}

// BestStep returns the number of keys that Best takes at a time.
func BestStep(width int) int { return max(Group, 4*width) }

// Best is Pack, SortRuns and Merge fused, for many short rows. It writes the best width records
// of each row of length keys. width is a power of two up to WidestBest, and length a multiple of
// BestStep. Each Group of keys has one entry in tags, its first key's; the others count on from
// it. tagStride is the distance between two rows' tags, 0 if the rows share them.
func Best(dst []Record, keys, tags []int32, rows, length, width, tagStride int) {
	require(width > 0 && width <= WidestBest && width&(width-1) == 0 && rows > 0 &&
		length > 0 && length&(BestStep(width)-1) == 0 && rows*length <= len(keys) && rows*width <= len(dst) &&
		tagStride >= 0 && (rows-1)*tagStride+length/Group <= len(tags))
	if vector && hasSortKernels {
		bestVector(dst, keys, tags, rows, length, width, tagStride)
		return
	}
	for row := range rows {
		bestOfRow(dst[row*width:][:width], keys[row*length:][:length], tags[row*tagStride:])
	}
}

func bestOfRow(top []Record, keys, tags []int32) {
	clear(top)
	for i, key := range keys {
		record := BestLayout.record(int64(key), int(tags[i/Group])+i%Group)
		if record < top[len(top)-1] {
			continue
		}
		for j, held := range top {
			top[j], record = max(held, record), min(held, record)
		}
	}
}
