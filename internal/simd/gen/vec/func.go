package vec

import (
	"fmt"
	"slices"
	"strings"
)

// Func is a kernel under construction. Every parameter and result takes 8 bytes.
type Func struct {
	Target
	Symbol              string
	Parameters, Results []string
	Needs               map[string]bool // the flags of x/sys/cpu that its instructions need

	code   []step
	loops  [][2]int // the first and the last step of each
	depth  int
	labels int
}

// step is an instruction, or a few between which no register may move.
type step struct {
	reads, writes []*Reg
	print         func()
	depth         int
	isMove        bool
	endsBlock     bool
}

// Generate adds a kernel to the target's file. parameters and results are lists as in Go.
// It returns the kernel's Needs.
func Generate(t Target, symbol, parameters, results string, body func(*Func)) map[string]bool {
	f := &Func{Target: t, Symbol: symbol, Parameters: Names(parameters), Results: Names(results), Needs: map[string]bool{}}
	t.Begin(f)
	body(f)
	t.End(f.print())
	return f.Needs
}

// Names returns the names in a list of parameters.
func Names(list string) (names []string) {
	for parameter := range strings.SplitSeq(list, ",") {
		if words := strings.Fields(parameter); len(words) > 0 {
			names = append(names, words[0])
		}
	}
	return names
}

// Offset returns where a parameter or result lies in the caller's frame.
func (f *Func) Offset(name string) int {
	place := slices.Index(slices.Concat(f.Parameters, f.Results), name)
	if place < 0 {
		panic(f.Symbol + " has no parameter " + name)
	}
	return 8 * place
}

// Emit appends a step. A register that it writes may be one that it reads for the last time.
func (f *Func) Emit(reads, writes []*Reg, print func()) {
	f.code = append(f.code, step{reads: reads, writes: writes, print: print, depth: f.depth})
}

// Set assigns to a register that exists, as a loop must do to carry a value round.
func (f *Func) Set(dst, src *Reg) {
	f.Emit([]*Reg{src}, []*Reg{dst}, func() {
		if dst.Number != src.Number {
			f.PrintMove(dst, src)
		}
	})
	f.code[len(f.code)-1].isMove = true
}

// Copy returns a new register with the same value. It is free if src has no later use.
func (f *Func) Copy(src *Reg) *Reg {
	dst := &Reg{Class: src.Class}
	f.Set(dst, src)
	return dst
}

func (f *Func) newLabel() string {
	f.labels++
	return fmt.Sprint("l", f.labels)
}

func (f *Func) place(label string) {
	f.Emit(nil, nil, func() { f.PrintLabel(label) })
	f.code[len(f.code)-1].endsBlock = true
}

// Jump goes to the label if a and b are in the relation. A nil b is 0.
func (f *Func) Jump(a Scalar, r Relation, b Scalar, label string) {
	f.Branch(a, r, b, label)
	f.code[len(f.code)-1].endsBlock = true
}

// If runs body if a and b are in the relation. A nil b is 0.
func (f *Func) If(a Scalar, r Relation, b Scalar, body func()) {
	after := f.newLabel()
	f.Jump(a, r.Not(), b, after)
	body()
	f.place(after)
}

// LeaveIf ends a loop early if a and b are in the relation.
type LeaveIf func(a Scalar, r Relation, b Scalar)

// DoWhile runs body, and again for as long as a and b are then in the relation.
func (f *Func) DoWhile(a Scalar, r Relation, b Scalar, body func(LeaveIf)) {
	top, after, first := f.newLabel(), "", len(f.code)
	f.place(top)
	f.depth++
	body(func(a Scalar, r Relation, b Scalar) {
		if after == "" {
			after = f.newLabel()
		}
		f.Jump(a, r, b, after)
	})
	f.Jump(a, r, b, top)
	f.depth--
	f.loops = append(f.loops, [2]int{first, len(f.code) - 1})
	if after != "" {
		f.place(after)
	}
}

// Repeat runs body count times, at least once.
func (f *Func) Repeat(count Scalar, body func()) { f.CountDown(count, 1, body) }

// CountDown runs body once for each stride of count or part of one, at least once.
func (f *Func) CountDown(count Scalar, stride int, body func()) {
	left := f.Copy(count)
	f.DoWhile(left, Greater, nil, func(LeaveIf) {
		body()
		f.Advance(left, -stride)
	})
}

// Cover runs body at 0, stride, 2*stride and so on, and last at count-stride. That step overlaps
// the one before, so there is no tail. count is at least stride.
func (f *Func) Cover(count Scalar, stride int, body func(at Scalar)) {
	next, last := f.Number(0), f.ArithWith(Sub, count, stride)
	f.DoWhile(next, Less, count, func(LeaveIf) {
		body(f.Choose(next, Less, last, next, last))
		f.Advance(next, stride)
	})
}

// AddTo adds to a scalar in place.
func (f *Func) AddTo(a, b Scalar) { f.Set(a, f.Arith(Add, a, b)) }

// Load reads a vector.
func (f *Func) Load(from Address) Vector { return f.LoadPart(from, f.Bytes()) }

// Store writes a vector.
func (f *Func) Store(to Address, v Vector) { f.StorePart(to, v, f.Bytes()) }
