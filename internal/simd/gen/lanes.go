package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const vectorBytes = 32

// binary is a three-operand instruction in Go's order: dst = b op a.
type binary func(a, b, dst Op)

func variadic(instruction func(...Op)) binary {
	return func(a, b, dst Op) { instruction(a, b, dst) }
}

// lanes holds the signed integer instructions of one lane width.
type lanes struct {
	bytes                    int
	broadcast, widen         func(...Op)
	add, sub, greater, equal binary
	max, min, sign           binary
}

var (
	lanes8 = lanes{
		bytes: 1, broadcast: VPBROADCASTB, widen: VPMOVSXBD, max: variadic(VPMAXSB),
	}
	lanes16 = lanes{
		bytes: 2, broadcast: VPBROADCASTW, widen: VPMOVSXWD, add: variadic(VPADDW), sub: variadic(VPSUBW),
		max: variadic(VPMAXSW), min: variadic(VPMINSW), sign: VPSIGNW,
	}
	lanes32 = lanes{
		bytes: 4, broadcast: VPBROADCASTD, add: variadic(VPADDD), sub: variadic(VPSUBD),
		greater: variadic(VPCMPGTD), equal: variadic(VPCMPEQD),
		max: variadic(VPMAXSD), min: variadic(VPMINSD), sign: VPSIGND,
	}
	lanes64 = lanes{
		bytes: 8, broadcast: VPBROADCASTQ, add: variadic(VPADDQ), sub: variadic(VPSUBQ),
		greater: variadic(VPCMPGTQ), equal: variadic(VPCMPEQQ),
		max: max64, min: min64, sign: sign64,
	}
)

func (l lanes) bits() int      { return 8 * l.bytes }
func (l lanes) perVector() int { return vectorBytes / l.bytes }

// AVX2 has no 64-bit maximum, minimum or sign transfer, so these three are composed.

func max64(a, b, dst Op) {
	takeB := YMM()
	VPCMPGTQ(a, b, takeB)
	VBLENDVPD(takeB, b, a, dst)
}

func min64(a, b, dst Op) {
	takeA := YMM()
	VPCMPGTQ(a, b, takeA)
	VBLENDVPD(takeA, a, b, dst)
}

func sign64(sign, magnitude, dst Op) {
	negated := zeros()
	VPSUBQ(magnitude, negated, negated)
	VBLENDVPD(sign, negated, magnitude, dst)
}

// apply returns b op a in a new register.
func apply(op binary, a, b Op) VecVirtual {
	dst := YMM()
	op(a, b, dst)
	return dst
}

// reduce folds the lanes of v with op, for 32- and 64-bit lanes, and returns the result.
func (l lanes) reduce(op binary, v VecVirtual) GPVirtual {
	other := YMM()
	VPERM2I128(U8(1), v, v, other)
	op(other, v, v)
	VPSHUFD(U8(0b01_00_11_10), v, other)
	op(other, v, v)
	if l.bytes == 4 {
		VPSHUFD(U8(0b10_11_00_01), v, other)
		op(other, v, v)
	}
	result := GP64()
	VMOVQ(v.AsX(), result)
	if l.bytes == 4 {
		MOVLQSX(result.As32(), result)
	}
	return result
}

// splat copies the low bytes of a general register to every lane.
func (l lanes) splat(value Register) VecVirtual {
	v := YMM()
	VMOVQ(value, v.AsX())
	l.broadcast(v.AsX(), v)
	return v
}

func (l lanes) splatMemory(value Mem) VecVirtual {
	v := YMM()
	l.broadcast(value, v)
	return v
}

func (l lanes) constant(value uint64) VecVirtual {
	r := GP64()
	MOVQ(U64(value), r)
	return l.splat(r)
}

func (l lanes) lowest() VecVirtual  { return l.constant(1 << (l.bits() - 1)) }
func (l lanes) highest() VecVirtual { return l.constant(1<<(l.bits()-1) - 1) }

var laneNumberTables = map[int]Mem{}

// laneNumbers is the constant 0, 1, 2, ... in 32- or 64-bit lanes.
func (l lanes) laneNumbers() Mem {
	table, declared := laneNumberTables[l.bytes]
	if !declared {
		table = GLOBL(fmt.Sprint("laneNumbers", l.bits()), RODATA|NOPTR)
		for i := range l.perVector() {
			DATA(i*l.bytes, U32(i))
		}
		if l.bytes == 8 {
			DATA(vectorBytes-4, U32(0))
		}
		laneNumberTables[l.bytes] = table
	}
	return table
}

// firstLanes returns a mask of the first count lanes.
func (l lanes) firstLanes(count Register) VecVirtual {
	return apply(l.greater, l.laneNumbers(), l.splat(count))
}

func zeros() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

func loadVector(from Op) VecVirtual {
	v := YMM()
	VMOVDQU(from, v)
	return v
}

func argument(name string) GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

func copyOf(value Op) GPVirtual {
	r := GP64()
	MOVQ(value, r)
	return r
}

func at(pointer Register) Mem { return Mem{Base: pointer} }

// repeat emits a loop that runs body count times, at least once, and consumes count.
func repeat(label string, count Register, body func()) {
	Label(label)
	body()
	DECQ(count)
	JNZ(LabelRef(label))
}

func finish() {
	VZEROUPPER()
	RET()
}
