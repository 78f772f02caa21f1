package main

import (
	"fmt"
	"math/bits"
	"strings"
)

// neonLanes emits the signed integer instructions of one lane width.
// Its methods take the destination first, as Arm's manual does.
type neonLanes struct {
	*arm64
	bytes int
}

func (a *arm64) lanesOf(bytes int) neonLanes { return neonLanes{a, bytes} }

func (l neonLanes) perVector() int { return neonBytes / l.bytes }

// size is the log of the lanes' bytes, as instructions encode it.
func (l neonLanes) size() int { return bits.TrailingZeros(uint(l.bytes)) }

// goName spells a vector for Go's assembler.
func (l neonLanes) goName(v vreg) string {
	return fmt.Sprintf("V%d.%c%d", v, "BHSD"[l.size()], l.perVector())
}

// armName spells so many lanes of a vector as Arm's manual does.
func (l neonLanes) armName(v vreg, lanes int) string {
	return fmt.Sprintf("v%d.%d%c", v, lanes, "bhsd"[l.size()])
}

// op emits an instruction that Go's assembler knows.
func (l neonLanes) op(name string, dst, x, y vreg) {
	l.emit("%s %s, %s, %s", name, l.goName(y), l.goName(x), l.goName(dst))
}

// bitwise is op for the instructions that have no lanes.
func (a *arm64) bitwise(name string, dst, x, y vreg) { a.lanesOf(1).op(name, dst, x, y) }

// opcodes are instructions that Go's assembler lacks, on whole vectors of bytes in register 0.
var opcodes = map[string]int{
	"abs":   0x4E20B800,
	"cmgt":  0x4E203400,
	"smax":  0x4E206400,
	"smaxp": 0x4E20A400,
	"smin":  0x4E206C00,
}

// word emits one of opcodes. The registers go in its fields Rd, Rn and Rm.
func (l neonLanes) word(name string, registers ...vreg) {
	code := opcodes[name] | l.size()<<22
	var names []string
	for i, v := range registers {
		code |= int(v) << []int{0, 5, 16}[i]
		names = append(names, l.armName(v, l.perVector()))
	}
	l.emit("WORD $0x%08x // %s %s", code, name, strings.Join(names, ", "))
}

// widen sign-extends half 0 or 1 of src, and returns the lanes of the result.
func (l neonLanes) widen(dst, src vreg, half int) neonLanes {
	wide := l.lanesOf(2 * l.bytes)
	code := 0x0F00A400 | half<<30 | l.bytes<<19 | int(src)<<5 | int(dst)
	l.emit("WORD $0x%08x // %s %s, %s", code, []string{"sxtl", "sxtl2"}[half],
		wide.armName(dst, wide.perVector()), l.armName(src, wide.perVector()<<half))
	return wide
}

// NEON has no 64-bit maximum or minimum, plain or pairwise, so those are composed.

func (l neonLanes) max(dst, other vreg) {
	if l.bytes < 8 {
		l.word("smax", dst, dst, other)
		return
	}
	l.takeWhereGreater(dst, other, other, dst)
}

func (l neonLanes) min(dst, other vreg) {
	if l.bytes < 8 {
		l.word("smin", dst, dst, other)
		return
	}
	l.takeWhereGreater(dst, other, dst, other)
}

// takeWhereGreater copies src to dst in the lanes where x > y.
func (l neonLanes) takeWhereGreater(dst, src, x, y vreg) {
	mask := l.vreg()
	l.word("cmgt", mask, x, y)
	l.bitwise("VBIT", dst, src, mask)
	l.release(mask)
}

// maxPairs fills dst with the maxima of neighbouring lanes: its own, then those of other.
func (l neonLanes) maxPairs(dst, other vreg) {
	if l.bytes < 8 {
		l.word("smaxp", dst, dst, other)
		return
	}
	odd := l.vreg()
	l.op("VUZP2", odd, dst, other)
	l.op("VUZP1", dst, dst, other)
	l.max(dst, odd)
	l.release(odd)
}

// splat copies the low bytes of a general register to every lane of a new vector.
func (l neonLanes) splat(value gpr) vreg {
	v := l.vreg()
	l.emit("VDUP %v, %s", value, l.goName(v))
	return v
}

// splatOf is splat of a constant or of memory, by way of scratch.
func (l neonLanes) splatOf(operand string, scratch gpr) vreg {
	l.emit("MOVD %s, %v", operand, scratch)
	return l.splat(scratch)
}

func (l neonLanes) lowest(scratch gpr) vreg {
	return l.splatOf(fmt.Sprint("$", int64(-1)<<(8*l.bytes-1)), scratch)
}

// fold combines the vectors, as a tree, into the first, and releases the others.
func (a *arm64) fold(combine func(dst, other vreg), vectors []vreg) vreg {
	if len(vectors) > 1 {
		left, right := a.fold(combine, vectors[:len(vectors)/2]), a.fold(combine, vectors[len(vectors)/2:])
		combine(left, right)
		a.release(right)
	}
	return vectors[0]
}
