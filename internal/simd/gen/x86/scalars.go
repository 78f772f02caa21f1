package x86

import (
	"github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/x86" //lint:ignore ST1001 The instructions read as assembly.

	"pypto-go/internal/simd/gen/vec"
)

var arithmetic = map[vec.Op]any{
	vec.Add: ADDQ, vec.Sub: SUBQ, vec.Mul: IMULQ, vec.And: ANDQ, vec.Or: ORQ, vec.Xor: XORQ,
	vec.ShiftLeft: SHLQ, vec.ShiftRight: SHRQ,
}

var conditions = map[vec.Relation]struct{ jump, move any }{
	vec.Greater: {JGT, CMOVQGT}, vec.Equal: {JEQ, CMOVQEQ}, vec.Unequal: {JNE, CMOVQNE},
	vec.Less: {JLT, CMOVQLT}, vec.AtLeast: {JGE, CMOVQGE}, vec.AtMost: {JLE, CMOVQLE},
}

func (b *Base) parameter(name string) operand.Mem {
	return operand.NewParamAddr(name, b.F.Offset(name))
}

// Argument implements vec.ScalarOps.
func (b *Base) Argument(name string) vec.Scalar { return b.Make(vec.Scalars, MOVQ, b.parameter(name)) }

// Return implements vec.ScalarOps.
func (b *Base) Return(name string, value vec.Scalar) { b.Effect(MOVQ, value, b.parameter(name)) }

// Number implements vec.ScalarOps.
func (b *Base) Number(value int) vec.Scalar { return b.Make(vec.Scalars, MOVQ, operand.I64(value)) }

// LoadScalar implements vec.ScalarOps.
func (b *Base) LoadScalar(from vec.Address) vec.Scalar { return b.Make(vec.Scalars, MOVQ, from) }

// LoadInt32 implements vec.ScalarOps.
func (b *Base) LoadInt32(from vec.Address) vec.Scalar { return b.Make(vec.Scalars, MOVLQSX, from) }

// StoreScalar implements vec.ScalarOps.
func (b *Base) StoreScalar(to vec.Address, value vec.Scalar) { b.Effect(MOVQ, value, to) }

// Arith implements vec.ScalarOps.
func (b *Base) Arith(op vec.Op, x, y vec.Scalar) vec.Scalar {
	if op == vec.Add {
		return b.Make(vec.Scalars, LEAQ, vec.Address{Base: x, Index: y})
	}
	return b.Modify(x, arithmetic[op], y)
}

// ArithWith implements vec.ScalarOps.
func (b *Base) ArithWith(op vec.Op, x vec.Scalar, constant int) vec.Scalar {
	switch op {
	case vec.ShiftLeft, vec.ShiftRight:
		return b.Modify(x, arithmetic[op], constant)
	case vec.Mul:
		return b.Make(vec.Scalars, IMUL3Q, operand.I32(constant), x)
	}
	return b.Modify(x, arithmetic[op], operand.I32(constant))
}

// Element implements vec.ScalarOps.
func (b *Base) Element(base, i vec.Scalar, size int) vec.Scalar {
	if size > 8 {
		i, size = b.ArithWith(vec.ShiftLeft, i, vec.Log2(size)), 1
	}
	dst := &vec.Reg{Class: vec.Scalars}
	b.F.Emit([]*vec.Reg{base, i}, []*vec.Reg{dst}, func() {
		b.print(LEAQ, operand.Mem{Base: b.register(base, 0)}.Idx(b.register(i, 0), uint8(size)), dst)
	})
	return dst
}

// Advance implements vec.ScalarOps.
func (b *Base) Advance(x vec.Scalar, constant int) {
	b.F.Emit([]*vec.Reg{x}, []*vec.Reg{x}, func() { b.print(ADDQ, operand.I32(constant), x) })
}

func (b *Base) printComparison(x, y vec.Scalar) {
	if y == nil {
		b.print(TESTQ, x, x)
	} else {
		b.print(CMPQ, x, y)
	}
}

// Choose implements vec.ScalarOps.
func (b *Base) Choose(x vec.Scalar, r vec.Relation, y, yes, no vec.Scalar) vec.Scalar {
	dst := b.F.Copy(no)
	b.F.Emit(registersOf([]any{x, y, yes, dst}), []*vec.Reg{dst}, func() {
		b.printComparison(x, y)
		b.print(conditions[r].move, yes, dst)
	})
	return dst
}

// Branch implements vec.ScalarOps.
func (b *Base) Branch(x vec.Scalar, r vec.Relation, y vec.Scalar, label string) {
	b.F.Emit(registersOf([]any{x, y}), nil, func() {
		b.printComparison(x, y)
		b.print(conditions[r].jump, operand.LabelRef(label))
	})
}

// Prefetch implements vec.ScalarOps.
func (b *Base) Prefetch(address vec.Address) { b.Effect(PREFETCHT0, address) }

// PrefetchFar implements vec.ScalarOps.
func (b *Base) PrefetchFar(address vec.Address) { b.Effect(PREFETCHT1, address) }

// CountBits implements vec.VectorOps.
func (b *Base) CountBits(bits vec.Scalar) vec.Scalar { return b.Make(vec.Scalars, POPCNTQ, bits) }
