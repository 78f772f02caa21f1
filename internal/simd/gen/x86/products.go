package x86

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/x86" //lint:ignore ST1001 The instructions read as assembly.

	"pypto-go/internal/simd/gen/vec"
)

// Offers implements vec.ProductOps. The extensions that avo knows are AVX-512's.
func (b *Base) Offers(vec.Extension) bool { return b.bytes == 64 }

// MulAdd implements vec.ProductOps.
func (b *Base) MulAdd(size int, x, y, addend vec.Vector) vec.Vector {
	return b.Modify(addend, BySize{2: VFMADD231PS, VFMADD231PD}.For(size), y, x)
}

// LoadSingles implements vec.ProductOps.
func (b *Base) LoadSingles(from vec.Address) vec.Vector { return b.Vector(VCVTPS2PD, from) }

// StoreSingles implements vec.ProductOps.
func (b *Base) StoreSingles(to vec.Address, v vec.Vector) {
	narrow := map[int]any{32: VCVTPD2PSY, 64: VCVTPD2PS}[b.bytes]
	b.StorePart(to, b.MakePart(vec.Vectors, b.bytes/2, narrow, v), b.bytes/2)
}

// StoreBits implements vec.ProductOps.
func (b *Base) StoreBits(to vec.Address, masks []vec.Mask) {
	for _, m := range masks {
		if m.Class == vec.Masks {
			b.Effect(KMOVW, m, to)
		} else {
			b.Effect(MOVB, Part{b.F.Bits(4, m), 1}, to)
		}
		to.Offset += b.bytes / 32
	}
}

// Dots implements vec.ProductOps.
func (b *Base) Dots(extended bool) (vec.DotAdder, func(vec.Vector) vec.Vector) {
	same := func(codes vec.Vector) vec.Vector { return codes }
	if extended {
		return func(sums vec.Vector, codes, digits [2]vec.Vector) {
			for i := range codes {
				b.F.Set(sums, b.Modify(sums, VPDPBUSD, digits[i], codes[i]))
			}
		}, same
	}
	ones := b.F.Lanes(2).Constant(1)
	return func(sums vec.Vector, codes, digits [2]vec.Vector) {
		halves := b.Vector(VPADDW, b.Vector(VPMADDUBSW, digits[0], codes[0]), b.Vector(VPMADDUBSW, digits[1], codes[1]))
		b.F.Lanes(4).Update(vec.Add, sums, b.Vector(VPMADDWD, ones, halves))
	}, same
}

// ByteCounter implements vec.ProductOps, by looking each nibble up.
func (b *Base) ByteCounter() func(vec.Vector) vec.Vector {
	l := b.F.Lanes(1)
	nibble, counts := l.Constant(15), l.Each(func(lane int) int { return bits.OnesCount(uint(lane % 16)) })
	count := func(v vec.Vector) vec.Vector { return b.Vector(VPSHUFB, l.Do(vec.And, v, nibble), counts) }
	return func(v vec.Vector) vec.Vector { return l.Do(vec.Add, count(b.Shift(vec.ShiftRight, 2, v, 4)), count(v)) }
}

// SumBytes implements vec.ProductOps.
func (b *Base) SumBytes(v vec.Vector) vec.Vector {
	return b.Vector(VPMADDWD, b.F.Lanes(2).Constant(1), b.Vector(VPMADDUBSW, b.F.Lanes(1).Constant(1), v))
}

// CountLanes implements vec.ProductOps.
func (b *Base) CountLanes(v vec.Vector) vec.Vector { return b.Vector(VPOPCNTD, v) }
