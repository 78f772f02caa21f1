package kernel

import "pypto-go/internal/simd/gen/vec"

// These kernels look after the float32 bounds of the items that pass the screen.

var _ = declare(Family{
	Name: "countAbove", Parameters: "values unsafe.Pointer, count int, floor uint64", Results: "above int",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			l := f.Lanes(4)
			values, floor, above := f.Argument("values"), l.Argument("floor"), f.Copy(l.Constant(0))
			f.CountDown(f.Argument("count"), l.Count(), func() {
				l.Tally(above, f.Load(vec.At(values, 0)), vec.FloatGreater, floor)
				f.Advance(values, f.Bytes())
			})
			f.Return("above", l.Reduce(vec.Add, above))
		})
	},
})

var _ = declare(Family{
	Name: "keepCandidates", Parameters: "dst, src *Candidates, to, count int, floor uint64", Results: "end int",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			const lists, sliceBytes = 3, 24
			l := f.Lanes(4)
			var dst, src [lists]vec.Scalar
			for i := range lists {
				dst[i], src[i] = f.LoadScalar(vec.At(f.Argument("dst"), i*sliceBytes)), f.LoadScalar(vec.At(f.Argument("src"), i*sliceBytes))
			}
			floor, from, to := l.Argument("floor"), f.Number(0), f.ArithWith(vec.ShiftLeft, f.Argument("to"), 2)
			f.CountDown(f.Argument("count"), l.Count(), func() {
				keep := f.ArithWith(vec.Xor, l.Where(floor, vec.FloatGreater, f.Load(vec.Address{Base: src[0], Index: from})), 1<<l.Count()-1)
				compress := f.Compressor(4, keep)
				for i := range lists {
					f.Store(vec.Address{Base: dst[i], Index: to}, compress(f.Load(vec.Address{Base: src[i], Index: from})))
				}
				f.Set(to, f.Element(to, f.CountBits(keep), 4))
				f.Advance(from, f.Bytes())
			})
			f.Return("end", f.ArithWith(vec.ShiftRight, to, 2))
		})
	},
})
