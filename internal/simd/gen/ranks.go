package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// sampleSize is simd.SampleSize.
const sampleSize = 32

// nth emits the kernel behind simd.Nth. It counts the keys above each key, and returns the least
// key with at most rank above it.
func nth(l lanes) {
	TEXT(fmt.Sprint("nth", l.bits()), NOSPLIT, "func(sample *byte, rank int) (key int64)")
	sample := at(argument("sample"))
	above := make([]VecVirtual, sampleSize/l.perVector())
	for i := range above {
		above[i] = zeros()
	}
	for j := range sampleSize {
		key := l.splatMemory(sample.Offset(j * l.bytes))
		for i, count := range above {
			l.sub(apply(l.greater, sample.Offset(i*vectorBytes), key), count, count)
		}
	}

	rank, highest := l.splat(argument("rank")), l.highest()
	for i, count := range above {
		VPBLENDVB(apply(l.greater, rank, count), highest, loadVector(sample.Offset(i*vectorBytes)), count)
	}
	for len(above) > 1 {
		above = append(above[2:], apply(l.min, above[0], above[1]))
	}
	Store(l.reduce(l.min, above[0]), Return("key"))
	finish()
}

// span emits the kernel behind simd.Span, for at least one vector of keys.
func span(l lanes) {
	TEXT(fmt.Sprint("span", l.bits()), NOSPLIT, "func(keys *byte, count int) (low, high int64)")
	keys, last := argument("keys"), argument("count")
	LEAQ(at(keys).Idx(last, uint8(l.bytes)).Offset(-vectorBytes), last)
	low, high := loadVector(at(last)), loadVector(at(last))
	Label("loop")
	v := loadVector(at(keys))
	l.min(v, low, low)
	l.max(v, high, high)
	ADDQ(U8(vectorBytes), keys)
	CMPQ(keys, last)
	JB(LabelRef("loop"))
	Store(l.reduce(l.min, low), Return("low"))
	Store(l.reduce(l.max, high), Return("high"))
	finish()
}

// ranks emits the kernel behind simd.Ranks. For each group of keys it compares every key of the
// row with the group, and a comparison's -1 for true is already the term to add.
func ranks() {
	TEXT("ranks", NOSPLIT, "func(dst, keys *byte, rows, groups, count, stride int)")
	dstRow, keyRow := argument("dst"), argument("keys")
	repeat("row", argument("rows"), func() {
		dst, own := copyOf(dstRow), copyOf(keyRow)
		repeat("group", argument("groups"), func() {
			halves := []VecVirtual{loadVector(at(own)), loadVector(at(own).Offset(vectorBytes))}
			sums, other := []VecVirtual{zeros(), zeros()}, copyOf(keyRow)
			repeat("key", argument("count"), func() {
				key := lanes64.splatMemory(at(other))
				for i, sum := range sums {
					VPADDQ(apply(lanes64.greater, halves[i], key), sum, sum)
				}
				ADDQ(U8(8), other)
			})
			VSHUFPS(U8(0b10_00_10_00), sums[1], sums[0], sums[0])
			VMOVDQU(shuffle(sums[0], 0b11_01_10_00), at(dst))
			ADDQ(U8(2*vectorBytes), own)
			ADDQ(U8(vectorBytes), dst)
		})
		stride := argument("stride")
		LEAQ(at(dstRow).Idx(stride, 4), dstRow)
		LEAQ(at(keyRow).Idx(stride, 8), keyRow)
	})
	finish()
}
