// Package avx2 is the target with 16 vectors of 32 bytes.
package avx2

import (
	. "github.com/mmcloughlin/avo/x86" //lint:ignore ST1001 The instructions read as assembly.

	"pypto-go/internal/simd/gen/vec"
	"pypto-go/internal/simd/gen/x86"
)

type target struct{ x86.Base }

// New returns the target, with an empty file.
func New() vec.Target { return &target{x86.NewBase(32, VMOVDQU)} }

var bitwise = map[vec.Op]any{vec.And: VPAND, vec.Or: VPOR, vec.Xor: VPXOR}

func (*target) Name() string          { return "AVX2" }
func (*target) OrdersWideLanes() bool { return false }

func (t *target) LoadPieces(elementSize int, from ...vec.Address) vec.Vector {
	return t.JoinPieces(VINSERTI128, elementSize, from)
}

func (t *target) Binary(op vec.Op, size int, a, b vec.Vector) vec.Vector {
	switch {
	case bitwise[op] != nil:
		return t.Vector(bitwise[op], b, a)
	case size == 8 && op == vec.Max:
		return t.Select(size, t.Compare(size, a, vec.Greater, b), a, b)
	case size == 8 && op == vec.Min:
		return t.Select(size, t.Compare(size, a, vec.Greater, b), b, a)
	}
	return t.Vector(x86.Binaries[op].For(size), b, a)
}

func (t *target) Order(size int, a, b vec.Vector) (high, low vec.Vector) {
	if size == 8 {
		greater := t.Compare(size, a, vec.Greater, b)
		return t.Select(size, greater, a, b), t.Select(size, greater, b, a)
	}
	return t.Binary(vec.Max, size, a, b), t.Binary(vec.Min, size, a, b)
}

func (t *target) AndOr(a, b, c vec.Vector) vec.Vector {
	return t.Vector(VPOR, c, t.Vector(VPAND, b, a))
}

func (t *target) SignedMagnitude(size int, v, signBits vec.Vector) vec.Vector {
	if size == 8 {
		return t.Select(size, v, t.Binary(vec.Sub, size, signBits, v), v)
	}
	return t.Vector(x86.BySize{1: VPSIGNW, VPSIGND}.For(size), v, t.Vector(VPANDN, v, signBits))
}

func (t *target) Compare(size int, a vec.Vector, r vec.Relation, b vec.Vector) vec.Mask {
	return t.CompareInto(vec.Vectors, size, a, r, b)
}

func (t *target) Select(size int, m vec.Mask, yes, no vec.Vector) vec.Vector {
	return t.Vector(x86.BySize{VPBLENDVB, VPBLENDVB, VBLENDVPS, VBLENDVPD}.For(size), m, yes, no)
}

func (t *target) Count(size int, counts vec.Vector, m vec.Mask) vec.Vector {
	return t.Binary(vec.Sub, size, counts, m)
}

func (t *target) Bits(size int, m vec.Mask) vec.Scalar {
	return t.MakePart(vec.Scalars, 4, x86.BySize{2: VMOVMSKPS, VMOVMSKPD}.For(size), m)
}

func (t *target) Compressor(size int, bits vec.Scalar) func(vec.Vector) vec.Vector {
	orders := t.Make(vec.Scalars, LEAQ, x86.Table(vec.CompressOrders(t.Bytes()/size, size/4)))
	order := t.Vector(VPMOVZXBD, vec.Address{Base: orders, Index: t.ArithWith(vec.ShiftLeft, bits, 3)})
	return func(v vec.Vector) vec.Vector { return t.Vector(VPERMD, v, order) }
}

func (t *target) Shuffles(size int) []vec.Shuffle {
	from := map[int][]int{4: {3, 1, 2, 0}, 8: {2, 1, 0}}[size]
	return append(t.ShufflesInPieces(size), t.Selecting(VPERM2I128, 0x20, 0x31, from...))
}

func (t *target) BitsAtLeast(size int, a, b vec.Vector) vec.Scalar {
	return t.F.Lanes(size).WhereNotGreater(b, a)
}
