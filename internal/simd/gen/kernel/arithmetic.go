package kernel

import (
	"math"

	"pypto-go/internal/simd/gen/vec"
)

var _ = declare(Family{
	Name: "massAbove", By: "size", Parameters: "keys, weights, sums unsafe.Pointer, count int, cut int64", Results: "ties int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		keys, weights, cut := f.Argument("keys"), f.Argument("weights"), l.Argument("cut")
		zero, ties, sums := l.Constant(0), f.Copy(l.Constant(0)), newSums(l)
		inBatches(l, []vec.Scalar{keys, weights}, func(b batch) {
			own := b.load(keys).vectors
			sums.add(b.load(weights).each(func(i int, v vec.Vector) vec.Vector {
				l.Tally(ties, own[i], vec.Equal, cut)
				return f.Select(l.Size, l.Compare(own[i], vec.Greater, cut), v, zero)
			}))
		})
		storeAll(f, f.Argument("sums"), sums, f.Bytes())
		f.Return("ties", l.Reduce(vec.Add, ties))
	}),
})

var _ = declare(Family{
	Name: "scaleAdd", By: "size", Parameters: "dst, src, scale, addends unsafe.Pointer, count int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, src, addends := f.Argument("dst"), f.Argument("src"), f.Argument("addends")
		scale := f.SplatFrom(l.Size, vec.At(f.Argument("scale"), 0))
		inBatches(l, []vec.Scalar{dst, src, addends}, func(b batch) {
			b.load(src).with(vec.FloatMul, scale).zip(vec.FloatAdd, b.load(addends)).store(dst)
		})
	}),
})

var _ = declare(Family{
	Name: "widen", By: "ieee", Parameters: "dst, src unsafe.Pointer, count int",
	Variants: func(_ vec.Target, add AddVariant) {
		for ieee, converter := range []func(vec.Lanes) func(vec.Vector) vec.Vector{fromBF16, fromFP16} {
			add(func(f *vec.Func) {
				l := f.Lanes(4)
				dst, src, convert := f.Argument("dst"), f.Argument("src"), converter(l)
				f.CountDown(f.Argument("count"), l.Count(), func() {
					f.Store(vec.At(dst, 0), convert(f.LoadWidened(vec.At(src, 0), 2, 4, false)))
					f.Advance(dst, f.Bytes())
					f.Advance(src, f.Bytes()/2)
				})
			}, ieee)
		}
	},
})

func fromBF16(l vec.Lanes) func(vec.Vector) vec.Vector {
	return func(half vec.Vector) vec.Vector { return l.Shift(vec.ShiftLeft, half, 16) }
}

// fromFP16 is simd's widenFP16.
func fromFP16(l vec.Lanes) func(vec.Vector) vec.Vector {
	f := l.F
	unsigned, greatestFinite, leastNormal := l.Constant(0x7FFF), l.Constant(0x7BFF), l.Constant(0x0400)
	rebias, quantum, signBit := l.Constant((127-15)<<23), l.Constant(int(math.Float32bits(0x1p-24))), l.Lowest()
	return func(half vec.Vector) vec.Vector {
		magnitude := l.Do(vec.And, half, unsigned)
		bits := l.Do(vec.Add, l.Shift(vec.ShiftLeft, magnitude, 13), rebias)
		bits = f.Select(4, l.Compare(magnitude, vec.Greater, greatestFinite), l.Do(vec.Add, bits, rebias), bits)
		bits = f.Select(4, l.Compare(leastNormal, vec.Greater, magnitude), l.Do(vec.FloatMul, f.ToFloat(magnitude), quantum), bits)
		return f.AndOr(l.Shift(vec.ShiftLeft, half, 16), signBit, bits)
	}
}
