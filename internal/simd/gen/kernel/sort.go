package kernel

import (
	"slices"

	"pypto-go/internal/simd/gen/vec"
)

// Words that fit the registers are sorted there. More are taken as rows of one vector, and sorted
// down the columns: a word's rank is then its lane above its row, and only the few comparisons
// between lanes need a shuffle.

// ShortestSort is the fewest words that a kernel sorts.
const ShortestSort = 32

// MostRows is the most vectors that a kernel holds. With only 16 registers some spill, which still
// costs less than another pass over memory.
const MostRows = 16

// Heights are the rows of a stack. Any power of two of stacks is sorted, so little is padding.
// Those with a large prime factor would take more comparisons than the next.
var Heights = []int{9, 10, 12, 14, MostRows}

// The halves of their own bytes that sorting and cleaning have time to prefetch.
const SortedHalves, CleanedHalves = 4, 1

const blockParameters = "dst, src unsafe.Pointer, blocks int, ahead uintptr"

// rearrangeBlocks passes one block of vectors after another through a network. Between its
// comparisons it prefetches so many halves of the bytes that it has.
func rearrangeBlocks(n network, vectors, halves int, rearrange func(n network, next func() vec.Vector) []vec.Vector) {
	f, bytes := n.F, vectors*n.F.Bytes()
	dst, src, ahead, wanted := f.Argument("dst"), f.Argument("src"), f.Argument("ahead"), bytes*halves/2
	comparisons, asked := 0, 0
	askUpTo := func(end int) {
		for ; asked < end; asked += cacheLine {
			f.PrefetchFar(vec.At(ahead, asked))
		}
	}
	n.beforeOrder = func() {
		comparisons++
		askUpTo(min(wanted, comparisons*wanted/(vectors*max(2, halves))))
	}
	f.Repeat(f.Argument("blocks"), func() {
		next := vec.At(src, -f.Bytes())
		storeAll(f, dst, rearrange(n, func() vec.Vector {
			next.Offset += f.Bytes()
			return f.Load(next)
		}), f.Bytes())
		askUpTo(wanted)
		f.Advance(dst, bytes)
		f.Advance(src, bytes)
		f.Advance(ahead, wanted)
	})
}

var _ = declare(Family{
	Name: "sortBlocks", By: "size, length", Parameters: blockParameters,
	Variants: func(t vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for vectors := ShortestSort * size / t.Bytes(); vectors <= MostRows; vectors *= 2 {
				add(func(f *vec.Func) {
					rearrangeBlocks(wordNetwork(f, size), vectors, SortedHalves, func(n network, next func() vec.Vector) []vec.Vector {
						return n.sortRow(vectors, next)
					})
				}, size, vectors*t.Bytes()/size)
			}
		}
	},
})

// forStacks returns the variants of a family that rearranges stacks, by "size, height".
func forStacks(halves int, rearrange func(n network, height int, next func() vec.Vector) []vec.Vector) func(vec.Target, AddVariant) {
	return forKeysAnd(Heights, func(l vec.Lanes, height int) {
		rearrangeBlocks(wordNetwork(l.F, l.Size), height, halves, func(n network, next func() vec.Vector) []vec.Vector {
			return rearrange(n, height, next)
		})
	})
}

// sortStacks negates the odd lanes, as sortRow does.
var _ = declare(Family{
	Name: "sortStacks", By: "size, height", Parameters: blockParameters,
	Variants: forStacks(SortedHalves, network.sortAlternately),
})

// cleanStacks sorts columns that are bitonic.
var _ = declare(Family{
	Name: "cleanStacks", By: "size, height", Parameters: blockParameters,
	Variants: forStacks(CleanedHalves, func(n network, height int, next func() vec.Vector) []vec.Vector {
		cells := make([]vec.Vector, height)
		for i := range cells {
			cells[i] = next()
		}
		return n.cleanColumns(cells)
	}),
})

// The kinds of cross: what the sequences are that it cuts into bitonic parts, the best part first.
const (
	Bitonic   = iota // columns
	TwoSorted        // columns, whose halves are sorted
	// From TwoLanes on, 2, 4, 8 or 16 whole columns. Their halves are sorted, and the second is negated.
	TwoLanes
)

// MostLaneParts leaves registers for the shuffles between lanes.
const MostLaneParts = 8

var _ = declare(Family{
	Name: "cross", By: "size, kind, parts", Parameters: "words unsafe.Pointer, partBytes, sequences int",
	Variants: func(t vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for kind := range TwoLanes + vec.Log2(t.Bytes()/size) {
				for parts := 2; parts <= MostLaneParts || parts <= MostRows && kind < TwoLanes; parts *= 2 {
					add(func(f *vec.Func) { cross(wordNetwork(f, size), kind, parts) }, size, kind, parts)
				}
			}
		}
	},
})

// cross takes a row of each part at a time. Of two sorted halves it goes up the second.
func cross(n network, kind, parts int) {
	f := n.F
	words, partBytes := f.Argument("words"), f.Argument("partBytes")
	// A pointer serves four parts of one half, or there would be too few registers.
	perPointer := min(4, parts/2)
	offsets := multiples(f, partBytes, perPointer)
	f.Repeat(f.Argument("sequences"), func() {
		var pointers []vec.Scalar
		var steps []int
		for part := 0; part < parts; part += perPointer {
			pointer, step := f.Copy(words), f.Bytes()
			if kind == TwoSorted && part >= parts/2 {
				pointer, step = f.ArithWith(vec.Sub, f.Arith(vec.Add, words, partBytes), step), -step
			}
			pointers, steps = append(pointers, pointer), append(steps, step)
			f.Set(words, f.Element(words, partBytes, perPointer))
		}
		address := func(part int) vec.Address {
			return vec.Address{Base: pointers[part/perPointer], Index: offsets[part%perPointer]}
		}
		f.CountDown(partBytes, f.Bytes(), func() {
			cells := make([]vec.Vector, parts)
			for part := range cells {
				cells[part] = f.Load(address(part))
			}
			for part, v := range n.mergeCells(kind, cells) {
				f.Store(address(part), v)
			}
			for i, pointer := range pointers {
				f.Advance(pointer, steps[i])
			}
		})
	})
}

func (n network) mergeCells(kind int, cells []vec.Vector) []vec.Vector {
	switch kind {
	case Bitonic:
		return n.cleanColumns(cells)
	case TwoSorted:
		n.mergeOddEven(cells, 0, 1)
		return cells
	}
	rowBits := vec.Log2(len(cells))
	laneBits, bits := vec.Sequence(rowBits, rowBits+vec.Log2(n.Count())), descending(rowBits+1+kind-TwoLanes)
	b := &vec.Block{Lanes: n.Lanes, Vectors: cells, IndexBits: vec.Sequence(0, rowBits), LaneBits: slices.Clone(laneBits)}
	n.negateWhereBitsDiffer(b, bits[0])
	b.Tour(bits, func(turn int) { b.Pairs(bits[turn], n.order) }, laneBits)
	return b.ByNumber()
}

// unstack writes one column after another. There are at least as many rows as lanes.
var _ = declare(Family{
	Name: "unstack", By: "size", Parameters: "dst, src unsafe.Pointer, rows int",
	Variants: forKeys(func(l vec.Lanes) {
		f, bits := l.F, vec.Log2(l.Count())
		dst, src, rows := f.Argument("dst"), f.Argument("src"), f.Argument("rows")
		pitch := f.ArithWith(vec.Mul, rows, l.Size)
		f.Cover(rows, l.Count(), func(row vec.Scalar) {
			vectors := loadAll(f, f.Element(src, row, f.Bytes()), l.Count(), f.Bytes())
			b := vec.Block{Lanes: l, Vectors: vectors, IndexBits: vec.Sequence(0, bits), LaneBits: vec.Sequence(bits, 2*bits)}
			b.Tour(nil, nil, vec.Sequence(0, bits))
			cursor{f, f.Element(dst, row, l.Size), pitch}.write(b.ByNumber()...)
		})
	}),
})
