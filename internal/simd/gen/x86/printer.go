// Package x86 is what the targets avx2 and avx512 share. avo checks and prints its instructions,
// and says which extensions they need.
package x86

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
	. "github.com/mmcloughlin/avo/x86" //lint:ignore ST1001 The instructions read as assembly.

	"pypto-go/internal/simd/gen/vec"
)

// R14 points to the stack slots, which it aligns. R15 belongs to the linker in some build modes.
var scalars = []reg.GPPhysical{
	reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13,
}

var masks = []reg.Register{reg.K1, reg.K2, reg.K3, reg.K4, reg.K5, reg.K6, reg.K7}

// Base is the part of a vec.Target that does not depend on the width of vectors.
type Base struct {
	F      *vec.Func
	Tables vec.Tables

	bytes    int
	move     any // the instruction that moves a vector
	file     ir.File
	function *ir.Function
	features []string // that every kernel needs
}

// NewBase returns the base of a target with vectors of so many bytes.
func NewBase(bytes int, move any, features ...string) Base {
	return Base{bytes: bytes, move: move, features: features}
}

// Part is the first bytes of a register, as an operand.
type Part struct {
	Reg   *vec.Reg
	Bytes int
}

// Table is a constant in memory, as an operand.
type Table []byte

// Make appends an instruction of avo whose last operand, not given, is a new register.
func (b *Base) Make(class vec.Class, instruction any, operands ...any) *vec.Reg {
	return b.MakePart(class, 0, instruction, operands...)
}

// MakePart is Make for an instruction that names only the first bytes of the new register.
func (b *Base) MakePart(class vec.Class, bytes int, instruction any, operands ...any) *vec.Reg {
	dst := &vec.Reg{Class: class}
	b.F.Emit(registersOf(operands), []*vec.Reg{dst}, func() { b.print(instruction, append(operands, Part{dst, bytes})...) })
	return dst
}

// Vector is Make for a vector.
func (b *Base) Vector(instruction any, operands ...any) vec.Vector {
	return b.Make(vec.Vectors, instruction, operands...)
}

// Modify appends an instruction that reads and writes its last operand, a copy of old.
func (b *Base) Modify(old *vec.Reg, instruction any, operands ...any) *vec.Reg {
	return b.ModifyWith(old, instruction, func(*vec.Reg) []any { return operands })
}

// ModifyWith is Modify for an instruction whose other operands include the copy.
func (b *Base) ModifyWith(old *vec.Reg, instruction any, others func(own *vec.Reg) []any) *vec.Reg {
	dst := b.F.Copy(old)
	operands := append(others(dst), dst)
	b.F.Emit(registersOf(operands), []*vec.Reg{dst}, func() { b.print(instruction, operands...) })
	return dst
}

// Effect appends an instruction that writes no register.
func (b *Base) Effect(instruction any, operands ...any) {
	b.F.Emit(registersOf(operands), nil, func() { b.print(instruction, operands...) })
}

func registersOf(operands []any) (registers []*vec.Reg) {
	for _, op := range operands {
		switch op := op.(type) {
		case *vec.Reg:
			registers = append(registers, op)
		case Part:
			registers = append(registers, op.Reg)
		case vec.Address:
			registers = append(registers, op.Base, op.Index)
		}
	}
	return slices.DeleteFunc(registers, func(r *vec.Reg) bool { return r == nil })
}

// print calls one of avo's constructors, whose signatures differ.
func (b *Base) print(constructor any, operands ...any) {
	var arguments []reflect.Value
	for _, op := range operands {
		arguments = append(arguments, reflect.ValueOf(b.operand(op)))
	}
	results := reflect.ValueOf(constructor).Call(arguments)
	if !results[1].IsNil() {
		panic(fmt.Sprintf("%s: %v: %v", b.F.Symbol, results[1], arguments))
	}
	instruction := results[0].Interface().(*ir.Instruction)
	for _, feature := range slices.Concat(b.features, instruction.ISA) {
		if !slices.Contains([]string{"CMOV", "MMX+", "SSE", "SSE2"}, feature) { // Every amd64 has those.
			b.F.Needs["X86.Has"+strings.Replace(feature, "FMA3", "FMA", 1)] = true
		}
	}
	b.function.AddInstruction(instruction)
}

func (b *Base) operand(op any) operand.Op {
	switch op := op.(type) {
	case int:
		return operand.U8(op)
	case *vec.Reg:
		return b.register(op, 0)
	case Part:
		return b.register(op.Reg, op.Bytes)
	case Table:
		return operand.NewDataAddr(operand.NewStaticSymbol(b.Tables.Symbol(op)), 0)
	case vec.Address:
		address := operand.Mem{Base: b.register(op.Base, 0), Disp: op.Offset}
		if op.Index != nil {
			address = address.Idx(b.register(op.Index, 0), 1)
		}
		return address
	}
	return op.(operand.Op)
}

func (b *Base) register(r *vec.Reg, bytes int) reg.Register {
	switch {
	case r.Class == vec.Masks:
		return masks[r.Number]
	case r.Class == vec.Scalars && bytes == 1:
		return scalars[r.Number].As8()
	case r.Class == vec.Scalars && bytes == 4:
		return scalars[r.Number].As32()
	case r.Class == vec.Scalars:
		return scalars[r.Number]
	case bytes == 0:
		bytes = b.bytes
	}
	spec := map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[max(16, bytes)]
	return reg.Vector.Lookup(reg.Index(r.Number), spec)
}

// Architecture implements vec.Printer.
func (*Base) Architecture() string { return "amd64" }

// Registers implements vec.Printer.
func (b *Base) Registers(class vec.Class) int {
	return [...]int{vec.Scalars: len(scalars), vec.Vectors: b.bytes / 2, vec.Masks: len(masks)}[class]
}

// Begin implements vec.Printer.
func (b *Base) Begin(f *vec.Func) { b.F, b.function = f, ir.NewFunction(f.Symbol) }

// PrintLabel implements vec.Printer.
func (b *Base) PrintLabel(name string) { b.function.AddLabel(ir.Label(name)) }

func (b *Base) mover(r *vec.Reg) any {
	return [...]any{vec.Scalars: MOVQ, vec.Vectors: b.move, vec.Masks: KMOVQ}[r.Class]
}

func (b *Base) slot(slot int) operand.Mem { return operand.Mem{Base: reg.R14, Disp: slot * b.bytes} }

// PrintMove implements vec.Printer.
func (b *Base) PrintMove(dst, src *vec.Reg) { b.print(b.mover(dst), src, dst) }

// PrintSpill implements vec.Printer.
func (b *Base) PrintSpill(r *vec.Reg, slot int) { b.print(b.mover(r), r, b.slot(slot)) }

// PrintReload implements vec.Printer.
func (b *Base) PrintReload(r *vec.Reg, slot int) { b.print(b.mover(r), b.slot(slot), r) }

// End implements vec.Printer.
func (b *Base) End(slots int) {
	b.print(VZEROUPPER)
	b.print(RET)
	if body := b.function.Nodes; slots > 0 {
		b.function.Nodes = nil
		b.print(LEAQ, b.function.AllocLocal((slots+1)*b.bytes).Offset(b.bytes-1), reg.R14)
		b.print(ANDQ, operand.I8(-b.bytes), reg.R14)
		b.function.Nodes = append(b.function.Nodes, body...)
	} else {
		b.function.Attributes = attr.NOSPLIT
	}
	words := len(b.F.Parameters) + len(b.F.Results)
	signature, err := gotypes.ParseSignature(fmt.Sprintf("func([%d]uint64)", words))
	if err != nil {
		panic(err)
	}
	b.function.SetSignature(signature)
	b.file.AddSection(b.function)
}

// Text implements vec.Printer.
func (b *Base) Text() string {
	b.file.Includes = []string{"textflag.h"}
	text, err := printer.NewGoAsm(printer.Config{Name: "gen"}).Print(&b.file)
	if err != nil {
		panic(err)
	}
	return string(signatureComment.ReplaceAll(text, nil)) + b.Tables.Text()
}

// signatureComment is avo's, which knows only the size of the arguments.
var signatureComment = regexp.MustCompile(`(?m)^// func .*\n`)
