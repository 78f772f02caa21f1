package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The record format, as in package simd.
const (
	emptyRecord = 1 << 52
	recordBias  = 1 << 53
	bestTagBits = 30
	runCells    = 8 // the 32 records of a run
	mergeCells  = 4 // the 16 records of a merge step
)

func cellsAt(pointer Register, count int) []Op {
	cells := make([]Op, count)
	for i := range cells {
		cells[i] = at(pointer).Offset(i * vectorBytes)
	}
	return cells
}

func move(dst, src []Op) {
	for i := range dst {
		VMOVDQU(inRegister(src[i]), dst[i])
	}
}

func newRegisters(count int) []Op {
	cells := make([]Op, count)
	for i := range cells {
		cells[i] = YMM()
	}
	return cells
}

// pack emits the kernel behind simd.Pack, for at least four keys. It empties the last run first,
// and its last step overlaps the one before.
func pack(l lanes) {
	TEXT(fmt.Sprint("pack", l.bits()), NOSPLIT,
		"func(dst, lastRun, keys *byte, count int, base int64, shift, tagBits int, firstTag uint64)")
	empty := lanes64.constant(emptyRecord)
	for _, cell := range cellsAt(argument("lastRun"), runCells) {
		VMOVDQU(empty, cell)
	}
	dst, keys, last := argument("dst"), argument("keys"), argument("count")
	base := lanes64.splat(argument("base"))
	shift, tagBits := lanes64.splat(argument("shift")), lanes64.splat(argument("tagBits"))
	firstTags := apply(lanes64.sub, lanes64.laneNumbers(), lanes64.splat(argument("firstTag")))
	packFour := func(i Register, tags Op) {
		v := YMM()
		if from := at(keys).Idx(i, uint8(l.bytes)); l.bytes == 4 {
			VPMOVSXDQ(from, v)
		} else {
			VMOVDQU(from, v)
		}
		VPSUBQ(base, v, v)
		VPSRLVQ(shift, v, v)
		VPSLLVQ(tagBits, v, v)
		VPADDQ(tags, v, v)
		VMOVDQU(v, at(dst).Idx(i, 8))
	}

	SUBQ(U8(4), last)
	packFour(last, apply(lanes64.sub, lanes64.splat(last), firstTags))
	i, step := copyOf(U32(0)), lanes64.constant(4)
	Label("loop")
	packFour(i, firstTags)
	VPSUBQ(step, firstTags, firstTags)
	ADDQ(U8(4), i)
	CMPQ(i, last)
	JLT(LabelRef("loop"))
	finish()
}

// sortRuns emits the kernel behind simd.SortRuns.
func sortRuns() {
	TEXT("sortRuns", NOSPLIT, "func(records *byte, runs int)")
	records := argument("records")
	repeat("run", argument("runs"), func() {
		unread := cellsAt(records, runCells)
		columns := sortColumns(runCells, func() (a, b Op) {
			a, b, unread = unread[0], unread[1], unread[2:]
			return a, b
		})
		heads, tails := transpose(columns[:4]), transpose(columns[4:])
		row := func(i int) []Op { return []Op{heads[i], tails[i]} }
		move(cellsAt(records, runCells), mergeRows(mergeRows(row(0), row(1)), mergeRows(row(2), row(3))))
		ADDQ(U32(runCells*vectorBytes), records)
	})
	finish()
}

// merge emits the kernel behind simd.Merge. Each step merges the 16 records held back with the
// next 16 of the queue whose head is better, and writes the better half. held receives the rest.
func merge() {
	TEXT("merge", NOSPLIT, "func(dst, held, a *byte, aCount int, b *byte, bCount, steps int)")
	const stepBytes = mergeCells * vectorBytes
	dst, a, aEnd, b, bEnd := argument("dst"), argument("a"), argument("aCount"), argument("b"), argument("bCount")
	LEAQ(at(a).Idx(aEnd, 8), aEnd)
	LEAQ(at(b).Idx(bEnd, 8), bEnd)
	held := newRegisters(mergeCells)
	move(held, cellsAt(a, mergeCells))
	next := copyOf(b)
	ADDQ(U32(stepBytes), a)
	ADDQ(U32(stepBytes), b)

	// An exhausted queue reads its head from here, and loses.
	noHead, noHeadSlot := GP64(), AllocLocal(8)
	MOVQ(U32(0), noHeadSlot)
	LEAQ(noHeadSlot, noHead)
	head := func(queue, end Register) Register {
		record := copyOf(queue)
		CMPQ(queue, end)
		CMOVQCC(noHead, record)
		MOVQ(at(record), record)
		return record
	}

	repeat("step", argument("steps"), func() {
		merged := mergeRows(held, cellsAt(next, mergeCells))
		move(held, merged[mergeCells:])
		move(cellsAt(dst, mergeCells), merged)
		ADDQ(U32(stepBytes), dst)

		aStepped, bStepped := GP64(), GP64()
		LEAQ(at(a).Offset(stepBytes), aStepped)
		LEAQ(at(b).Offset(stepBytes), bStepped)
		MOVQ(b, next)
		CMPQ(head(a, aEnd), head(b, bEnd))
		CMOVQHI(a, next)
		CMOVQHI(aStepped, a)
		CMOVQLS(bStepped, b)
	})
	move(cellsAt(argument("held"), mergeCells), held)
	finish()
}

// best emits the kernel behind simd.Best for one width. Each lane keeps the best of a quarter of
// the row in a sorted column; the four columns are merged at the end.
func best(width int) {
	TEXT(fmt.Sprint("best", width), 0, "func(dst, keys, tags *byte, rows, steps, tagStride int)")
	dst, keys, rowTags := argument("dst"), argument("keys"), argument("tags")
	highBias := lanes32.constant((recordBias + 1<<31<<bestTagBits) >> 32)
	tagOrigin := apply(lanes32.sub, lanes32.laneNumbers(), lanes32.constant(1<<bestTagBits-1))

	repeat("row", argument("rows"), func() {
		tags := copyOf(rowTags)
		nextColumn := func() []Op { return packColumn(width, keys, tags, highBias, tagOrigin) }
		top := nextColumn()
		if width >= mostInRegisters {
			allOnStack(top)
		}
		steps := argument("steps")
		DECQ(steps)
		JZ(LabelRef("lanes"))
		repeat("step", steps, func() {
			column := nextColumn()
			move(top, keepBest(top, func(i int) Op { return column[i] }))
		})

		Label("lanes")
		halves := keepBest(top, func(i int) Op { return shuffle(top[i], 0b01_00_11_10) })
		if width >= mostInRegisters {
			allOnStack(halves)
		}
		for i, cell := range keepBest(halves, func(i int) Op { return swapNeighbours(halves[i]) }) {
			VMOVQ(inRegister(cell).(VecVirtual).AsX(), at(dst).Offset(8*i))
		}
		ADDQ(U32(8*width), dst)
		ADDQ(argument("tagStride"), rowTags)
	})
	finish()
}

func swapNeighbours(cell Op) Op {
	result := YMM()
	VPERMILPD(U8(0b0101), cell, result)
	return result
}

// packColumn packs the next groups of keys into width sorted cells and steps past them.
func packColumn(width int, keys, tags Register, highBias, tagOrigin Op) []Op {
	groups := 0
	packGroup := func() (Op, Op) {
		high, low := loadVector(at(keys).Offset(groups*vectorBytes)), YMM()
		VPSLLD(U8(bestTagBits), high, low)
		VPOR(apply(lanes32.sub, lanes32.splatMemory(at(tags).Offset(4*groups)), tagOrigin), low, low)
		VPSRAD(U8(32-bestTagBits), high, high)
		VPADDD(highBias, high, high)
		groups++
		return apply(variadic(VPUNPCKLDQ), high, low), apply(variadic(VPUNPCKHDQ), high, low)
	}
	var column []Op
	if width == 1 {
		column = []Op{larger(packGroup())}
	} else {
		column = sortColumns(width, packGroup)
	}
	ADDQ(U32(groups*vectorBytes), keys)
	ADDQ(U8(4*groups), tags)
	return column
}
