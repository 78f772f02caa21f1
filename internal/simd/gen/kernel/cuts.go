package kernel

import "pypto-go/internal/simd/gen/vec"

// bracket reads whole groups.
var _ = declare(Family{
	Name: "bracket", By: "size, float",
	Parameters: "dstKeys, dstTags, src unsafe.Pointer, codec *Codec, count int, low, high int64",
	Results:    "above, onHigh, inside, onLow int",
	Variants: forElements(func(c codec) {
		f := c.F
		out, src, low, high := newSurvivors(c.Lanes), f.Argument("src"), c.Argument("low"), c.Argument("high")
		above, onHigh, onLow, places := c.Constant(0), c.Constant(0), c.Constant(0), counter(c.Lanes, f.Lanes(4).Constant(0))
		f.CountDown(f.Argument("count"), Group, func() {
			prefetch(f, src, PrefetchDistance, Group*c.elementSize)
			for _, from := range c.groupAddresses(src) {
				keys := c.finish(c.rough(c.load(from)))
				c.Tally(above, keys, vec.Greater, high)
				c.Tally(onHigh, keys, vec.Equal, high)
				c.Tally(onLow, keys, vec.Equal, low)
				out.add(keys, places(), f.Arith(vec.And, c.Where(keys, vec.Greater, low), c.Where(high, vec.Greater, keys)))
			}
			f.Advance(src, Group*c.elementSize)
		})
		f.Return("above", c.Reduce(vec.Add, above))
		f.Return("onHigh", c.Reduce(vec.Add, onHigh))
		f.Return("inside", out.count())
		f.Return("onLow", c.Reduce(vec.Add, onLow))
	}),
})

// mark takes at least as many elements as a vector has bytes.
var _ = declare(Family{
	Name: "mark", By: "size, float",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, count int, floor int64",
	Variants: forElements(func(c codec) {
		f := c.F
		dst, src, floor, falseWhere := f.Argument("dst"), f.Argument("src"), c.Argument("floor"), bitsToBools(f)
		f.Cover(f.Argument("count"), f.Bytes(), func(at vec.Scalar) {
			from, below := f.Element(src, at, c.elementSize), f.Number(0)
			prefetch(f, from, PrefetchDistance, f.Bytes()*c.elementSize)
			for lane := 0; lane < f.Bytes(); lane += c.Count() {
				bits := c.Where(floor, vec.Greater, c.finish(c.rough(c.load(vec.At(from, lane*c.elementSize)))))
				below = f.Arith(vec.Or, below, f.ArithWith(vec.ShiftLeft, bits, lane))
			}
			f.Store(vec.At(f.Arith(vec.Add, dst, at), 0), falseWhere(below))
		})
	}),
})

// bitsToBools returns a function that makes a byte of each bit: 0 if that is set, and else 1.
func bitsToBools(f *vec.Func) func(bits vec.Scalar) vec.Vector {
	words, bytes := f.Lanes(8), f.Lanes(1)
	shifts, lowByte := words.Each(func(lane int) int { return 8 * lane }), words.Constant(0xFF)
	ownBit, one, zero := bytes.Each(func(lane int) int { return 1 << (lane % 8) }), bytes.Constant(1), bytes.Constant(0)
	return func(bits vec.Scalar) vec.Vector {
		v := words.Do(vec.And, words.Do(vec.ShiftRight, f.Splat(8, bits), shifts), lowByte)
		for shift := 8; shift < 64; shift *= 2 {
			v = words.Do(vec.Or, v, words.Shift(vec.ShiftLeft, v, shift))
		}
		return f.Select(1, bytes.Compare(bytes.Do(vec.And, v, ownBit), vec.Equal, zero), one, zero)
	}
}

// magnitudes takes at least a vector.
var _ = declare(Family{
	Name: "magnitudes", By: "size, float", Parameters: "dst, src unsafe.Pointer, bytes int",
	Variants: func(_ vec.Target, add AddVariant) {
		for size := 1; size <= 8; size *= 2 {
			for float := range min(size, 2) {
				add(func(f *vec.Func) { magnitudes(f.Lanes(size), float == 1) }, size, float)
			}
		}
	},
})

func magnitudes(l vec.Lanes, float bool) {
	f := l.F
	dst, src := f.Argument("dst"), f.Argument("src")
	var of func(vec.Vector) vec.Vector
	if float {
		unsigned := l.Constant(1<<(8*l.Size-1) - 1)
		of = func(v vec.Vector) vec.Vector { return l.Do(vec.And, v, unsigned) }
	} else {
		zero := l.Constant(0)
		of = func(v vec.Vector) vec.Vector { return l.Do(vec.Max, v, l.Do(vec.Sub, zero, v)) }
	}
	f.Cover(f.Argument("bytes"), f.Bytes(), func(at vec.Scalar) {
		from := f.Arith(vec.Add, src, at)
		prefetch(f, from, PrefetchDistance, 1)
		f.Store(vec.At(f.Arith(vec.Add, dst, at), 0), of(f.Load(vec.At(from, 0))))
	})
}

// standings reads whole groups, and up to width-1 keys on either side of them.
var _ = declare(Family{
	Name: "standings", By: "size", Parameters: "dst, keys, columns unsafe.Pointer, count, width int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, keys, columns := f.Argument("dst"), f.Argument("keys"), f.Argument("columns")
		others, width := f.ArithWith(vec.Sub, f.Argument("width"), 1), l.Argument("width")
		zero, one := l.Constant(0), l.Constant(1)
		f.CountDown(f.Argument("count"), l.Count(), func() {
			own, column, later, earlier := f.Load(vec.At(keys, 0)), f.Load(vec.At(columns, 0)), f.Copy(keys), f.Copy(keys)
			// All earlier keys are first taken to win. Outside the row, a key stands in for its neighbour.
			rest, gap, losses, wins := l.Do(vec.Sub, width, column), f.Copy(zero), f.Copy(column), f.Copy(zero)
			f.Repeat(others, func() {
				f.Advance(later, l.Size)
				f.Advance(earlier, -l.Size)
				l.Tally(wins, own, vec.Greater, f.Select(l.Size, l.Compare(column, vec.Greater, gap), f.Load(vec.At(earlier, 0)), own))
				l.Update(vec.Add, gap, one)
				l.Tally(losses, f.Select(l.Size, l.Compare(rest, vec.Greater, gap), f.Load(vec.At(later, 0)), own), vec.Greater, own)
			})
			f.Store(vec.At(dst, 0), l.Do(vec.Sub, wins, losses))
			for _, pointer := range []vec.Scalar{dst, keys, columns} {
				f.Advance(pointer, f.Bytes())
			}
		})
	}),
})
