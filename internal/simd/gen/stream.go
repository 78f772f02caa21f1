package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// element is a way to read the input. Signedness, direction, the float format and the place of
// NaN are numbers in the codec, so seven elements serve every dtype.
type element struct {
	name string
	lanes
	float bool
}

var elements = []element{
	{"Int8", lanes8, false}, {"Int16", lanes16, false},
	{"Int32", lanes32, false}, {"Int64", lanes64, false},
	{"Float16", lanes16, true}, {"Float32", lanes32, true}, {"Float64", lanes64, true},
}

// keyLanes are the lanes of the keys that the element is written as.
func (e element) keyLanes() lanes {
	if e.bytes == 8 {
		return lanes64
	}
	return lanes32
}

// codec is simd.Codec in registers.
type codec struct {
	element
	flip, magnitude, offset, floor, ceiling VecVirtual

	// direct, if set, applies both the direction and the offset: add or subtract.
	direct binary
}

func loadCodec(e element) codec {
	fields := at(argument("codec"))
	c := codec{element: e, flip: e.splatMemory(fields)}
	if e.float {
		c.magnitude = e.highest()
		c.offset = e.splatMemory(fields.Offset(8))
		c.floor = e.keyLanes().splatMemory(fields.Offset(16))
		c.ceiling = e.keyLanes().splatMemory(fields.Offset(24))
	}
	return c
}

// roughKeys reads a vector of keys in which NaNs still differ from each other.
// part picks the whole register or its low half.
func (c codec) roughKeys(from Mem, part func(VecVirtual) Register) VecVirtual {
	keys := YMM()
	if !c.float {
		VPXOR(from, part(c.flip), part(keys))
		return keys
	}
	signs := YMM()
	if c.direct != nil {
		VMOVDQU(from, signs)
		VPAND(signs, c.magnitude, keys)
		c.sign(signs, keys, keys)
		return apply(c.direct, keys, c.offset)
	}
	VMOVDQU(from, part(keys))
	VPXOR(part(keys), part(c.flip), part(signs))
	VPAND(part(keys), part(c.magnitude), part(keys))
	c.sign(part(signs), part(keys), part(keys))
	c.add(part(c.offset), part(keys), part(keys))
	return keys
}

// tieNaNs finishes widened rough keys. It keeps their order, so it may follow a maximum.
func (c codec) tieNaNs(keys VecVirtual) {
	if c.float {
		c.keyLanes().max(c.floor, keys, keys)
		c.keyLanes().min(c.ceiling, keys, keys)
	}
}

// maxima emits the kernel behind simd.Maxima.
func maxima(e element) {
	TEXT("maxima"+e.name, NOSPLIT,
		"func(dst, src, codec *byte, rows, blocks, blockBytes, dstStride, srcStride int)")
	c := loadCodec(e)
	if !e.float {
		c.maximaByBlockSize("any")
		return
	}
	// Floats keep the vector units busy, so each direction has its own loops and saves the flip.
	VPTEST(c.flip, c.flip)
	JNZ(LabelRef("smallest"))
	c.direct = c.add
	c.maximaByBlockSize("largest")
	Label("smallest")
	c.direct = c.sub
	c.maximaByBlockSize("smallest")
}

// maximaByBlockSize emits one loop nest for each class of block size.
func (c codec) maximaByBlockSize(prefix string) {
	blockBytes := argument("blockBytes")
	for _, vectors := range []int{1, 2, 4} {
		name := fmt.Sprint(prefix, "Of", vectors)
		CMPQ(blockBytes, U32(vectors*vectorBytes))
		JNE(LabelRef(name + "End"))
		c.maximaOfRows(name, blockBytes, func(src Register) VecVirtual {
			return c.foldVectors(src, vectors)
		})
		Label(name + "End")
	}
	loops := 0
	c.maximaOfRows(prefix+"Long", blockBytes, func(src Register) VecVirtual {
		loops++
		return c.foldLongBlock(fmt.Sprint(prefix, "Block", loops), src, blockBytes)
	})
}

// maximaOfRows writes a vector of maxima at a time. fold reduces the block at src to one vector
// and steps past it. A row's last vector of maxima overlaps the one before, so there is no tail.
func (c codec) maximaOfRows(name string, blockBytes Register, fold func(src Register) VecVirtual) {
	keys := c.keyLanes()
	dstRow, srcRow := argument("dst"), argument("src")
	repeat(name+"Row", argument("rows"), func() {
		last, block := argument("blocks"), GP64()
		SUBQ(U8(keys.perVector()), last)
		XORL(block.As32(), block.As32())

		Label(name + "Group")
		CMPQ(block, last)
		CMOVQGT(last, block)
		src := copyOf(block)
		IMULQ(blockBytes, src)
		ADDQ(srcRow, src)
		result := c.gatherMaxima(keys.perVector(), func() VecVirtual { return fold(src) })
		if c.bytes < keys.bytes {
			VPSRAD(U8(keys.bits()-c.bits()), result, result)
		}
		c.tieNaNs(result)
		VMOVDQU(result, at(dstRow).Idx(block, uint8(keys.bytes)))
		CMPQ(block, last)
		LEAQ(at(block).Offset(keys.perVector()), block)
		JLT(LabelRef(name + "Group"))

		ADDQ(argument("dstStride"), dstRow)
		ADDQ(argument("srcStride"), srcRow)
	})
	finish()
}

// The CPU's own prefetcher keeps too few lines in flight for one core to reach the memory's speed,
// and stops while the kernel's caller works on a row.
const (
	prefetchDistance = 8192
	cacheLine        = 64
)

// foldVectors returns the lane-wise maximum of the next count vectors and steps past them.
func (c codec) foldVectors(src Register, count int) VecVirtual {
	var tree func(first, count int) VecVirtual
	tree = func(first, count int) VecVirtual {
		if count == 1 {
			return c.roughKeys(at(src).Offset(first*vectorBytes), VecVirtual.AsY)
		}
		return apply(c.max, tree(first, count/2), tree(first+count/2, count/2))
	}
	for line := 0; line < count*vectorBytes; line += cacheLine {
		PREFETCHT0(at(src).Offset(prefetchDistance + line))
	}
	result := tree(0, count)
	ADDQ(U32(count*vectorBytes), src)
	return result
}

func (c codec) foldLongBlock(label string, src, blockBytes Register) VecVirtual {
	end := GP64()
	LEAQ(at(src).Idx(blockBytes, 1), end)
	result := c.foldVectors(src, 4)
	Label(label)
	c.max(c.foldVectors(src, 4), result, result)
	CMPQ(src, end)
	JB(LabelRef(label))
	return result
}

// gatherMaxima transposes while it reduces, so that lane i of the result is the maximum of the
// i-th vector from next. A narrow maximum ends up in the high bits of its 32-bit lane.
func (c codec) gatherMaxima(count int, next func() VecVirtual) VecVirtual {
	if count == 1 {
		return next()
	}
	a, b := c.gatherMaxima(count/2, next), c.gatherMaxima(count/2, next)
	low, high := YMM(), YMM()
	switch c.keyLanes().bytes * count / 2 {
	case 4:
		VPUNPCKLDQ(b, a, low)
		VPUNPCKHDQ(b, a, high)
	case 8:
		VPUNPCKLQDQ(b, a, low)
		VPUNPCKHQDQ(b, a, high)
	case 16:
		VPBLENDD(U8(0xF0), b, a, low)
		VPERM2I128(U8(0x21), b, a, high)
	}
	c.max(high, low, low)
	if count == c.keyLanes().perVector() {
		for shift := 16; shift >= c.bits(); shift /= 2 {
			VPSLLD(U8(shift), low, high)
			c.max(high, low, low)
		}
	}
	return low
}

// group is the number of keys that encode writes at a time, as in package simd.
const group = 8

// encode emits the kernel behind simd.Encode. It reads whole groups.
func encode(e element) {
	TEXT("encode"+e.name, NOSPLIT, "func(dst, src, codec, runs *byte, count, length int)")
	c, keys := loadCodec(e), e.keyLanes()
	dstBase, srcBase, runs := argument("dst"), argument("src"), argument("runs")
	groups, tail := argument("length"), argument("length")
	SHRQ(U8(3), groups)
	ANDQ(U8(group-1), tail)

	padding := keys.lowest()
	var inTail []VecVirtual
	for first := 0; first < group; first += keys.perVector() {
		count := copyOf(tail)
		SUBQ(U8(first), count)
		inTail = append(inTail, keys.firstLanes(count))
	}

	repeat("run", argument("count"), func() {
		src, dst := copyOf(at(runs)), copyOf(at(runs).Offset(8))
		LEAQ(at(srcBase).Idx(src, uint8(e.bytes)), src)
		LEAQ(at(dstBase).Idx(dst, uint8(keys.bytes)), dst)
		ADDQ(U8(16), runs)

		TESTQ(groups, groups)
		JZ(LabelRef("tail"))
		repeat("group", copyOf(groups), func() {
			PREFETCHT0(at(src).Offset(prefetchDistance))
			for i := range inTail {
				VMOVDQU(c.wideKeys(at(src).Offset(i*vectorBytes)), at(dst).Offset(i*vectorBytes))
			}
			ADDQ(U8(group*e.bytes), src)
			ADDQ(U8(group*keys.bytes), dst)
		})

		Label("tail")
		TESTQ(tail, tail)
		JZ(LabelRef("next"))
		for i, valid := range inTail {
			v := c.wideKeys(at(src).Offset(i * vectorBytes))
			VPBLENDVB(valid, v, padding, v)
			VMOVDQU(v, at(dst).Offset(i*vectorBytes))
		}
		Label("next")
	})
	finish()
}

// wideKeys reads one vector of finished 32- or 64-bit keys.
func (c codec) wideKeys(from Mem) VecVirtual {
	var keys VecVirtual
	switch c.bytes {
	case 1:
		keys = YMM()
		VMOVQ(from, keys.AsX())
		VPXOR(keys.AsX(), c.flip.AsX(), keys.AsX())
	case 2:
		keys = c.roughKeys(from, VecVirtual.AsX)
	default:
		keys = c.roughKeys(from, VecVirtual.AsY)
	}
	if c.widen != nil {
		c.widen(keys.AsX(), keys)
	}
	c.tieNaNs(keys)
	return keys
}
