package main

import (
	"fmt"
	"slices"
)

// neonFilterState is the registers of the filter kernel.
type neonFilterState struct {
	neonLanes
	dstKeys, dstTags, keys, tags, groups, quota gpr
	keyOrders, tagOrders, counts                gpr
	// keep and open have a bit for each key of a group above the cut, then one for each tie.
	keep, open, ties, scratch gpr
	bias, cut, tagStep        vreg
	laneBits, nextTags        []vreg
}

// quad is the number of keys that one table lookup compresses: a vector of tags.
const quad = 4

// neonFilter emits the kernel behind simd.Filter, for whole groups. The cut is biased as in filter.
func neonFilter(a *arm64, bytes int) {
	a.function(fmt.Sprint("filter", 8*bytes),
		"dstKeys dstTags keys tags tables groups lanes firstTag cut bias quota kept unused")
	f := neonFilterState{
		neonLanes: a.lanesOf(bytes), dstKeys: a.argument("dstKeys"), dstTags: a.argument("dstTags"),
		keys: a.argument("keys"), tags: a.argument("tags"), groups: a.argument("groups"),
		quota: a.argument("quota"), open: a.argument("lanes"), keep: a.gpr(), ties: a.gpr(), scratch: a.gpr(),
	}
	a.emit("ORR %v<<%d, %v", f.open, group, f.open)
	f.bias, f.cut = f.splatOf(a.slot("bias"), f.scratch), f.splatOf(a.slot("cut"), f.scratch)
	f.loadTables()
	a.emit("CBZ %v, numbered", f.tags)
	f.loop("tagged", func() []vreg { return a.load(f.tags, group/quad) })
	f.loop("numbered", f.numberedTags)
}

func (f *neonFilterState) loadTables() {
	tables := f.argument("tables")
	table := func(name string, into gpr) gpr {
		f.emit("ADD $filterTables_%s, %v, %v", name, tables, into)
		return into
	}
	f.keyOrders = table(fmt.Sprint("orders", 8*f.bytes), f.gpr())
	f.tagOrders, f.counts = table("orders32", f.gpr()), table("counts", f.gpr())
	f.laneBits = f.load(table("laneBits", f.scratch), 2)

	tags := f.lanesOf(4)
	f.nextTags = f.load(table("laneNumbers", f.scratch), group/quad)
	first := tags.splatOf(f.slot("firstTag"), f.scratch)
	for _, v := range f.nextTags {
		tags.op("VADD", v, v, first)
	}
	f.release(first)
	f.tagStep = tags.splatOf(fmt.Sprint("$", group), f.scratch)
}

func (f neonFilterState) numberedTags() []vreg {
	tags := f.vregRun(len(f.nextTags))
	for i, next := range f.nextTags {
		f.bitwise("VORR", tags[i], next, next)
		f.lanesOf(4).op("VADD", next, next, f.tagStep)
	}
	return tags
}

func (f neonFilterState) loop(name string, readTags func() []vreg) {
	f.repeat(name, f.groups, func() {
		// The whole group is read before any of it is written, so dst may be src.
		keys, tags := f.load(f.keys, group/f.perVector()), readTags()
		f.compare(keys)
		f.emit("LSR $%d, %v, %v", group, f.keep, f.ties)
		f.emit("MOVBU (%v)(%v), %v", f.counts, f.ties, f.scratch)
		f.emit("SUBS %v, %v", f.scratch, f.quota)
		f.emit("BLT %sOverdrawn", name)
		f.label(name + "Settled")
		f.emit("ORR %v, %v", f.ties, f.keep)
		for i, quadKeys := range slices.Collect(slices.Chunk(keys, quad/f.perVector())) {
			f.compress(i, quadKeys, tags[i])
		}
		f.release(append(keys, tags...)...)
	})
	f.emit("MOVD %s, %v", f.slot("dstTags"), f.scratch)
	f.emit("SUB %v, %v", f.scratch, f.dstTags)
	f.emit("LSR $2, %v", f.dstTags)
	f.emit("MOVD %v, %s", f.dstTags, f.slot("kept"))
	f.emit("MOVD %v, %s", f.quota, f.slot("unused"))
	f.emit("RET")
	f.dropLastTies(name)
}

// compare sets keep. NEON cannot gather sign bits, so each lane adds a bit of its own to a sum.
func (f neonFilterState) compare(keys []vreg) {
	above, equal := f.vregRun(len(keys)), f.vregRun(len(keys))
	for i, v := range keys {
		f.op("VADD", equal[i], v, f.bias)
		f.word("cmgt", above[i], equal[i], f.cut)
		f.op("VCMEQ", equal[i], equal[i], f.cut)
	}
	halves := f.lanesOf(2)
	narrow := func(dst, other vreg) { halves.op("VUZP1", dst, dst, other) }
	bits, tieBits := f.fold(narrow, above), f.fold(narrow, equal)
	f.bitwise("VAND", bits, bits, f.laneBits[0])
	f.bitwise("VBIT", bits, tieBits, f.laneBits[1])
	f.emit("VADDV %s, V%d", halves.goName(bits), bits)
	f.emit("FMOVS F%d, %v", bits, f.keep)
	f.emit("AND %v, %v", f.open, f.keep)
	f.release(bits, tieBits)
}

// compress appends the kept keys and tags of the group's i-th quad to the outputs.
func (f neonFilterState) compress(i int, keys []vreg, tags vreg) {
	mask, address := f.scratch, f.ties
	f.emit("UBFX $%d, %v, $%d, %v", i*quad, f.keep, quad, mask)
	lookUp := func(orders, dst gpr, table ...vreg) {
		moved := f.vregRun(len(table))
		f.emit("ADD %v<<%d, %v, %v", mask, 3+len(table), orders, address)
		f.emit("VLD1 (%v), %s", address, byteList(moved))
		for _, v := range moved {
			f.emit("VTBL V%d.B16, %s, V%d.B16", v, byteList(table), v)
		}
		f.emit("VST1 %s, (%v)", byteList(moved), dst)
		f.release(moved...)
	}
	lookUp(f.keyOrders, f.dstKeys, keys...)
	lookUp(f.tagOrders, f.dstTags, tags)
	f.emit("MOVBU (%v)(%v), %v", f.counts, mask, f.scratch)
	f.emit("ADD %v<<%d, %v", f.scratch, f.size(), f.dstKeys)
	f.emit("ADD %v<<2, %v", f.scratch, f.dstTags)
}

// dropLastTies is the rare branch, taken when the quota of ties runs out.
func (f neonFilterState) dropLastTies(name string) {
	f.label(name + "Overdrawn")
	// Reversed, the last tie is the lowest set bit, which x & (x-1) clears.
	f.emit("RBIT %v, %v", f.ties, f.ties)
	f.emit("SUB $1, %v, %v", f.ties, f.scratch)
	f.emit("AND %v, %v", f.scratch, f.ties)
	f.emit("RBIT %v, %v", f.ties, f.ties)
	f.emit("ADDS $1, %v", f.quota)
	f.emit("BNE %sOverdrawn", name)
	f.emit("AND $%d, %v", 1<<group-1, f.open)
	f.emit("B %sSettled", name)
}

// byteList spells one or two consecutive vectors as a list of bytes.
func byteList(vectors []vreg) string {
	if len(vectors) == 1 {
		return fmt.Sprintf("[V%d.B16]", vectors[0])
	}
	return fmt.Sprintf("[V%d.B16, V%d.B16]", vectors[0], vectors[1])
}
