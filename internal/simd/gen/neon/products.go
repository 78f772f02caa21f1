package neon

import "pypto-go/internal/simd/gen/vec"

var (
	mulAdd     = opcode{"fmla", 0x4E20CC00}
	toDoubles  = opcode{"fcvtl", 0x0E617800}
	toSingles  = opcode{"fcvtn", 0x0E616800}
	dot        = opcode{"sdot", 0x4E809400}
	mulLong    = opcode{"smull", 0x0E20C000}
	mulAddLong = opcode{"smlal", 0x0E208000}
	addPairs   = opcode{"addp", 0x4E20BC00}
	widenPairs = map[bool]opcode{true: {"saddlp", 0x4E202800}, false: {"uaddlp", 0x6E202800}}
	countBits  = opcode{"cnt", 0x4E205800}
)

// modify appends an instruction that reads and writes a copy of old.
func (t *target) modify(old vec.Vector, o opcode, a, b vec.Vector) vec.Vector {
	dst := t.f.Copy(old)
	t.f.Emit([]*vec.Reg{dst, a, b}, []*vec.Reg{dst}, func() { t.printWord(o, dst, a, b) })
	return dst
}

func (*target) Offers(e vec.Extension) bool { return e == vec.ByteDots }

func (t *target) MulAdd(size int, a, b, c vec.Vector) vec.Vector {
	return t.modify(c, mulAdd.float(size), a, b)
}

func (t *target) LoadSingles(from vec.Address) vec.Vector {
	return t.word(toDoubles, t.LoadPart(from, vectorBytes/2))
}

func (t *target) StoreSingles(to vec.Address, v vec.Vector) {
	t.StorePart(to, t.word(toSingles, v), vectorBytes/2)
}

func (t *target) StoreBits(to vec.Address, masks []vec.Mask) {
	l := t.f.Lanes(4)
	own := func(m vec.Mask, first int) vec.Vector {
		return l.Do(vec.And, m, l.Each(func(lane int) int { return first << lane }))
	}
	for i := 0; i < len(masks); i += 2 {
		bits := t.First(8, t.word(addAcross.integer(4), l.Do(vec.Or, own(masks[i], 1), own(masks[i+1], 16))))
		t.effect("MOVB R%d, %d(R%d)", bits, to.Offset+i/2, t.base(to))
	}
}

func (t *target) Dots(extended bool) (vec.DotAdder, func(vec.Vector) vec.Vector) {
	signs := t.f.Lanes(1).Lowest()
	signed := func(codes vec.Vector) vec.Vector { return t.Binary(vec.Xor, 1, codes, signs) }
	if extended {
		t.f.Needs["ARM64.HasASIMDDP"] = true
		return func(sums vec.Vector, codes, digits [2]vec.Vector) {
			for i := range codes {
				t.f.Set(sums, t.modify(sums, dot, codes[i], digits[i]))
			}
		}, signed
	}
	return func(sums vec.Vector, codes, digits [2]vec.Vector) {
		// Two products fit 16 bits, as no digit is -128.
		half := func(upper int, note string) vec.Vector {
			first := t.word(mulLong.with(upper<<30, note), codes[0], digits[0])
			return t.word(widenPairs[true].integer(2), t.modify(first, mulAddLong.with(upper<<30, note), codes[1], digits[1]))
		}
		t.f.Lanes(4).Update(vec.Add, sums, t.word(addPairs.integer(4), half(0, ""), half(1, "2")))
	}, signed
}

func (t *target) ByteCounter() func(vec.Vector) vec.Vector {
	return func(v vec.Vector) vec.Vector { return t.word(countBits, v) }
}

func (t *target) SumBytes(v vec.Vector) vec.Vector {
	return t.word(widenPairs[false].integer(2), t.word(widenPairs[false].integer(1), v))
}

func (t *target) CountLanes(v vec.Vector) vec.Vector { return t.SumBytes(t.word(countBits, v)) }
