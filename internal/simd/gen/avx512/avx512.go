// Package avx512 is the target with 32 vectors of 64 bytes, and mask registers.
package avx512

import (
	"bytes"

	. "github.com/mmcloughlin/avo/x86" //lint:ignore ST1001 The instructions read as assembly.

	"pypto-go/internal/simd/gen/vec"
	"pypto-go/internal/simd/gen/x86"
)

type target struct {
	x86.Base
	maskOf map[vec.Scalar]vec.Mask // by the results of BitsAtLeast
}

// New returns the target, with an empty file. Parts of the upper 16 registers need VL and DQ even
// in instructions that avo counts as AVX.
func New() vec.Target {
	return &target{x86.NewBase(64, VMOVDQU64, "AVX512VL", "AVX512DQ"), map[vec.Scalar]vec.Mask{}}
}

var bitwise = map[vec.Op]any{vec.And: VPANDD, vec.Or: VPORD, vec.Xor: VPXORD}

// Truth tables for VPTERNLOGD, whose first input is the register that it writes.
const (
	xorOfThree  = 0x96
	firstAndsOr = 0xEA
)

func (*target) Name() string          { return "AVX512" }
func (*target) OrdersWideLanes() bool { return true }

func (t *target) LoadPieces(elementSize int, from ...vec.Address) vec.Vector {
	return t.JoinPieces(VINSERTI32X4, elementSize, from)
}

func (t *target) Binary(op vec.Op, size int, a, b vec.Vector) vec.Vector {
	if bitwise[op] != nil {
		return t.Vector(bitwise[op], b, a)
	}
	return t.Vector(x86.Binaries[op].For(size), b, a)
}

// Order finds the maximum by logic, because Intel's cores have only one port for both extremes.
func (t *target) Order(size int, a, b vec.Vector) (high, low vec.Vector) {
	low = t.Binary(vec.Min, size, a, b)
	return t.Modify(a, VPTERNLOGD, xorOfThree, low, b), low
}

func (t *target) AndOr(a, b, c vec.Vector) vec.Vector {
	return t.Modify(a, VPTERNLOGD, firstAndsOr, c, b)
}

func (t *target) SignedMagnitude(size int, v, signBits vec.Vector) vec.Vector {
	negative := t.Make(vec.Masks, x86.BySize{1: VPMOVW2M, VPMOVD2M, VPMOVQ2M}.For(size), v)
	return t.ModifyWith(v, x86.Binaries[vec.Sub].For(size), func(own vec.Vector) []any { return []any{own, signBits, negative} })
}

func (t *target) Compare(size int, a vec.Vector, r vec.Relation, b vec.Vector) vec.Mask {
	return t.CompareInto(vec.Masks, size, a, r, b)
}

func (t *target) Select(size int, m vec.Mask, yes, no vec.Vector) vec.Vector {
	return t.Vector(x86.BySize{VPBLENDMB, VPBLENDMW, VPBLENDMD, VPBLENDMQ}.For(size), yes, no, m)
}

func (t *target) Count(size int, counts vec.Vector, m vec.Mask) vec.Vector {
	one := x86.Table(bytes.Repeat([]byte{1, 0, 0, 0, 0, 0, 0, 0}[:size], t.Bytes()/size))
	return t.ModifyWith(counts, x86.Binaries[vec.Add].For(size), func(own vec.Vector) []any { return []any{one, own, m} })
}

func (t *target) Bits(_ int, m vec.Mask) vec.Scalar { return t.MakePart(vec.Scalars, 4, KMOVW, m) }

func (t *target) BitsAtLeast(size int, a, b vec.Vector) vec.Scalar {
	const notLess = 5
	m := t.Make(vec.Masks, x86.BySize{2: VPCMPD, VPCMPQ}.For(size), notLess, b, a)
	bits := t.Bits(size, m)
	t.maskOf[bits] = m
	return bits
}

// Compressor merges into its input: zeroing has a false dependency on Zen, and compressing straight
// to memory is microcoded there.
func (t *target) Compressor(size int, bits vec.Scalar) func(vec.Vector) vec.Vector {
	m := t.maskOf[bits]
	if m == nil {
		m = t.Make(vec.Masks, KMOVW, x86.Part{Reg: bits, Bytes: 4})
	}
	return func(v vec.Vector) vec.Vector {
		return t.ModifyWith(v, x86.BySize{2: VPCOMPRESSD, VPCOMPRESSQ}.For(size), func(own vec.Vector) []any { return []any{own, m} })
	}
}

func (t *target) Shuffles(size int) []vec.Shuffle {
	alternate, halves := []int{3, 1, 2, 4, 0}, []int{4, 1, 2, 3, 0}
	if size == 8 {
		alternate, halves = []int{2, 1, 3, 0}, []int{3, 1, 2, 0}
	}
	return append(t.ShufflesInPieces(size),
		t.Selecting(VSHUFI32X4, 0x88, 0xDD, alternate...), t.Selecting(VSHUFI32X4, 0x44, 0xEE, halves...))
}
