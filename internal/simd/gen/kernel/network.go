package kernel

import (
	"slices"

	"pypto-go/internal/simd/gen/vec"
)

// network builds sorting networks on vectors. Everything sorts descending.
type network struct {
	vec.Lanes
	asFloats    bool
	beforeOrder func() // or nil
}

// wordNetwork returns the network for words. Those of 8 bytes are records, which are also normal
// positive doubles: that gives every target a one-instruction maximum and minimum.
func wordNetwork(f *vec.Func, size int) network {
	return network{Lanes: f.Lanes(size), asFloats: size == 8 && !f.OrdersWideLanes()}
}

func (n network) order(a, b vec.Vector) (high, low vec.Vector) {
	if n.beforeOrder != nil {
		n.beforeOrder()
	}
	if n.asFloats {
		return n.Do(vec.FloatMax, a, b), n.Do(vec.FloatMin, a, b)
	}
	return n.F.Order(n.Size, a, b)
}

// sortColumns sorts each lane on its own, down count vectors from next, by Batcher's odd-even merge.
func (n network) sortColumns(count int, next func() vec.Vector) []vec.Vector {
	if count == 1 {
		return []vec.Vector{next()}
	}
	half := 1 << vec.Log2(count-1)
	cells := append(n.sortColumns(half, next), n.sortColumns(count-half, next)...)
	// An absent cell stands for the worst words, which no comparison would move.
	cells = append(cells, make([]vec.Vector, 2*half-count)...)
	n.mergeOddEven(cells, 0, 1)
	return cells[:count]
}

// sortAlternately is sortColumns with the odd lanes negated, so that they ascend.
func (n network) sortAlternately(count int, next func() vec.Vector) []vec.Vector {
	oddLanes := n.Each(func(lane int) int { return n.negation(lane%2 == 1) })
	return n.sortColumns(count, func() vec.Vector { return n.Do(vec.Xor, next(), oddLanes) })
}

func (n network) orderCells(cells []vec.Vector, i, j int) {
	if cells[j] != nil {
		cells[i], cells[j] = n.order(cells[i], cells[j])
	}
}

func (n network) mergeOddEven(cells []vec.Vector, first, gap int) {
	if 2*gap == len(cells) {
		n.orderCells(cells, first, first+gap)
		return
	}
	n.mergeOddEven(cells, first, 2*gap)
	n.mergeOddEven(cells, first+gap, 2*gap)
	for i := first + gap; i+gap < len(cells); i += 2 * gap {
		n.orderCells(cells, i, i+gap)
	}
}

// cleanColumns sorts each lane of cells, whose lanes are bitonic. Cut into equal parts that are sorted
// across, they leave each part bitonic and better than the next.
func (n network) cleanColumns(cells []vec.Vector) []vec.Vector {
	if len(cells) == 1 {
		return cells
	}
	parts := 2
	for len(cells)%parts != 0 {
		parts++
	}
	length := len(cells) / parts
	for i := range length {
		at := i - length
		for part, v := range n.sortColumns(parts, func() vec.Vector { at += length; return cells[at] }) {
			cells[i+part*length] = v
		}
	}
	for part := range slices.Chunk(cells, length) {
		n.cleanColumns(part)
	}
	return cells
}

// keepBest returns, lane by lane and sorted, the best len(held) of two sorted columns. other is no longer.
func (n network) keepBest(held, other []vec.Vector) []vec.Vector {
	best := slices.Clone(held)
	for i, v := range other {
		best[len(best)-1-i] = n.Do(vec.Max, held[len(best)-1-i], v)
	}
	return n.cleanColumns(best)
}

func (n network) reversed(v vec.Vector) vec.Vector {
	words := n.Size / 4
	order := vec.Sequence(0, n.F.Bytes()/4)
	for i := range order {
		order[i] ^= len(order) - words
	}
	return n.F.Permute(v, order)
}

func (n network) laneBits() []int { return vec.Sequence(0, vec.Log2(n.Count())) }

func descending(bits int) []int {
	sequence := vec.Sequence(0, bits)
	slices.Reverse(sequence)
	return sequence
}

// cleanRow sorts a bitonic sequence that lies vector after vector.
func (n network) cleanRow(vectors []vec.Vector) []vec.Vector {
	all := vec.Log2(len(vectors) * n.Count())
	b := &vec.Block{Lanes: n.Lanes, Vectors: vectors, IndexBits: vec.Sequence(len(n.laneBits()), all), LaneBits: n.laneBits()}
	bits := descending(all)
	b.Tour(bits, func(turn int) { b.Pairs(bits[turn], n.order) }, n.laneBits())
	return b.ByNumber()
}

// sortRow sorts the lanes of count vectors from next as one sequence. It sorts each lane first,
// which needs no shuffle, and then merges bitonically. A run that must ascend is negated meanwhile,
// so that every comparison points the same way.
func (n network) sortRow(count int, next func() vec.Vector) []vec.Vector {
	first, all := vec.Log2(count), vec.Log2(count*n.Count())
	b := &vec.Block{Lanes: n.Lanes, IndexBits: vec.Sequence(0, first), LaneBits: vec.Sequence(first, all)}
	b.Vectors = n.sortAlternately(count, next)

	var bits []int
	for run := first + 1; run <= all; run++ {
		bits = append(bits, descending(run)...)
	}
	b.Tour(bits, func(turn int) {
		if turn == 0 || bits[turn-1] == 0 {
			n.negateWhereBitsDiffer(b, bits[turn])
		}
		b.Pairs(bits[turn], n.order)
	}, n.laneBits())
	return b.ByNumber()
}

// negation returns the bits to flip in order to reverse a lane's order, or none.
func (n network) negation(negate bool) int {
	switch {
	case !negate:
		return 0
	case n.asFloats:
		return -1 << 63
	}
	return -1
}

// negateWhereBitsDiffer goes from runs that are negated by a bit of their number to the next bit.
func (n network) negateWhereBitsDiffer(b *vec.Block, bit int) {
	patterns := map[[Group]bool]vec.Vector{}
	for i, v := range b.Vectors {
		var differs [Group]bool
		for lane := range n.Count() {
			number := b.Number(i, lane) >> bit
			differs[lane] = (number^number>>1)&1 == 1
		}
		if differs == [Group]bool{} {
			continue
		}
		if patterns[differs] == nil {
			patterns[differs] = n.Each(func(lane int) int { return n.negation(differs[lane]) })
		}
		b.Vectors[i] = n.Do(vec.Xor, v, patterns[differs])
	}
}
