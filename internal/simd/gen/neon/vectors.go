package neon

import (
	"fmt"
	"slices"

	"pypto-go/internal/simd/gen/vec"
)

// opcode is a vector instruction with its registers at 0. Go's assembler lacks most of them, so
// they are printed as words, with Arm's name beside them.
type opcode struct {
	name string
	code int
}

var (
	integers = map[vec.Op]opcode{
		vec.Add: {"add", 0x4E208400}, vec.Sub: {"sub", 0x6E208400}, vec.ShiftLeft: {"ushl", 0x6E204400},
		vec.Max: {"smax", 0x4E206400}, vec.Min: {"smin", 0x4E206C00},
	}
	bitwise = map[vec.Op]opcode{vec.And: {"and", 0x4E201C00}, vec.Or: {"orr", 0x4EA01C00}, vec.Xor: {"eor", 0x6E201C00}}
	floats  = map[vec.Op]opcode{
		vec.FloatAdd: {"fadd", 0x4E20D400}, vec.FloatSub: {"fsub", 0x4EA0D400}, vec.FloatMul: {"fmul", 0x6E20DC00},
		vec.FloatDiv: {"fdiv", 0x6E20FC00}, vec.FloatMax: {"fmax", 0x4E20F400}, vec.FloatMin: {"fmin", 0x4EA0F400},
	}
	comparisons = map[vec.Relation]opcode{vec.Greater: {"cmgt", 0x4E203400}, vec.Equal: {"cmeq", 0x6E208C00}}
	shifts      = map[vec.Op]opcode{
		vec.ShiftLeft: {"shl", 0x4F005400}, vec.ShiftRight: {"ushr", 0x6F000400}, vec.ShiftRightSigned: {"sshr", 0x4F000400},
	}
	widenings = map[bool]opcode{true: {"sxtl", 0x0F00A400}, false: {"uxtl", 0x2F00A400}}

	floatGreater = opcode{"fcmgt", 0x6EA0E400}
	toFloat      = opcode{"scvtf", 0x4E21D800}
	negate       = opcode{"neg", 0x6E20B800}
	absolute     = opcode{"abs", 0x4E20B800}
	addAcross    = opcode{"addv", 0x4E31B800}
	insertWhere  = opcode{"bit", 0x6EA01C00}
	lookUp       = opcode{"tbl", 0x4E000000}

	// Each has a partner for the second halves or the odd lanes.
	zip, unzip, transpose = opcode{"zip", 0x4E003800}, opcode{"uzp", 0x4E001800}, opcode{"trn", 0x4E002800}
)

// with returns the opcode with more bits, and a note of what they mean.
func (o opcode) with(bits int, note string) opcode { return opcode{o.name + note, o.code | bits} }

func (o opcode) integer(size int) opcode { return o.with(vec.Log2(size)<<22, fmt.Sprint(".", 8*size)) }
func (o opcode) float(size int) opcode   { return o.with(size/8<<22, fmt.Sprint(".", 8*size)) }

// printWord puts the registers into the fields Rd, Rn and Rm.
func (t *target) printWord(o opcode, registers ...vec.Vector) {
	for i, r := range registers {
		o = o.with(r.Number<<[]int{0, 5, 16}[i], fmt.Sprint(" v", r.Number))
	}
	t.print("WORD $0x%08x // %s", o.code, o.name)
}

func (t *target) word(o opcode, sources ...vec.Vector) vec.Vector {
	dst := &vec.Reg{Class: vec.Vectors}
	t.f.Emit(sources, []*vec.Reg{dst}, func() { t.printWord(o, slices.Insert(slices.Clone(sources), 0, dst)...) })
	return dst
}

func (*target) Bytes() int            { return vectorBytes }
func (*target) OrdersWideLanes() bool { return false }

var moves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

func (t *target) LoadPart(from vec.Address, bytes int) vec.Vector {
	return t.make(vec.Vectors, "%s %d(R%d), F%d", moves[bytes], from.Offset, t.base(from))
}

func (t *target) StorePart(to vec.Address, v vec.Vector, bytes int) {
	t.effect("%s F%d, %d(R%d)", moves[bytes], v, to.Offset, t.base(to))
}

func (t *target) LoadWidened(from vec.Address, elementSize, size int, signed bool) vec.Vector {
	v := t.LoadPart(from, vectorBytes*elementSize/size)
	for ; elementSize < size; elementSize *= 2 {
		v = t.word(widenings[signed].with(elementSize<<19, fmt.Sprint(".", 8*elementSize)), v)
	}
	return v
}

func (t *target) LoadPieces(elementSize int, from ...vec.Address) vec.Vector {
	return t.LoadWidened(from[0], elementSize, max(4, elementSize), false)
}

func (t *target) tableAddress(bytes []byte) vec.Scalar {
	return t.make(vec.Scalars, "MOVD $%s<>(SB), R%d", t.tables.Symbol(bytes))
}

func (t *target) Table(bytes []byte) vec.Vector { return t.f.Load(vec.At(t.tableAddress(bytes), 0)) }

func arrangement(size int) string {
	return fmt.Sprintf("%c%d", "BHSD"[vec.Log2(size)], vectorBytes/size)
}

func (t *target) Splat(size int, value vec.Scalar) vec.Vector {
	return t.make(vec.Vectors, "VDUP R%d, V%d."+arrangement(size), value)
}

func (t *target) SplatFrom(size int, from vec.Address) vec.Vector {
	return t.make(vec.Vectors, "VLD1R (R%d), [V%d."+arrangement(size)+"]", t.pointer(from))
}

func (t *target) First(size int, v vec.Vector) vec.Scalar {
	first := t.make(vec.Scalars, "FMOVD F%d, R%d", v)
	if size == 4 {
		return t.make(vec.Scalars, "SXTW R%d, R%d", first)
	}
	return first
}

func (t *target) Binary(op vec.Op, size int, a, b vec.Vector) vec.Vector {
	switch {
	case bitwise[op].name != "":
		return t.word(bitwise[op], a, b)
	case floats[op].name != "":
		return t.word(floats[op].float(size), a, b)
	case op == vec.ShiftRight:
		return t.Binary(vec.ShiftLeft, size, a, t.word(negate.integer(size), b))
	case size == 8 && op == vec.Max:
		return t.Select(size, t.Compare(size, b, vec.Greater, a), b, a)
	case size == 8 && op == vec.Min:
		return t.Select(size, t.Compare(size, a, vec.Greater, b), b, a)
	}
	return t.word(integers[op].integer(size), a, b)
}

func (t *target) Shift(op vec.Op, size int, v vec.Vector, count int) vec.Vector {
	field := 16*size - count
	if op == vec.ShiftLeft {
		field = 8*size + count
	}
	return t.word(shifts[op].with(field<<16, fmt.Sprintf(".%d #%d", 8*size, count)), v)
}

func (t *target) Order(size int, a, b vec.Vector) (high, low vec.Vector) {
	if size == 8 {
		greater := t.Compare(size, a, vec.Greater, b)
		return t.Select(size, greater, a, b), t.Select(size, greater, b, a)
	}
	return t.Binary(vec.Max, size, a, b), t.Binary(vec.Min, size, a, b)
}

func (t *target) AndOr(a, b, c vec.Vector) vec.Vector {
	return t.word(bitwise[vec.Or], t.word(bitwise[vec.And], a, b), c)
}

// SignedMagnitude uses that the absolute value of a negative lane is its sign bit less its magnitude.
func (t *target) SignedMagnitude(size int, v, signBits vec.Vector) vec.Vector {
	return t.word(bitwise[vec.Xor], t.word(absolute.integer(size), v), t.word(bitwise[vec.And], v, signBits))
}

func (t *target) ToFloat(v vec.Vector) vec.Vector { return t.word(toFloat.float(4), v) }

func (t *target) Compare(size int, a vec.Vector, r vec.Relation, b vec.Vector) vec.Mask {
	if r == vec.FloatGreater {
		return t.word(floatGreater.float(size), a, b)
	}
	return t.word(comparisons[r].integer(size), a, b)
}

func (t *target) Select(_ int, m vec.Mask, yes, no vec.Vector) vec.Vector {
	dst := t.f.Copy(no)
	t.f.Emit([]*vec.Reg{dst, yes, m}, []*vec.Reg{dst}, func() { t.printWord(insertWhere, dst, yes, m) })
	return dst
}

func (t *target) Count(size int, counts vec.Vector, m vec.Mask) vec.Vector {
	return t.Binary(vec.Sub, size, counts, m)
}

// Bits has each lane add a bit of its own to a sum, as NEON cannot gather sign bits.
func (t *target) Bits(size int, m vec.Mask) vec.Scalar {
	own := t.word(bitwise[vec.And], m, t.f.Lanes(size).Each(func(lane int) int { return 1 << lane }))
	return t.First(8, t.word(addAcross.integer(4), own))
}

func (t *target) Compressor(size int, bits vec.Scalar) func(vec.Vector) vec.Vector {
	orders := t.tableAddress(vec.CompressOrders(vectorBytes/size, size))
	order := t.f.Load(vec.At(t.f.Element(orders, bits, vectorBytes), 0))
	return func(v vec.Vector) vec.Vector { return t.word(lookUp, v, order) }
}

func (t *target) Shuffles(size int) []vec.Shuffle {
	shuffle := func(o opcode, size int, from ...int) vec.Shuffle {
		return vec.Shuffle{From: from, Apply: func(a, b vec.Vector) (vec.Vector, vec.Vector) {
			return t.word(o.with(0, "1").integer(size), a, b), t.word(o.with(1<<14, "2").integer(size), a, b)
		}}
	}
	if size == 8 {
		return []vec.Shuffle{shuffle(transpose, 8, 1, 0)}
	}
	return []vec.Shuffle{
		shuffle(unzip, 4, 1, 2, 0), shuffle(zip, 4, 2, 0, 1), shuffle(transpose, 4, 1, 0), shuffle(transpose, 8, 2, 1, 0),
	}
}

func (t *target) Permute(v vec.Vector, order []int) vec.Vector {
	return t.word(lookUp, v, t.f.Lanes(1).Each(func(i int) int { return 4*order[i/4] + i%4 }))
}

func (t *target) BitsAtLeast(size int, a, b vec.Vector) vec.Scalar {
	return t.f.Lanes(size).WhereNotGreater(b, a)
}
