package vec

import (
	"encoding/binary"
	"math/bits"
)

// Lanes is a Func's vector operations for one size of lane.
type Lanes struct {
	F    *Func
	Size int
}

// Lanes returns the operations on lanes of size bytes.
func (f *Func) Lanes(size int) Lanes { return Lanes{f, size} }

// Log2 returns the logarithm, rounded down.
func Log2(n int) int { return bits.Len(uint(n)) - 1 }

// Count returns the lanes of a vector.
func (l Lanes) Count() int { return l.F.Bytes() / l.Size }

// Do applies an operation.
func (l Lanes) Do(op Op, a, b Vector) Vector { return l.F.Binary(op, l.Size, a, b) }

// Update applies an operation in place.
func (l Lanes) Update(op Op, a, b Vector) { l.F.Set(a, l.Do(op, a, b)) }

// Known is Max or Min, where a mask already tells that the result is yes rather than no.
func (l Lanes) Known(op Op, m Mask, yes, no Vector) Vector {
	if l.Size == 8 && !l.F.OrdersWideLanes() {
		return l.F.Select(l.Size, m, yes, no)
	}
	return l.Do(op, no, yes)
}

// Shift shifts by a constant, which may be 0.
func (l Lanes) Shift(op Op, v Vector, count int) Vector {
	if count == 0 {
		return v
	}
	return l.F.Shift(op, l.Size, v, count)
}

// Clamp keeps v from low to high.
func (l Lanes) Clamp(v, low, high Vector) Vector { return l.Do(Min, l.Do(Max, v, low), high) }

// Compare returns where a and b are in the relation.
func (l Lanes) Compare(a Vector, r Relation, b Vector) Mask { return l.F.Compare(l.Size, a, r, b) }

// Where returns a bit for each lane in which a and b are in the relation.
func (l Lanes) Where(a Vector, r Relation, b Vector) Scalar {
	return l.F.Bits(l.Size, l.Compare(a, r, b))
}

// Tally adds 1 to counts, in place, where a and b are in the relation.
func (l Lanes) Tally(counts, a Vector, r Relation, b Vector) {
	l.F.Set(counts, l.F.Count(l.Size, counts, l.Compare(a, r, b)))
}

// Argument returns a parameter's low bytes in every lane.
func (l Lanes) Argument(name string) Vector { return l.F.Splat(l.Size, l.F.Argument(name)) }

// Each returns the constant whose lane i is value(i).
func (l Lanes) Each(value func(lane int) int) Vector {
	var bytes []byte
	for lane := range l.Count() {
		bytes = append(bytes, binary.LittleEndian.AppendUint64(nil, uint64(value(lane)))[:l.Size]...)
	}
	return l.F.Table(bytes)
}

// Constant returns a value in every lane.
func (l Lanes) Constant(value int) Vector { return l.Each(func(int) int { return value }) }

// Numbers returns 0, 1, 2 and so on.
func (l Lanes) Numbers() Vector { return l.Each(func(lane int) int { return lane }) }

// Lowest returns the least integer, which is also the sign bit.
func (l Lanes) Lowest() Vector { return l.Constant(-1 << (8*l.Size - 1)) }

// WhereNotGreater is BitsAtLeast of b and a, for a target that can only compare the other way.
func (l Lanes) WhereNotGreater(a, b Vector) Scalar {
	return l.F.ArithWith(Xor, l.Where(a, Greater, b), 1<<l.Count()-1)
}
