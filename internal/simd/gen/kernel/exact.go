package kernel

import "pypto-go/internal/simd/gen/vec"

// Constants of the exact scores, which package simd shares.
const (
	PartialSums = 8 // the float64 sums that a score is dealt out to
	ExactItems  = 4 // the items that exact takes at a time
)

// exact scores items, which lie at offsets from a base, for a tile of queries. The first step of
// each takes the head of the item through a mask, so that whole steps remain.
var _ = declare(Family{
	Name: "exact", By: "size, difference, queries", Optional: true,
	Parameters: "sums, tile, base, offsets, later, mask unsafe.Pointer, count, head, rest, pitch int",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for difference := range 2 {
				for _, queries := range []int{1, 2, 4, 6} {
					add(func(f *vec.Func) { scorer{f.Lanes(8), size, queries, difference == 1}.run() }, size, difference, queries)
				}
			}
		}
	},
})

type scorer struct {
	vec.Lanes
	elementSize, queries int
	difference           bool
}

func (s scorer) run() {
	f, parts := s.F, PartialSums/s.Count()
	rows, items := s.queries, ExactItems
	if pairs := f.Registers(vec.Vectors) * 3 / 4 / parts; rows*items > pairs {
		items = 2
		if rows*items > pairs {
			rows /= 2
		}
	}
	sums, offsets, later := f.Argument("sums"), f.Argument("offsets"), f.Argument("later")
	f.CountDown(f.Argument("count"), items, func() {
		for first := 0; first < s.queries; first += rows {
			totals := s.score(offsets, later, first, rows, items)
			for row := range rows {
				s.StoreSums(vec.Address{Base: sums, Index: f.ArithWith(vec.Mul, f.Argument("pitch"), first+row)}, totals[row*items:][:items])
			}
		}
		for _, pointer := range []vec.Scalar{sums, offsets, later} {
			f.Advance(pointer, 8*items)
		}
	})
}

// score returns a vector of partial sums for each of some queries and items.
func (s scorer) score(offsets, later vec.Scalar, first, rows, items int) (totals []vec.Vector) {
	f, parts := s.F, PartialSums/s.Count()
	locate := func(list vec.Scalar) (pointers []vec.Scalar) {
		for item := range items {
			pointers = append(pointers, f.Arith(vec.Add, f.LoadScalar(vec.At(list, 8*item)), f.Argument("base")))
		}
		return pointers
	}
	pointers, sums := locate(offsets), zeros(s.Lanes, rows*items*parts)
	tile := f.ArithWith(vec.Add, f.Argument("tile"), first*PartialSums*8)
	s.step(sums, tile, pointers, nil, f.Argument("mask"))
	var next []vec.Scalar
	if first == 0 {
		next = locate(later)
	}
	at := f.Argument("head")
	end := f.Arith(vec.Add, at, f.Argument("rest"))
	f.If(at, vec.Less, end, func() {
		f.DoWhile(at, vec.Less, end, func(vec.LeaveIf) {
			for _, pointer := range next {
				f.Prefetch(vec.Address{Base: pointer, Index: at})
			}
			s.step(sums, tile, pointers, at, nil)
			f.Advance(at, PartialSums*s.elementSize)
		})
	})
	for pair := range rows * items {
		own := sums[pair*parts:][:parts]
		for half := parts / 2; half > 0; half /= 2 {
			for i := range half {
				own[i] = s.Do(vec.FloatAdd, own[i], own[i+half])
			}
		}
		totals = append(totals, own[0])
	}
	return totals
}

// step adds PartialSums terms to the sums of each pair.
func (s scorer) step(sums []vec.Vector, tile vec.Scalar, pointers []vec.Scalar, at, mask vec.Scalar) {
	f, parts := s.F, PartialSums/s.Count()
	load := map[int]func(vec.Address) vec.Vector{4: f.LoadSingles, 8: f.Load}[s.elementSize]
	for part := range parts {
		items := make([]vec.Vector, len(pointers))
		for i, pointer := range pointers {
			items[i] = load(vec.Address{Base: pointer, Index: at, Offset: part * s.Count() * s.elementSize})
			if mask != nil {
				items[i] = s.Do(vec.And, items[i], f.Load(vec.At(mask, part*f.Bytes())))
			}
		}
		for row := range len(sums) / parts / len(items) {
			query := f.Load(vec.At(tile, row*PartialSums*8+part*f.Bytes()))
			for i, item := range items {
				a, b, sum := query, item, sums[(row*len(items)+i)*parts+part]
				if s.difference {
					a = s.Do(vec.FloatSub, query, item)
					b = a
				}
				f.Set(sum, f.MulAdd(8, a, b, sum))
			}
		}
	}
	f.Advance(tile, s.queries*PartialSums*8)
}

// zeros returns registers of their own that hold 0.
func zeros(l vec.Lanes, count int) []vec.Vector {
	zero, vectors := l.Constant(0), make([]vec.Vector, count)
	for i := range vectors {
		vectors[i] = l.F.Copy(zero)
	}
	return vectors
}

// skipBelow returns how many sums, in whole pairs of vectors, it has found below the hurdle.
var _ = declare(Family{
	Name: "skipBelow", Parameters: "sums, factors, addends unsafe.Pointer, count int, hurdle uint64", Results: "skipped int",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			l := f.Lanes(8)
			sums, factors, addends, hurdle := f.Argument("sums"), f.Argument("factors"), f.Argument("addends"), l.Argument("hurdle")
			at, end, all := f.Number(0), f.ArithWith(vec.ShiftLeft, f.Argument("count"), 3), f.Number(1<<l.Count()-1)
			below := func(offset int) vec.Scalar {
				load := func(list vec.Scalar) vec.Vector { return f.Load(vec.Address{Base: list, Index: at, Offset: offset}) }
				sum := load(sums)
				near := l.Do(vec.FloatAdd, l.Do(vec.FloatMul, sum, load(factors)), load(addends))
				return l.Where(hurdle, vec.FloatGreater, l.Do(vec.FloatAdd, near, l.Do(vec.FloatSub, sum, sum)))
			}
			f.DoWhile(at, vec.Less, end, func(leaveIf vec.LeaveIf) {
				leaveIf(f.Arith(vec.And, below(0), below(f.Bytes())), vec.Unequal, all)
				f.Advance(at, 2*f.Bytes())
			})
			f.Return("skipped", f.ArithWith(vec.ShiftRight, at, 3))
		})
	},
})
