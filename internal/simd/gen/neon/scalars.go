package neon

import "pypto-go/internal/simd/gen/vec"

var arithmetic = map[vec.Op]string{
	vec.Add: "ADD", vec.Sub: "SUB", vec.Mul: "MUL", vec.And: "AND", vec.Or: "ORR", vec.Xor: "EOR",
	vec.ShiftLeft: "LSL", vec.ShiftRight: "LSR",
}

var conditions = map[vec.Relation]string{
	vec.Greater: "GT", vec.Equal: "EQ", vec.Unequal: "NE", vec.Less: "LT", vec.AtLeast: "GE", vec.AtMost: "LE",
}

func (t *target) Argument(name string) vec.Scalar {
	return t.make(vec.Scalars, "MOVD %s+%d(FP), R%d", name, t.f.Offset(name))
}

func (t *target) Return(name string, value vec.Scalar) {
	t.effect("MOVD R%d, %s+%d(FP)", value, name, t.f.Offset(name))
}

func (t *target) Number(value int) vec.Scalar { return t.make(vec.Scalars, "MOVD $%d, R%d", value) }

// base returns the register to which an address adds only its offset.
func (t *target) base(address vec.Address) vec.Scalar {
	if address.Index == nil {
		return address.Base
	}
	return t.Arith(vec.Add, address.Base, address.Index)
}

// pointer returns an address in one register.
func (t *target) pointer(address vec.Address) vec.Scalar {
	if address.Offset == 0 {
		return t.base(address)
	}
	return t.ArithWith(vec.Add, t.base(address), address.Offset)
}

func (t *target) LoadScalar(from vec.Address) vec.Scalar {
	return t.make(vec.Scalars, "MOVD %d(R%d), R%d", from.Offset, t.base(from))
}

func (t *target) LoadInt32(from vec.Address) vec.Scalar {
	return t.make(vec.Scalars, "MOVW %d(R%d), R%d", from.Offset, t.base(from))
}

func (t *target) StoreScalar(to vec.Address, value vec.Scalar) {
	t.effect("MOVD R%d, %d(R%d)", value, to.Offset, t.base(to))
}

func (t *target) Arith(op vec.Op, a, b vec.Scalar) vec.Scalar {
	return t.make(vec.Scalars, "%s R%d, R%d, R%d", arithmetic[op], b, a)
}

func (t *target) ArithWith(op vec.Op, a vec.Scalar, constant int) vec.Scalar {
	if op == vec.Mul {
		return t.Arith(op, a, t.Number(constant))
	}
	return t.make(vec.Scalars, "%s $%d, R%d, R%d", arithmetic[op], constant, a)
}

func (t *target) Element(base, i vec.Scalar, size int) vec.Scalar {
	return t.make(vec.Scalars, "ADD R%d<<%d, R%d, R%d", i, vec.Log2(size), base)
}

func (t *target) Advance(a vec.Scalar, constant int) {
	t.f.Emit([]*vec.Reg{a}, []*vec.Reg{a}, func() { t.print("ADD $%d, R%d", constant, a) })
}

func (t *target) printComparison(a, b vec.Scalar) {
	if b == nil {
		t.print("CMP $0, R%d", a)
	} else {
		t.print("CMP R%d, R%d", b, a)
	}
}

func (t *target) Choose(a vec.Scalar, r vec.Relation, b, yes, no vec.Scalar) vec.Scalar {
	dst := &vec.Reg{Class: vec.Scalars}
	t.f.Emit(registersOf(a, b, yes, no), []*vec.Reg{dst}, func() {
		t.printComparison(a, b)
		t.print("CSEL %s, R%d, R%d, R%d", conditions[r], yes, no, dst)
	})
	return dst
}

func (t *target) Branch(a vec.Scalar, r vec.Relation, b vec.Scalar, label string) {
	t.f.Emit(registersOf(a, b), nil, func() {
		t.printComparison(a, b)
		t.print("B%s %s", conditions[r], label)
	})
}

func (t *target) Prefetch(address vec.Address) { t.effect("PRFM (R%d), PLDL1KEEP", t.pointer(address)) }

func (t *target) PrefetchFar(address vec.Address) {
	t.effect("PRFM (R%d), PLDL2KEEP", t.pointer(address))
}

// CountBits looks the count of up to four bits up in the nibbles of a constant.
func (t *target) CountBits(bits vec.Scalar) vec.Scalar {
	counts := t.Arith(vec.ShiftRight, t.Number(0x4332_3221_3221_2110), t.ArithWith(vec.ShiftLeft, bits, 2))
	return t.ArithWith(vec.And, counts, 7)
}
