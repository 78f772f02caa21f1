package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// filterState is the registers of the filter kernel.
type filterState struct {
	lanes
	dstKeys, dstTags, keys, tags, shuffles GPVirtual
	kept, quota, tieLanes                  GPVirtual
	bias, cut, firstTag, tagStep           VecVirtual
}

// filter emits the kernel behind simd.Filter. Adding bias wraps the keys above the ceiling round
// to the bottom, so one comparison with the biased cut tests both ends.
func filter(l lanes) {
	TEXT(fmt.Sprint("filter", l.bits()), NOSPLIT,
		"func(dstKeys, dstTags, keys, tags, shuffles *byte, count int, cut, bias int64, quota int) (kept, unused int)")
	f := filterState{
		lanes: l, dstKeys: argument("dstKeys"), dstTags: argument("dstTags"), keys: argument("keys"),
		tags: argument("tags"), shuffles: argument("shuffles"), quota: argument("quota"),
		kept: copyOf(U32(0)), tieLanes: copyOf(U32(0xFF)),
		bias: l.splat(argument("bias")), cut: l.splat(argument("cut")),
		firstTag: zeros(), tagStep: lanes32.constant(uint64(l.perVector())),
	}
	TESTQ(f.tags, f.tags)
	JZ(LabelRef("numbered"))
	f.loop("tagged", true)
	Label("numbered")
	f.loop("numbered", false)
}

func (f filterState) loop(name string, tagged bool) {
	left := argument("count")
	var outOfLine []func()
	JMP(LabelRef(name + "Test"))

	Label(name + "Whole")
	outOfLine = append(outOfLine, f.step(name+"Whole", loadVector(at(f.keys)), nil, tagged))
	ADDQ(U8(vectorBytes), f.keys)
	Label(name + "Test")
	SUBQ(U8(f.perVector()), left)
	JGE(LabelRef(name + "Whole"))

	ADDQ(U8(f.perVector()), left)
	JZ(LabelRef(name + "Done"))
	keys := YMM()
	VPMASKMOVD(at(f.keys), f.firstLanes(left), keys)
	outOfLine = append(outOfLine, f.step(name+"Tail", keys, left, tagged))

	Label(name + "Done")
	Store(f.kept, Return("kept"))
	Store(f.quota, Return("unused"))
	finish()
	for _, emit := range outOfLine {
		emit()
	}
}

// step filters one vector, of which only the first count lanes are valid if count is not nil.
// It returns the emitter of its rare branch, taken when the quota of ties runs out.
func (f filterState) step(name string, keys VecVirtual, count Register, tagged bool) func() {
	biased := apply(f.add, f.bias, keys)
	keep, ties := f.mask(apply(f.greater, f.cut, biased)), f.mask(apply(f.equal, f.cut, biased))
	ANDQ(f.tieLanes, ties)
	if count != nil {
		valid := f.mask(f.firstLanes(count))
		ANDQ(valid, keep)
		ANDQ(valid, ties)
	}
	taken := GP64()
	POPCNTQ(ties, taken)
	SUBQ(taken, f.quota)
	JLT(LabelRef(name + "Overdrawn"))
	Label(name + "Settled")
	ORQ(ties, keep)
	f.compress(keys, keep, count, tagged)

	return func() {
		Label(name + "Overdrawn")
		last := GP64()
		BSRQ(ties, last)
		BTRQ(last, ties)
		INCQ(f.quota)
		JNZ(LabelRef(name + "Overdrawn"))
		XORL(f.tieLanes.As32(), f.tieLanes.As32())
		JMP(LabelRef(name + "Settled"))
	}
}

// compress appends the lanes in the bit mask keep to the outputs.
func (f filterState) compress(keys VecVirtual, keep GPVirtual, count Register, tagged bool) {
	taken := GP64()
	POPCNTQ(keep, taken)
	SHLQ(U8(5), keep)
	order := loadVector(at(f.shuffles).Idx(keep, 1))
	VPERMD(keys, order, keys)
	VMOVDQU(keys, at(f.dstKeys).Idx(f.kept, uint8(f.bytes)))

	part := VecVirtual.AsY
	if f.bytes == 8 {
		// The orders for four 32-bit tags follow the 16 for the keys.
		part = VecVirtual.AsX
		VMOVDQU(at(f.shuffles).Idx(keep, 1).Offset(16*vectorBytes), order)
	}
	tags := YMM()
	switch {
	case !tagged:
		VPADDD(order, f.firstTag, tags)
		VPADDD(f.tagStep, f.firstTag, f.firstTag)
	case count != nil:
		VPMASKMOVD(at(f.tags), lanes32.firstLanes(count), tags)
		VPERMD(tags, order, tags)
	default:
		VMOVDQU(at(f.tags), part(tags))
		VPERMD(tags, order, tags)
		ADDQ(U8(4*f.perVector()), f.tags)
	}
	VMOVDQU(part(tags), at(f.dstTags).Idx(f.kept, 4))
	ADDQ(taken, f.kept)
}

// mask returns one bit for each lane of a comparison.
func (l lanes) mask(v VecVirtual) GPVirtual {
	bits := GP64()
	if l.bytes == 8 {
		VMOVMSKPD(v, bits.As32())
	} else {
		VMOVMSKPS(v, bits.As32())
	}
	return bits
}
