package x86

import (
	. "github.com/mmcloughlin/avo/x86" //lint:ignore ST1001 The instructions read as assembly.

	"pypto-go/internal/simd/gen/vec"
)

// BySize holds an instruction for lanes of 1, 2, 4 and 8 bytes.
type BySize [4]any

// For returns the instruction for lanes of size bytes.
func (s BySize) For(size int) any { return s[vec.Log2(size)] }

// Binaries are the instructions that have one name in both targets.
var Binaries = map[vec.Op]BySize{
	vec.Add: {VPADDB, VPADDW, VPADDD, VPADDQ}, vec.Sub: {VPSUBB, VPSUBW, VPSUBD, VPSUBQ},
	vec.Max: {VPMAXSB, VPMAXSW, VPMAXSD, VPMAXSQ}, vec.Min: {VPMINSB, VPMINSW, VPMINSD, VPMINSQ},
	vec.ShiftLeft: {2: VPSLLVD, VPSLLVQ}, vec.ShiftRight: {2: VPSRLVD, VPSRLVQ},
	vec.FloatAdd: {2: VADDPS, VADDPD}, vec.FloatSub: {2: VSUBPS, VSUBPD},
	vec.FloatMul: {2: VMULPS, VMULPD}, vec.FloatDiv: {2: VDIVPS, VDIVPD},
	vec.FloatMax: {2: VMAXPS, VMAXPD}, vec.FloatMin: {2: VMINPS, VMINPD},
}

var (
	shifts = map[vec.Op]BySize{
		vec.ShiftLeft: {1: VPSLLW, VPSLLD, VPSLLQ}, vec.ShiftRight: {1: VPSRLW, VPSRLD, VPSRLQ},
		vec.ShiftRightSigned: {1: VPSRAW, VPSRAD},
	}
	comparisons = map[vec.Relation]BySize{
		vec.Greater: {VPCMPGTB, VPCMPGTW, VPCMPGTD, VPCMPGTQ}, vec.Equal: {VPCMPEQB, VPCMPEQW, VPCMPEQD, VPCMPEQQ},
	}
	broadcasts = BySize{VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ}
	// Each widens to 4 bytes, or from 4 to 8.
	widenings = map[bool]BySize{true: {VPMOVSXBD, VPMOVSXWD, VPMOVSXDQ}, false: {VPMOVZXBD, VPMOVZXWD, VPMOVZXDQ}}
)

// Bytes implements vec.VectorOps.
func (b *Base) Bytes() int { return b.bytes }

// LoadPart implements vec.VectorOps.
func (b *Base) LoadPart(from vec.Address, bytes int) vec.Vector {
	return b.MakePart(vec.Vectors, bytes, b.move, from)
}

// StorePart implements vec.VectorOps.
func (b *Base) StorePart(to vec.Address, v vec.Vector, bytes int) {
	b.Effect(b.move, Part{v, bytes}, to)
}

// LoadWidened implements vec.VectorOps.
func (b *Base) LoadWidened(from vec.Address, elementSize, _ int, signed bool) vec.Vector {
	return b.Vector(widenings[signed].For(elementSize), from)
}

// JoinPieces is LoadPieces, with the instruction that inserts a piece.
func (b *Base) JoinPieces(insert any, elementSize int, from []vec.Address) vec.Vector {
	piece := func(instruction any, operands ...any) Part {
		return Part{b.MakePart(vec.Vectors, vec.PieceBytes, instruction, operands...), vec.PieceBytes}
	}
	switch elementSize {
	case 1:
		narrow := piece(VMOVD, from[0])
		for i, address := range from[1:] {
			narrow = piece(VPINSRD, i+1, address, narrow)
		}
		return b.Vector(VPMOVZXBD, narrow)
	case 2:
		narrow := piece(VMOVHPS, from[1], piece(VMOVQ, from[0]))
		if len(from) == 4 {
			second := piece(VMOVHPS, from[3], piece(VMOVQ, from[2]))
			narrow = Part{b.MakePart(vec.Vectors, 32, insert, 1, second, Part{narrow.Reg, 32}), 32}
		}
		return b.Vector(VPMOVZXWD, narrow)
	}
	v := piece(b.move, from[0]).Reg
	for i, address := range from[1:] {
		v = b.Vector(insert, i+1, address, v)
	}
	return v
}

// Table implements vec.VectorOps.
func (b *Base) Table(bytes []byte) vec.Vector { return b.Vector(b.move, Table(bytes)) }

// Splat implements vec.VectorOps.
func (b *Base) Splat(size int, value vec.Scalar) vec.Vector {
	return b.Vector(broadcasts.For(size), Part{b.MakePart(vec.Vectors, vec.PieceBytes, VMOVQ, value), vec.PieceBytes})
}

// SplatFrom implements vec.VectorOps.
func (b *Base) SplatFrom(size int, from vec.Address) vec.Vector {
	return b.Vector(broadcasts.For(size), from)
}

// First implements vec.VectorOps.
func (b *Base) First(size int, v vec.Vector) vec.Scalar {
	first := b.Make(vec.Scalars, VMOVQ, Part{v, vec.PieceBytes})
	if size == 4 {
		return b.Make(vec.Scalars, MOVLQSX, Part{first, 4})
	}
	return first
}

// Shift implements vec.VectorOps.
func (b *Base) Shift(op vec.Op, size int, v vec.Vector, count int) vec.Vector {
	return b.Vector(shifts[op].For(size), count, v)
}

// ToFloat implements vec.VectorOps.
func (b *Base) ToFloat(v vec.Vector) vec.Vector { return b.Vector(VCVTDQ2PS, v) }

// Permute implements vec.VectorOps.
func (b *Base) Permute(v vec.Vector, order []int) vec.Vector {
	return b.Vector(VPERMD, v, b.F.Lanes(4).Each(func(lane int) int { return order[lane] }))
}

// CompareInto is Compare, for masks of a class.
func (b *Base) CompareInto(class vec.Class, size int, x vec.Vector, r vec.Relation, y vec.Vector) vec.Mask {
	if r == vec.FloatGreater {
		const greaterOrderedQuiet = 0x1E
		return b.Make(class, BySize{2: VCMPPS, VCMPPD}.For(size), greaterOrderedQuiet, y, x)
	}
	return b.Make(class, comparisons[r].For(size), y, x)
}

// Selecting returns a shuffle by one instruction with two immediates.
func (b *Base) Selecting(instruction any, low, high int, from ...int) vec.Shuffle {
	return vec.Shuffle{From: from, Apply: func(x, y vec.Vector) (vec.Vector, vec.Vector) {
		return b.Vector(instruction, low, y, x), b.Vector(instruction, high, y, x)
	}}
}

// ShufflesInPieces returns the shuffles that keep every lane in its piece.
func (b *Base) ShufflesInPieces(size int) []vec.Shuffle {
	unpacking := func(low, high any, from ...int) vec.Shuffle {
		return vec.Shuffle{From: from, Apply: func(x, y vec.Vector) (vec.Vector, vec.Vector) {
			return b.Vector(low, y, x), b.Vector(high, y, x)
		}}
	}
	if size == 8 {
		return []vec.Shuffle{unpacking(VPUNPCKLQDQ, VPUNPCKHQDQ, 1, 0)}
	}
	return []vec.Shuffle{
		b.Selecting(VSHUFPS, 0x88, 0xDD, 1, 2, 0),
		unpacking(VPUNPCKLDQ, VPUNPCKHDQ, 2, 0, 1),
		unpacking(VPUNPCKLQDQ, VPUNPCKHQDQ, 2, 1, 0),
	}
}
