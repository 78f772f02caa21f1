package ascendc

import (
	"pypto-go/internal/arena"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// The instructions sort and merge the tile operators' records, whose tags are positions, and then
// move the device's items by those positions.

var tagMask = tileop.FloatLayout().TagMask()

// itemFormat is how the device lays out what it sorts, in elements of the score's type.
type itemFormat struct {
	width, score int
	unused       int // elements after the score that the device leaves undefined
}

var bareScores = itemFormat{width: 1}

// appendKeys appends the key of each of the first count items of src.
func (f itemFormat) appendKeys(scratch *tileop.Scratch, keys []int32, src Buffer, count int) []int32 {
	if count == 0 {
		return keys
	}
	defer scratch.Release(scratch.Mark())
	order := tileop.NewOrder(src.DType, true, true)
	if src.DType == dtype.FP16 {
		return append(keys, scoreKeys(scratch, elementsOf[uint16](src), f, count, &order)...)
	}
	return append(keys, scoreKeys(scratch, elementsOf[uint32](src), f, count, &order)...)
}

func scoreKeys[E tileop.Bits](scratch *tileop.Scratch, items []E, f itemFormat, count int, order *tileop.Order) []int32 {
	scores := arena.Make[E](scratch, count)
	for i := range scores {
		scores[i] = items[i*f.width+f.score]
	}
	return tileop.Keys[int32](scratch, scores, order)
}

// roomForKeys returns an empty slice to which count keys can be appended.
func roomForKeys(scratch *tileop.Scratch, count int) []int32 {
	return arena.Make[int32](scratch, tileop.Padded(count))[:0]
}

// move copies a whole item.
func (f itemFormat) move(dst Buffer, to int, src Buffer, from int) {
	copy(dst.span(to*f.width, f.width), src.span(from*f.width, f.width))
	clear(dst.span(to*f.width+f.score+1, f.unused))
}

// sortGroups sorts each group of the first count items, and calls place with each item's new and
// old position. A group is at most a run.
func (f itemFormat) sortGroups(scratch *tileop.Scratch, src Buffer, count, group int, place func(to, from int)) {
	keys := f.appendKeys(scratch, roomForKeys(scratch, count), src, count)
	records := arena.Make[tileop.Record](scratch, tileop.RunLength)
	for first := 0; first < count; first += group {
		tileop.BitSort(records, keys[first:first+group], tileop.FloatLayout(), first)
		for i, record := range records[:group] {
			place(first+i, record.Tag(tagMask))
		}
	}
}
