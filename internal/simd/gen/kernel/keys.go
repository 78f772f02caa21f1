package kernel

import "pypto-go/internal/simd/gen/vec"

// filter reads whole vectors. Adding bias wraps the keys above the ceiling round to the bottom, so
// one comparison with the biased floor tests both ends. It stops early once it has kept enough.
var _ = declare(Family{
	Name: "filter", By: "size, tagged",
	Parameters: "dstKeys, dstTags, keys, tags unsafe.Pointer, firstTag, count, enough int, floor, bias int64",
	Results:    "unread, kept, onFloor int",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for tagged := range 2 {
				add(func(f *vec.Func) { filter(f.Lanes(size), tagged == 1) }, size, tagged)
			}
		}
	},
})

func filter(l vec.Lanes, tagged bool) {
	f := l.F
	out, keys, left := newSurvivors(l), f.Argument("keys"), f.Argument("count")
	floor, bias, onFloor := l.Argument("floor"), l.Argument("bias"), l.Constant(0)
	enough, perVector, nextTags := f.Element(out.tags, f.Argument("enough"), 4), f.Number(l.Count()), tagReader(l, tagged)
	f.If(left, vec.AtLeast, perVector, func() {
		f.DoWhile(left, vec.AtLeast, perVector, func(leaveIf vec.LeaveIf) {
			leaveIf(out.tags, vec.AtLeast, enough)
			v := f.Load(vec.At(keys, 0))
			biased := l.Do(vec.Add, v, bias)
			l.Tally(onFloor, biased, vec.Equal, floor)
			out.add(v, nextTags(), f.BitsAtLeast(l.Size, biased, floor))
			f.Advance(keys, f.Bytes())
			f.Advance(left, -l.Count())
		})
	})
	ties := l.Reduce(vec.Add, onFloor)
	f.If(f.Choose(left, vec.Less, perVector, left, f.Number(0)), vec.Greater, nil, func() {
		v, valid := f.Load(vec.At(keys, 0)), l.Where(f.Splat(l.Size, left), vec.Greater, l.Numbers())
		biased := l.Do(vec.Add, v, bias)
		f.AddTo(ties, f.CountBits(f.Arith(vec.And, l.Where(biased, vec.Equal, floor), valid)))
		out.add(v, nextTags(), f.Arith(vec.And, f.BitsAtLeast(l.Size, biased, floor), valid))
		f.Set(left, f.Number(0))
	})
	f.Return("unread", left)
	f.Return("kept", out.count())
	f.Return("onFloor", ties)
}

// survivors appends to the parameters dstKeys and dstTags.
type survivors struct {
	vec.Lanes
	keys, tags vec.Scalar
}

func newSurvivors(l vec.Lanes) survivors {
	return survivors{l, l.F.Argument("dstKeys"), l.F.Argument("dstTags")}
}

// add appends the lanes whose bits are set, and may write as far as if all were.
func (s survivors) add(keys, tags vec.Vector, keep vec.Scalar) {
	f, compress := s.F, s.F.Compressor(s.Size, keep)
	f.Store(vec.At(s.keys, 0), compress(keys))
	if s.Size != 4 {
		compress = f.Compressor(4, keep)
	}
	f.StorePart(vec.At(s.tags, 0), compress(tags), 4*s.Count())
	kept := f.CountBits(keep)
	f.Set(s.keys, f.Element(s.keys, kept, s.Size))
	f.Set(s.tags, f.Element(s.tags, kept, 4))
}

func (s survivors) count() vec.Scalar {
	return s.F.ArithWith(vec.ShiftRight, s.F.Arith(vec.Sub, s.tags, s.F.Argument("dstTags")), 2)
}

// tagReader returns a source of the tags for one vector of keys after another.
func tagReader(l vec.Lanes, tagged bool) func() vec.Vector {
	if !tagged {
		return counter(l, l.F.Lanes(4).Argument("firstTag"))
	}
	tags := l.F.Argument("tags")
	return func() vec.Vector {
		v := l.F.LoadPart(vec.At(tags, 0), 4*l.Count())
		l.F.Advance(tags, 4*l.Count())
		return v
	}
}

// counter returns a source of 4-byte numbers from first on, as many at a time as l has lanes.
func counter(l vec.Lanes, first vec.Vector) func() vec.Vector {
	tags := l.F.Lanes(4)
	next, step := tags.Do(vec.Add, first, tags.Numbers()), tags.Constant(l.Count())
	return func() vec.Vector {
		v := l.F.Copy(next)
		tags.Update(vec.Add, next, step)
		return v
	}
}

// nth counts the keys above each key, and returns the least key with at most rank above it.
var _ = declare(Family{
	Name: "nth", By: "size", Parameters: "sample unsafe.Pointer, rank int", Results: "key int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		sample, rank, least := f.Argument("sample"), l.Argument("rank"), l.Constant(1<<(8*l.Size-1)-1)
		own := f.Copy(sample)
		f.CountDown(f.Number(SampleSize), 2*l.Count(), func() {
			for _, keys := range loadAll(f, own, 2, f.Bytes()) {
				above := l.Constant(0)
				for i := range SampleSize {
					above = f.Count(l.Size, above, l.Compare(f.SplatFrom(l.Size, vec.At(sample, i*l.Size)), vec.Greater, keys))
				}
				l.Update(vec.Min, least, f.Select(l.Size, l.Compare(above, vec.Greater, rank), least, keys))
			}
			f.Advance(own, 2*f.Bytes())
		})
		f.Return("key", l.Reduce(vec.Min, least))
	}),
})

var _ = declare(Family{
	Name: "span", By: "size", Parameters: "keys unsafe.Pointer, count int", Results: "low, high, varying int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		keys := f.Argument("keys")
		low := f.Load(vec.At(keys, 0))
		high, first, varying := f.Copy(low), f.SplatFrom(l.Size, vec.At(keys, 0)), l.Constant(0)
		f.Cover(f.Argument("count"), 2*min(l.Count(), Group/2), func(at vec.Scalar) {
			for _, v := range loadAll(f, f.Element(keys, at, l.Size), min(2, Group/l.Count()), f.Bytes()) {
				l.Update(vec.Min, low, v)
				l.Update(vec.Max, high, v)
				l.Update(vec.Or, varying, l.Do(vec.Xor, v, first))
			}
		})
		f.Return("low", l.Reduce(vec.Min, low))
		f.Return("varying", l.Reduce(vec.Or, varying))
		f.Return("high", l.Reduce(vec.Max, high))
	}),
})
