// Package vec is the language that kernels are written in: values in virtual registers, loops,
// and the operations that every Target provides. It exists only at generation time.
package vec

// Class is a kind of register.
type Class int

// The classes. A target without mask registers keeps masks in vectors.
const (
	Scalars Class = iota
	Vectors
	Masks
)

// Reg is a virtual register.
type Reg struct {
	Class  Class
	Number int // of the real register, while an instruction that names it is printed
}

// The roles of registers. A Scalar has 64 bits, and a Mask one truth for each lane.
type (
	Scalar = *Reg
	Vector = *Reg
	Mask   = *Reg
)

// Address is Base + Index + Offset, in bytes. Index may be nil.
type Address struct {
	Base, Index Scalar
	Offset      int
}

// At returns the address that lies offset bytes after base.
func At(base Scalar, offset int) Address { return Address{Base: base, Offset: offset} }

// Op is an operation on two values. Integers are signed, and wrap.
type Op int

// The operations. Scalars have those up to ShiftRight, and vectors all but Mul.
// FloatMax and FloatMin are undefined for NaN and for zeros of different signs.
const (
	Add Op = iota
	Sub
	Mul
	And
	Or
	Xor
	ShiftLeft
	ShiftRight       // brings in zeros
	ShiftRightSigned // only by a constant
	Max
	Min
	FloatAdd
	FloatSub
	FloatMul
	FloatDiv
	FloatMax
	FloatMin
)

// Relation compares two values.
type Relation int

// The relations. Scalars have all but FloatGreater, and vectors the first three.
const (
	FloatGreater Relation = iota
	Greater
	Equal
	Unequal
	Less
	AtLeast
	AtMost
)

// Not returns the opposite relation of scalars.
func (r Relation) Not() Relation {
	return map[Relation]Relation{Greater: AtMost, Equal: Unequal, Unequal: Equal, Less: AtLeast, AtLeast: Less, AtMost: Greater}[r]
}

// PieceBytes is the part of a vector within which shuffles are cheapest.
const PieceBytes = 16

// Shuffle deals the lanes of two vectors out to two others.
//
// Number the lanes of a pair with bits: bit 0 says which vector, and bits 1 and up which lane.
// Bit i of a lane's new number is then bit From[i] of its old one. Later bits stay.
type Shuffle struct {
	From  []int
	Apply func(a, b Vector) (Vector, Vector)
}

// Target is an instruction set. A parameter named size is the bytes of a lane.
type Target interface {
	Printer
	ScalarOps
	VectorOps
	ProductOps
}

// Printer is what a Func needs in order to print itself. Its methods print at once.
type Printer interface {
	Name() string         // the suffix of its kernels, and its constant in package simd
	Architecture() string // GOARCH
	Registers(Class) int

	Begin(f *Func)
	PrintLabel(name string)
	PrintMove(dst, src *Reg)
	PrintSpill(r *Reg, slot int)
	PrintReload(r *Reg, slot int)
	End(slots int)

	// Text returns the assembly file.
	Text() string
}

// ScalarOps are the operations on scalars.
type ScalarOps interface {
	Argument(name string) Scalar
	Return(name string, value Scalar)
	Number(value int) Scalar
	LoadScalar(from Address) Scalar
	LoadInt32(from Address) Scalar
	StoreScalar(to Address, value Scalar)
	Arith(op Op, a, b Scalar) Scalar // no shifts
	ArithWith(op Op, a Scalar, constant int) Scalar
	// Element returns the address of base's element number i, for a size that is a power of two.
	Element(base, i Scalar, size int) Scalar
	// Advance adds a constant in place.
	Advance(a Scalar, constant int)
	// Choose returns yes if a and b are in the relation, and else no, without a branch.
	Choose(a Scalar, r Relation, b, yes, no Scalar) Scalar
	// Branch adds the jump that Func.Jump describes.
	Branch(a Scalar, r Relation, b Scalar, label string)
	// Prefetch asks for a line in the nearest cache, and PrefetchFar in the one after it.
	Prefetch(Address)
	PrefetchFar(Address)
}

// VectorOps are the operations on vectors.
type VectorOps interface {
	Bytes() int
	// OrdersWideLanes reports whether Max and Min are single instructions on 8-byte lanes.
	OrdersWideLanes() bool

	// LoadPart and StorePart move a whole vector, or its first half.
	LoadPart(from Address, bytes int) Vector
	StorePart(to Address, v Vector, bytes int)
	// LoadWidened reads a vector's worth of elements that are narrower than its lanes.
	LoadWidened(from Address, elementSize, size int, signed bool) Vector
	// LoadPieces fills each piece from its own address. Elements of less than 4 bytes are widened
	// to 4 with zeros.
	LoadPieces(elementSize int, from ...Address) Vector
	Table(bytes []byte) Vector
	Splat(size int, value Scalar) Vector
	SplatFrom(size int, from Address) Vector
	// First returns the first lane, of 4 or 8 bytes, with its sign.
	First(size int, v Vector) Scalar

	Binary(op Op, size int, a, b Vector) Vector
	Shift(op Op, size int, v Vector, count int) Vector
	// Order returns the Max and the Min.
	Order(size int, a, b Vector) (high, low Vector)
	// AndOr returns a&b | c.
	AndOr(a, b, c Vector) Vector
	// SignedMagnitude reads lanes as a sign and a magnitude. signBits has each lane's top bit.
	SignedMagnitude(size int, v, signBits Vector) Vector
	// ToFloat converts 4-byte integers.
	ToFloat(v Vector) Vector

	Compare(size int, a Vector, r Relation, b Vector) Mask
	Select(size int, m Mask, yes, no Vector) Vector
	// Count adds 1 where the mask holds.
	Count(size int, counts Vector, m Mask) Vector
	// Bits returns a bit for each lane, and CountBits how many of such bits are set.
	Bits(size int, m Mask) Scalar
	CountBits(bits Scalar) Scalar
	// BitsAtLeast returns the Bits of the lanes in which a is at least b.
	BitsAtLeast(size int, a, b Vector) Scalar
	// Compressor returns a function that moves the lanes whose bits are set to the front.
	Compressor(size int, bits Scalar) func(Vector) Vector

	// Shuffles lists those for lanes of 4 or 8 bytes, the cheapest first.
	Shuffles(size int) []Shuffle
	// Permute returns the vector whose i-th 4 bytes are the order[i]-th of v.
	Permute(v Vector, order []int) Vector
}
