package vec

import (
	"slices"
)

// Block is values in a power of two of vectors. Each value has a number, and each bit of that
// number is either a bit of its vector's index or a bit of its lane's. Operations between values
// whose numbers differ in one bit are cheap when that is a bit of the index; shuffles trade such a
// bit for one of the lane.
type Block struct {
	Lanes
	Vectors   []Vector
	IndexBits []int // the bit of the number that each bit of the index stands for
	LaneBits  []int
}

// laneLayout is a Block's LaneBits, as a key for a map.
type laneLayout [4]int

// after returns the lanes' bits after a shuffle of pairs that differ in the bit in, and the bit
// in which the pairs then differ.
func (l laneLayout) after(s Shuffle, in int) (moved laneLayout, out int) {
	old := append([]int{in}, l[:]...)
	moved = l
	for i, from := range s.From[1:] {
		moved[i] = old[from]
	}
	return moved, old[s.From[0]]
}

func layoutOf(bits []int) laneLayout {
	layout := laneLayout{-1, -1, -1, -1}
	copy(layout[:], bits)
	return layout
}

// trade is a shuffle that takes a bit into the lanes, or with a nil Apply the next visit.
type trade struct {
	Shuffle
	in int
}

// Tour calls visit for each of the bits in turn, while that is a bit of the index, and ends with
// the given LaneBits. It takes the fewest shuffles that can.
func (b *Block) Tour(bits []int, visit func(turn int), laneBits []int) {
	turn := 0
	for _, t := range b.plan(bits, layoutOf(laneBits)) {
		if t.Apply == nil {
			visit(turn)
			turn++
			continue
		}
		b.Pairs(t.in, t.Apply)
		moved, out := layoutOf(b.LaneBits).after(t.Shuffle, t.in)
		b.IndexBits[slices.Index(b.IndexBits, t.in)], b.LaneBits = out, moved[:len(b.LaneBits)]
	}
}

// plan is a breadth-first search over layouts and turns.
func (b *Block) plan(bits []int, goal laneLayout) []trade {
	type state struct {
		lanes laneLayout
		turn  int
	}
	all := slices.Sorted(slices.Values(slices.Concat(b.IndexBits, b.LaneBits)))
	paths, queue := map[state][]trade{}, []state(nil)
	reach := func(s state, path []trade) {
		for ; s.turn < len(bits) && !slices.Contains(s.lanes[:], bits[s.turn]); s.turn++ {
			path = append(path, trade{})
		}
		if _, seen := paths[s]; !seen {
			paths[s], queue = path, append(queue, s)
		}
	}
	for reach(state{layoutOf(b.LaneBits), 0}, nil); queue[0] != (state{goal, len(bits)}); queue = queue[1:] {
		for _, shuffle := range b.F.Shuffles(b.Size) {
			for _, in := range all {
				if s := queue[0]; !slices.Contains(s.lanes[:], in) {
					moved, _ := s.lanes.after(shuffle, in)
					reach(state{moved, s.turn}, append(slices.Clip(paths[s]), trade{shuffle, in}))
				}
			}
		}
	}
	return paths[queue[0]]
}

// Pairs replaces each two vectors that differ in a bit of the index, the one without it first.
func (b *Block) Pairs(bit int, replace func(a, b Vector) (Vector, Vector)) {
	gap := 1 << slices.Index(b.IndexBits, bit)
	for i := range b.Vectors {
		if i&gap == 0 {
			b.Vectors[i], b.Vectors[i+gap] = replace(b.Vectors[i], b.Vectors[i+gap])
		}
	}
}

// Number returns the number of the value in a lane of a vector.
func (b *Block) Number(index, lane int) int {
	return spread(index, b.IndexBits) | spread(lane, b.LaneBits)
}

// ByNumber returns the vectors in the order of their values' numbers.
func (b *Block) ByNumber() []Vector {
	indices := Sequence(0, len(b.Vectors))
	slices.SortFunc(indices, func(i, j int) int { return b.Number(i, 0) - b.Number(j, 0) })
	vectors := make([]Vector, len(indices))
	for place, i := range indices {
		vectors[place] = b.Vectors[i]
	}
	return vectors
}

// spread moves bit i of n to bits[i].
func spread(n int, bits []int) (spread int) {
	for i, bit := range bits {
		spread |= n >> i & 1 << bit
	}
	return spread
}

// Sequence returns the integers from first up to end.
func Sequence(first, end int) (sequence []int) {
	for i := first; i < end; i++ {
		sequence = append(sequence, i)
	}
	return sequence
}

// Fold returns a vector whose lanes each combine a group of neighbouring lanes, in order, of as
// many vectors as a group has lanes. It asks next for the vectors one by one, and holds few at once.
func (l Lanes) Fold(group int, next func() Vector, combine func(a, b Vector) Vector) Vector {
	v, laneBits := l.fold(Log2(group), Log2(group), next, combine)
	order, words := make([]int, l.F.Bytes()/4), l.Size/4
	for word := range order {
		order[spread(word/words, laneBits)>>Log2(group)*words+word%words] = word
	}
	if slices.IsSorted(order) {
		return v
	}
	return l.F.Permute(v, order)
}

// fold combines away levels of the numbers' lowest groupBits bits.
func (l Lanes) fold(levels, groupBits int, next func() Vector, combine func(a, b Vector) Vector) (Vector, []int) {
	laneBits := Log2(l.Count())
	if levels == 0 {
		return next(), Sequence(0, laneBits)
	}
	a, bits := l.fold(levels-1, groupBits, next, combine)
	b := a
	if groupBits > 0 {
		b, _ = l.fold(levels-1, groupBits, next, combine)
	}
	for _, shuffle := range l.F.Shuffles(l.Size) {
		if moved, out := layoutOf(bits).after(shuffle, laneBits+levels-1); out < groupBits || groupBits == 0 && out < laneBits {
			return combine(shuffle.Apply(a, b)), moved[:laneBits]
		}
	}
	panic("no shuffle of " + l.F.Name() + " brings out a bit of the group")
}

// Reduce combines all lanes of 4 or 8 bytes with an operation, and returns the result.
func (l Lanes) Reduce(op Op, v Vector) Scalar {
	// With no group, fold pairs a vector with itself.
	v, _ = l.fold(Log2(l.Count()), 0, func() Vector { return v }, func(a, b Vector) Vector { return l.Do(op, a, b) })
	return l.F.First(l.Size, v)
}
