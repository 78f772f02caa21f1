package vec

import "slices"

// Extension is instructions that only some of a target's CPUs have.
type Extension int

// The extensions.
const (
	ByteDots   Extension = iota // sums of four products of bytes
	LaneCounts                  // counts of the bits in 4-byte lanes
)

// DotAdder adds, in place, to each 4-byte lane of sums the products of its bytes in two vectors of codes with
// those in two vectors of digits.
type DotAdder func(sums Vector, codes, digits [2]Vector)

// ProductOps are the operations that matrix products are made of.
type ProductOps interface {
	Offers(Extension) bool

	// MulAdd returns a*b + c, rounded once.
	MulAdd(size int, a, b, c Vector) Vector
	// LoadSingles reads half a vector of float32 as float64, and StoreSingles does the reverse.
	LoadSingles(from Address) Vector
	StoreSingles(to Address, v Vector)
	// StoreBits writes a bit for each 4-byte lane of the masks, which fill whole bytes.
	StoreBits(to Address, masks []Mask)

	// Dots returns an adder, which uses ByteDots if extended, and what a vector of unsigned codes
	// must go through first. On Arm that takes 128 from each. On x86 without ByteDots, the products
	// of each half of a lane are summed in 16 bits, and must fit.
	Dots(extended bool) (add DotAdder, prepare func(Vector) Vector)
	// ByteCounter returns a function that counts the bits of each byte.
	ByteCounter() func(Vector) Vector
	// SumBytes adds up the four unsigned bytes of each lane.
	SumBytes(Vector) Vector
	// CountLanes needs LaneCounts.
	CountLanes(Vector) Vector
}

// StoreSums writes the sum of each vector's floats, of at least half as many vectors as one has
// lanes. It adds the upper half of a vector to the lower, and so on, on every target alike.
func (l Lanes) StoreSums(to Address, vectors []Vector) {
	const firstOfVector = 8 // the bits that number the vectors, clear of those that number lanes
	laneBits, count := Log2(l.Count()), len(vectors)
	layout := layoutOf(Sequence(0, laneBits))
	for level := range laneBits {
		shuffles, in := l.F.Shuffles(l.Size), firstOfVector+level
		shuffle := shuffles[slices.IndexFunc(shuffles, func(s Shuffle) bool {
			_, out := layout.after(s, in)
			return out == laneBits-1-level
		})]
		layout, _ = layout.after(shuffle, in)
		var merged []Vector
		for pair := range slices.Chunk(vectors, 2) {
			a, b := shuffle.Apply(pair[0], pair[len(pair)-1])
			merged = append(merged, l.Do(FloatAdd, a, b))
		}
		vectors = merged
	}
	order, words := make([]int, l.F.Bytes()/4), l.Size/4
	for word := range order {
		order[spread(word/words, layout[:laneBits])>>firstOfVector*words+word%words] = word
	}
	for _, v := range vectors {
		if !slices.IsSorted(order) {
			v = l.F.Permute(v, order)
		}
		l.F.StorePart(to, v, min(l.F.Bytes(), count*l.Size))
		to.Offset += l.F.Bytes()
	}
}
