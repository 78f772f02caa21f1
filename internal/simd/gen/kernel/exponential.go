package kernel

import "pypto-go/internal/simd/gen/vec"

// The places in simd's expTable, in lanes.
const (
	expLog2E = iota
	expRounder
	expLn2High
	expLn2Low
	expSeries
)

// expTerms and fractionBits are by the size of a float.
var (
	expTerms     = map[int]int{4: 7, 8: 14}
	fractionBits = map[int]int{4: 23, 8: 52}
)

// exponentials reads a shift, a scale and a least power from options.
var _ = declare(Family{
	Name: "exponentials", By: "size", Parameters: "dst, src, sums, options, table unsafe.Pointer, count int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, src, options, table, sums := f.Argument("dst"), f.Argument("src"), f.Argument("options"), f.Argument("table"), newSums(l)
		inBatches(l, []vec.Scalar{dst, src}, func(b batch) {
			powers := b.load(src).with(vec.FloatSub, b.field(options, 0)).with(vec.FloatMul, b.field(options, 1))
			weights := powers.exp(table, b.field(options, 2))
			weights.store(dst)
			sums.add(weights)
		})
		storeAll(f, f.Argument("sums"), sums, f.Bytes())
	}),
})

var _ = declare(Family{
	Name: "sigmoids", By: "size", Parameters: "dst, src, least, table unsafe.Pointer, count int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, src, least, table := f.Argument("dst"), f.Argument("src"), f.Argument("least"), f.Argument("table")
		inBatches(l, []vec.Scalar{dst, src}, func(b batch) {
			small := b.load(src).with(vec.Or, l.Lowest()).exp(table, b.field(least, 0))
			one, x := b.field(table, expSeries+expTerms[l.Size]-1), b.load(src)
			small.each(func(i int, v vec.Vector) vec.Vector {
				numerator := f.Select(l.Size, l.Compare(l.Constant(0), vec.FloatGreater, x.vectors[i]), v, one)
				return l.Do(vec.FloatDiv, numerator, l.Do(vec.FloatAdd, one, v))
			}).store(dst)
		})
	}),
})

// exp is simd's function of that name, step for step.
func (b batch) exp(table vec.Scalar, least vec.Vector) batch {
	rounder := b.field(table, expRounder)
	shifted := b.with(vec.FloatMul, b.field(table, expLog2E)).with(vec.FloatAdd, rounder)
	n, r := shifted.with(vec.FloatSub, rounder), b
	for _, part := range []int{expLn2High, expLn2Low} {
		r = r.zip(vec.FloatSub, n.with(vec.FloatMul, b.field(table, part)))
	}
	twoToN := shifted.each(func(i int, v vec.Vector) vec.Vector { return b.Shift(vec.ShiftLeft, v, fractionBits[b.Size]) })
	series := r.with(vec.FloatMul, b.field(table, expSeries)).with(vec.FloatAdd, b.field(table, expSeries+1))
	for term := 2; term < expTerms[b.Size]; term++ {
		series = series.zip(vec.FloatMul, r).with(vec.FloatAdd, b.field(table, expSeries+term))
	}
	return series.zip(vec.FloatMul, twoToN).each(func(i int, v vec.Vector) vec.Vector {
		return b.F.Select(b.Size, b.Compare(least, vec.FloatGreater, b.vectors[i]), b.Constant(0), v)
	})
}
