package main

import "fmt"

// neonCodec is simd.Codec in registers, in the lanes of the element.
type neonCodec struct {
	neonLanes
	keys                               neonLanes
	float                              bool
	flip, sign, offset, floor, ceiling vreg
	scratch                            gpr
}

func loadNEONCodec(a *arm64, e element) neonCodec {
	c := neonCodec{neonLanes: a.lanesOf(e.bytes), keys: a.lanesOf(e.keyLanes().bytes), float: e.float}
	fields := a.argument("codec")
	c.scratch = a.gpr()
	field := func(name string) vreg { return c.splatOf(fmt.Sprintf("Codec_%s(%v)", name, fields), c.scratch) }
	c.flip = field("flip")
	if e.float {
		c.sign, c.offset, c.floor, c.ceiling = c.lowest(c.scratch), field("offset"), field("floor"), field("ceiling")
	}
	return c
}

// roughKeys turns elements into keys in which NaNs still differ from each other.
//
// Read as an integer, a negative float is the sign bit plus its magnitude. Negating that and
// flipping the sign bit leaves minus the magnitude, for -0 too.
func (c neonCodec) roughKeys(vectors ...vreg) []vreg {
	for _, v := range vectors {
		c.bitwise("VEOR", v, v, c.flip)
		if c.float {
			addend := c.vreg()
			c.bitwise("VAND", addend, v, c.sign)
			c.word("abs", v, v)
			c.bitwise("VEOR", addend, addend, c.offset)
			c.op("VADD", v, v, addend)
			c.release(addend)
		}
	}
	return vectors
}

// tieNaNs finishes rough keys. It keeps their order, so it may follow a maximum.
func (c neonCodec) tieNaNs(vectors ...vreg) {
	if !c.float {
		return
	}
	for _, v := range vectors {
		c.max(v, c.floor)
		c.min(v, c.ceiling)
	}
}

// neonMaximaState is the registers of the maxima kernel.
type neonMaximaState struct {
	neonCodec
	dstRow, srcRow, rows, blockBytes, dstStride, srcStride gpr
	last, block, src                                       gpr
}

// accumulators is enough independent maxima to keep four vector pipes busy.
const accumulators = 4

// neonMaxima emits the kernel behind simd.Maxima: one loop nest for each class of block size.
func neonMaxima(a *arm64, e element) {
	a.function("maxima"+e.name, "dst src codec rows blocks blockBytes dstStride srcStride")
	m := neonMaximaState{
		neonCodec: loadNEONCodec(a, e), dstRow: a.argument("dst"), srcRow: a.argument("src"),
		rows: a.argument("rows"), blockBytes: a.argument("blockBytes"),
		dstStride: a.argument("dstStride"), srcStride: a.argument("srcStride"),
		last: a.argument("blocks"), block: a.gpr(), src: a.gpr(),
	}
	a.emit("SUB $%d, %v", m.keys.perVector(), m.last)
	smallestBlock := max(vectorBytes, group*e.bytes)
	for vectors := smallestBlock / neonBytes; vectors <= 2*accumulators; vectors *= 2 {
		name := fmt.Sprint("blocksOf", vectors)
		a.emit("CMP $%d, %v", vectors*neonBytes, m.blockBytes)
		a.emit("BNE %sEnd", name)
		m.maximaOfRows(name, func(int) []vreg { return m.nextKeys(vectors) })
		a.label(name + "End")
	}
	m.maximaOfRows("longBlocks", m.foldLongBlock)
}

func (m neonMaximaState) nextKeys(vectors int) []vreg { return m.roughKeys(m.load(m.src, vectors)...) }

// maximaOfRows writes a vector of maxima at a time. readBlock returns vectors that hold the best
// key of the block at src, and steps past it. A row's last vector of maxima overlaps the one
// before, so there is no tail.
func (m neonMaximaState) maximaOfRows(name string, readBlock func(lane int) []vreg) {
	m.repeat(name+"Row", m.rows, func() {
		m.emit("MOVD ZR, %v", m.block)

		m.label(name + "Group")
		m.emit("CMP %v, %v", m.last, m.block)
		m.emit("CSEL GT, %v, %v, %v", m.last, m.block, m.block)
		m.emit("MADD %v, %v, %v, %v", m.blockBytes, m.srcRow, m.block, m.src)
		result := m.gatherMaxima(readBlock)
		m.emit("ADD %v<<%d, %v, %v", m.block, m.keys.size(), m.dstRow, m.scratch)
		m.emit("FMOVQ F%d, (%v)", result, m.scratch)
		m.release(result)
		m.emit("CMP %v, %v", m.last, m.block)
		m.emit("ADD $%d, %v", m.keys.perVector(), m.block)
		m.emit("BLT %sGroup", name)

		m.emit("ADD %v, %v", m.dstStride, m.dstRow)
		m.emit("ADD %v, %v", m.srcStride, m.srcRow)
	})
	m.emit("RET")
}

// gatherMaxima returns a vector whose lane i is the finished best key of the i-th next block.
// Pairwise maxima transpose while they reduce, so no block needs a reduction of its own.
func (m neonMaximaState) gatherMaxima(readBlock func(lane int) []vreg) vreg {
	blocks := make([]vreg, m.keys.perVector())
	for lane := range blocks {
		blocks[lane] = m.fold(m.max, readBlock(lane))
	}
	result := m.fold(m.maxPairs, blocks)
	for lanes := m.perVector(); lanes > len(blocks); lanes /= 2 {
		m.maxPairs(result, result)
	}
	m.tieNaNs(result)
	for l := m.neonLanes; l.bytes < m.keys.bytes; {
		l = l.widen(result, result, 0)
	}
	return result
}

// foldLongBlock reads a block of an even number, at least four, of sets of accumulators.
func (m neonMaximaState) foldLongBlock(lane int) []vreg {
	label, end := fmt.Sprint("block", lane), m.scratch
	m.emit("ADD %v, %v, %v", m.blockBytes, m.src, end)
	best := m.nextKeys(accumulators)
	accumulate := func() {
		for i, keys := range m.nextKeys(accumulators) {
			m.max(best[i], keys)
			m.release(keys)
		}
	}
	accumulate()
	m.label(label)
	accumulate()
	accumulate()
	m.emit("CMP %v, %v", end, m.src)
	m.emit("BLO %s", label)
	return best
}

// neonEncode emits the kernel behind simd.Encode. It reads whole groups, two to a turn.
func neonEncode(a *arm64, e element) {
	a.function("encode"+e.name, "dst src codec runs count length")
	c := loadNEONCodec(a, e)
	dstBase, srcBase, runs := a.argument("dst"), a.argument("src"), a.argument("runs")
	length, tail, pairs, dst, src := a.argument("length"), a.gpr(), a.gpr(), a.gpr(), a.gpr()
	a.emit("AND $%d, %v, %v", group-1, length, tail)
	padding, inTail := c.keys.lowest(c.scratch), c.firstKeys(tail)

	a.repeat("run", a.argument("count"), func() {
		a.emit("LDP.P Run__size(%v), (%v, %v)", runs, src, dst)
		a.emit("ADD %v<<%d, %v, %v", src, c.size(), srcBase, src)
		a.emit("ADD %v<<%d, %v, %v", dst, c.keys.size(), dstBase, dst)
		a.emit("LSR $4, %v, %v", length, pairs)
		a.emit("CBZ %v, odd", pairs)
		a.repeat("pair", pairs, func() { a.store(dst, append(c.nextGroup(src), c.nextGroup(src)...)) })

		a.label("odd")
		a.emit("TBZ $3, %v, tail", length)
		a.store(dst, c.nextGroup(src))

		a.label("tail")
		a.emit("CBZ %v, next", tail)
		keys := c.nextGroup(src)
		for i, v := range keys {
			a.bitwise("VBIF", v, padding, inTail[i])
		}
		a.store(dst, keys)
		a.label("next")
	})
	a.emit("RET")
}

// firstKeys returns masks of the first count keys of a group.
func (c neonCodec) firstKeys(count gpr) []vreg {
	// Each key starts as one byte of the mask, and doubles until it has its width.
	c.emit("LSL $3, %v, %v", count, c.scratch)
	ones, bytes := c.gpr(), c.vreg()
	c.emit("MOVD $-1, %v", ones)
	c.emit("LSL %v, %v", c.scratch, ones)
	c.emit("MVN %v, %v", ones, ones)
	c.emit("FMOVD %v, F%d", ones, bytes)
	return c.widenGroup(c.lanesOf(1), bytes)
}

// nextGroup returns the finished keys of the group at src, and steps past it.
func (c neonCodec) nextGroup(src gpr) []vreg {
	var vectors []vreg
	if c.bytes < c.keys.bytes {
		vectors = c.vregRun(1)
		c.emit("FMOV%c.P %d(%v), F%d", "DQ"[c.size()], group*c.bytes, src, vectors[0])
	} else {
		vectors = c.load(src, group/c.perVector())
	}
	c.tieNaNs(c.roughKeys(vectors...)...)
	return c.widenGroup(c.neonLanes, vectors...)
}

// widenGroup sign-extends a group in the lanes from to the lanes of the keys.
func (c neonCodec) widenGroup(from neonLanes, vectors ...vreg) []vreg {
	if from.bytes == c.keys.bytes {
		return vectors
	}
	if from.perVector() > group {
		return c.widenGroup(from.widen(vectors[0], vectors[0], 0), vectors...)
	}
	var wide []vreg
	for _, low := range vectors {
		high := c.vreg()
		from.widen(high, low, 1)
		from.widen(low, low, 0)
		wide = append(wide, low, high)
	}
	return c.widenGroup(c.lanesOf(2*from.bytes), wide...)
}
