package kernel

import "pypto-go/internal/simd/gen/vec"

// quotients reads a divisor, a limit and -inf from options.
var _ = declare(Family{
	Name: "quotients", By: "size",
	Parameters: "dst, src, keys, options unsafe.Pointer, count int, floor int64", Results: "onFloor, beyond int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, src, keys, options := f.Argument("dst"), f.Argument("src"), f.Argument("keys"), f.Argument("options")
		option := func(number int) vec.Vector { return f.SplatFrom(l.Size, vec.At(options, number*l.Size)) }
		floor, divisor, limit, masked := l.Argument("floor"), option(0), option(1), option(2)
		zero, unsigned := l.Constant(0), l.Constant(1<<(8*l.Size-1)-1)
		onFloor, beyond := f.Copy(zero), f.Copy(zero)
		f.CountDown(f.Argument("count"), l.Count(), func() {
			key, quotient := f.Load(vec.At(keys, 0)), l.Do(vec.FloatDiv, f.Load(vec.At(src, 0)), divisor)
			dropped := l.Compare(floor, vec.Greater, key)
			f.Store(vec.At(dst, 0), f.Select(l.Size, dropped, masked, quotient))
			l.Tally(beyond, f.Select(l.Size, dropped, zero, l.Do(vec.And, quotient, unsigned)), vec.FloatGreater, limit)
			l.Tally(onFloor, key, vec.Equal, floor)
			for _, pointer := range []vec.Scalar{dst, src, keys} {
				f.Advance(pointer, f.Bytes())
			}
		})
		f.Return("onFloor", l.Reduce(vec.Add, onFloor))
		f.Return("beyond", l.Reduce(vec.Add, beyond))
	}),
})
