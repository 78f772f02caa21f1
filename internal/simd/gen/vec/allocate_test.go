package vec

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// machine is a target with a few scalar registers, which runs what is printed for it.
type machine struct {
	Target
	f         *Func
	registers int

	program       []func()
	labels        map[string]int
	moves, spills int // printed
	reloads       int // run

	values, slots []int
	next          int
	result        int
}

func (m *machine) Registers(Class) int    { return m.registers }
func (m *machine) Begin(f *Func)          { m.f, m.labels = f, map[string]int{} }
func (m *machine) End(slots int)          { m.slots = make([]int, slots) }
func (m *machine) PrintLabel(name string) { m.labels[name] = len(m.program) }

func (m *machine) PrintMove(dst, src *Reg) {
	to, from := dst.Number, src.Number
	m.moves++
	m.program = append(m.program, func() { m.values[to] = m.values[from] })
}

func (m *machine) PrintSpill(r *Reg, slot int) {
	from := r.Number
	m.spills++
	m.program = append(m.program, func() { m.slots[slot] = m.values[from] })
}

func (m *machine) PrintReload(r *Reg, slot int) {
	to := r.Number
	m.program = append(m.program, func() { m.values[to], m.reloads = m.slots[slot], m.reloads+1 })
}

// emit appends an instruction on the values of two registers. Any of the three may be nil.
func (m *machine) emit(dst, a, b *Reg, compute func(a, b int) int) *Reg {
	named := func(registers ...*Reg) (list []*Reg) {
		for _, r := range registers {
			if r != nil {
				list = append(list, r)
			}
		}
		return list
	}
	number := func(r *Reg, otherwise int) int {
		if r == nil {
			return otherwise
		}
		return r.Number
	}
	m.f.Emit(named(a, b), named(dst), func() {
		zero, sink := m.registers, m.registers+1
		to, x, y := number(dst, sink), number(a, zero), number(b, zero)
		m.program = append(m.program, func() { m.values[to] = compute(m.values[x], m.values[y]) })
	})
	return dst
}

func (m *machine) Number(value int) Scalar {
	return m.emit(&Reg{}, nil, nil, func(int, int) int { return value })
}

// Arith is one operation, which tells its operands apart.
func (m *machine) Arith(_ Op, a, b Scalar) Scalar { return m.emit(&Reg{}, a, b, mix) }

func mix(a, b int) int { return a*31 + b ^ a>>7 }

func (m *machine) Advance(a Scalar, constant int) {
	m.emit(a, a, nil, func(a, _ int) int { return a + constant })
}

func (m *machine) Return(_ string, value Scalar) {
	m.emit(nil, value, nil, func(a, _ int) int { m.result = a; return 0 })
}

func (m *machine) Branch(a Scalar, r Relation, b Scalar, label string) {
	m.emit(nil, a, b, func(a, b int) int {
		if a > b == (r == Greater) {
			m.next = m.labels[label]
		}
		return 0
	})
}

// execute generates a kernel for so many registers, and runs it.
func execute(registers int, body func(*Func)) *machine {
	m := &machine{registers: registers, values: make([]int, registers+2)}
	Generate(m, "test", "", "", body)
	for steps := 0; m.next < len(m.program) && steps < 1e6; steps++ {
		m.next++
		m.program[m.next-1]()
	}
	return m
}

// variable is a register, and the value that it should have.
type variable struct {
	reg   Scalar
	value int
}

// randomBlock emits statements, and returns a function that does the same to the variables' values.
func randomBlock(f *Func, random *rand.Rand, visible []*variable, depth int) func() {
	var statements []func()
	for range 2 + random.IntN(10) {
		a, b, c := visible[random.IntN(len(visible))], visible[random.IntN(len(visible))], visible[random.IntN(len(visible))]
		var run, body func()
		nested := func() { body = randomBlock(f, random, visible[:len(visible):len(visible)], depth-1) }
		switch kind := random.IntN(4 + 2*min(depth, 1)); kind {
		case 0:
			d := &variable{reg: f.Arith(Add, a.reg, b.reg)}
			visible, run = append(visible, d), func() { d.value = mix(a.value, b.value) }
		case 1:
			d := &variable{reg: f.Copy(a.reg)}
			visible, run = append(visible, d), func() { d.value = a.value }
		case 2:
			f.Set(c.reg, f.Arith(Add, a.reg, b.reg))
			run = func() { c.value = mix(a.value, b.value) }
		case 3:
			f.Set(c.reg, a.reg)
			run = func() { c.value = a.value }
		case 4:
			f.Repeat(f.Number(3), nested)
			run = func() { body(); body(); body() }
		case 5:
			f.If(a.reg, Greater, b.reg, nested)
			run = func() {
				if a.value > b.value {
					body()
				}
			}
		}
		statements = append(statements, run)
	}
	return func() {
		for _, run := range statements {
			run()
		}
	}
}

func TestRandomProgramsKeepTheirMeaningInFewRegisters(t *testing.T) {
	spilled := 0
	for seed := range uint64(400) {
		random, want := rand.New(rand.NewPCG(seed, 1)), 0
		m := execute(3+random.IntN(10), func(f *Func) {
			var variables []*variable
			for i := range 1 + random.IntN(8) {
				variables = append(variables, &variable{f.Number(i + 1), i + 1})
			}
			randomBlock(f, random, variables, 3)()
			sum := f.Number(0)
			for _, v := range variables[random.IntN(len(variables)):] {
				sum, want = f.Arith(Add, sum, v.reg), mix(want, v.value)
			}
			f.Return("", sum)
		})
		if spilled += min(m.spills, 1); m.result != want {
			t.Fatalf("the program of seed %d gives %d in %d registers, want %d", seed, m.result, m.registers, want)
		}
	}
	if spilled < 130 {
		t.Errorf("only %d programs spilled", spilled)
	}
}

// sumOf makes so many values, and only then combines them.
func sumOf(f *Func, count int) Scalar {
	var values []Scalar
	for i := range count {
		values = append(values, f.Number(i))
	}
	sum := values[0]
	for _, v := range values[1:] {
		sum = f.Arith(Add, sum, v)
	}
	return sum
}

func TestOnlyWhatDoesNotFitIsSpilled(t *testing.T) {
	for count, want := range map[int]int{6: 0, 7: 1, 10: 4} {
		if m := execute(6, func(f *Func) { sumOf(f, count) }); m.spills != want {
			t.Errorf("%d values in 6 registers take %d spills, want %d", count, m.spills, want)
		}
	}
}

func TestSlotsAreUsedAgain(t *testing.T) {
	m := execute(4, func(f *Func) {
		for range 5 {
			f.Return("", sumOf(f, 7))
		}
	})
	if m.spills != 15 || len(m.slots) != 3 {
		t.Errorf("%d spills take %d slots, want 15 and 3", m.spills, len(m.slots))
	}
}

func TestALoopsOwnValuesKeepTheirRegisters(t *testing.T) {
	m := execute(4, func(f *Func) {
		idle, other, sum, step := f.Number(0), f.Number(1), f.Number(2), f.Number(3)
		f.Repeat(f.Number(100), func() { f.AddTo(sum, step) })
		f.Return("", f.Arith(Add, f.Arith(Add, idle, sum), other))
	})
	if m.reloads != 2 {
		t.Errorf("%d reloads ran, want one of each value that the loop leaves alone", m.reloads)
	}
}

func TestAValueCarriedRoundALoopNeedsNoMove(t *testing.T) {
	m := execute(8, func(f *Func) {
		sum, step := f.Number(2), f.Number(3)
		f.Repeat(f.Number(2), func() { f.AddTo(sum, step) })
		f.Return("", sum)
	})
	if m.moves != 0 || m.result != mix(mix(2, 3), 3) {
		t.Errorf("%d moves, and the result %d", m.moves, m.result)
	}
}

func TestAMoveStaysWhileTheOldValueIsNeeded(t *testing.T) {
	m := execute(8, func(f *Func) {
		a, b := f.Number(2), f.Number(3)
		next := f.Arith(Add, a, b)
		f.Set(b, f.Arith(Add, a, a))
		f.Set(a, next)
		f.Return("", f.Arith(Add, a, b))
	})
	if m.result != mix(mix(2, 3), mix(2, 2)) {
		t.Errorf("the result is %d", m.result)
	}
}

func TestReadingAnUnwrittenRegisterIsRefused(t *testing.T) {
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "before it is written") {
			t.Errorf("the panic is %q", message)
		}
	}()
	execute(4, func(f *Func) { f.Return("", &Reg{}) })
}
