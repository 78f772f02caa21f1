package kernel

import "pypto-go/internal/simd/gen/vec"

// siftLead is the stretches by which sift prefetches ahead.
const siftLead = 12

// sift is encode and filter in one. Its floors are rough keys, so only what passes is finished.
// After a stretch's whole groups comes one that overlaps them, if fresh has a bit for any of its lanes.
var _ = declare(Family{
	Name: "sift", By: "size, kind, oneGroup",
	Parameters: "dstKeys, dstTags, src unsafe.Pointer, codec *Codec, starts *int32, count, whole, overlap, fresh, scale, distance, enough, stops int, " +
		"floor, laterFloor int64, ahead uintptr, pace int",
	Results: "kept int",
	Variants: func(_ vec.Target, add AddVariant) {
		eachKind(func(size, kind int) {
			for oneGroup := range 2 {
				add(func(f *vec.Func) { sift(loadCodec(f, size, kind != integers), kind, oneGroup == 1) }, size, kind, oneGroup)
			}
		})
	},
})

func sift(c codec, kind int, oneGroup bool) {
	f, tags, groupBytes := c.F, c.F.Lanes(4), Group*c.elementSize
	out, rough, floor, ahead := newSurvivors(c.Lanes), roughKeys(c.Lanes, c.elementSize, kind), c.Argument("floor"), newPrefetcher(f)
	enough, laterFloor, step := f.Element(out.tags, f.Argument("enough"), 4), c.Argument("laterFloor"), tags.Constant(c.Count())
	siftGroup := func(src, lead, fresh vec.Scalar, places vec.Vector, leaveIf vec.LeaveIf) {
		f.If(out.tags, vec.AtLeast, enough, func() {
			f.Set(floor, laterFloor)
			leaveIf(f.Argument("stops"), vec.Greater, nil)
		})
		prefetch(f, lead, 0, groupBytes)
		for i, from := range c.groupAddresses(src) {
			ahead.farAlong(c.Count() * c.elementSize)
			keys := rough(c.raise(c.load(from)))
			keep := f.BitsAtLeast(c.Size, keys, floor)
			if fresh != nil {
				keep = f.Arith(vec.And, keep, f.ArithWith(vec.ShiftRight, fresh, i*c.Count()))
			}
			out.add(keys, places, keep)
			tags.Update(vec.Add, places, step)
		}
		ahead.catchUp()
	}
	eachStretch(c, func(src, lead vec.Scalar, places vec.Vector, leaveIf vec.LeaveIf) {
		if oneGroup {
			f.Prefetch(vec.At(lead, groupBytes-1)) // in case it crosses a line
			siftGroup(src, lead, nil, places, leaveIf)
			return
		}
		f.If(f.Argument("whole"), vec.Greater, nil, func() {
			f.CountDown(f.Argument("whole"), Group, func() {
				siftGroup(src, lead, nil, places, leaveIf)
				f.Advance(src, groupBytes)
				f.Advance(lead, groupBytes)
			})
		})
		f.If(f.Argument("fresh"), vec.Greater, nil, func() {
			back := f.Arith(vec.Sub, f.Number(0), f.Argument("overlap"))
			tags.Update(vec.Add, places, f.Splat(4, back))
			siftGroup(f.Element(src, back, c.elementSize), lead, f.Argument("fresh"), places, leaveIf)
		})
		f.Prefetch(vec.At(lead, -1))
	})
	f.Return("kept", out.count())
	if keys := f.Argument("dstKeys"); c.clamps() || c.elementSize < c.Size {
		f.If(keys, vec.Less, out.keys, func() {
			f.DoWhile(keys, vec.Less, out.keys, func(vec.LeaveIf) {
				f.Store(vec.At(keys, 0), c.finish(f.Load(vec.At(keys, 0))))
				f.Advance(keys, f.Bytes())
			})
		})
	}
}

// eachStretch calls body with a stretch's address, one to prefetch, and its first positions.
func eachStretch(c codec, body func(src, lead vec.Scalar, places vec.Vector, leaveIf vec.LeaveIf)) {
	f, tags := c.F, c.F.Lanes(4)
	starts, src, scale, numbers := f.Argument("starts"), f.Argument("src"), f.Argument("scale"), tags.Numbers()
	last, later := f.Element(starts, f.ArithWith(vec.Sub, f.Argument("count"), 1), 4), f.Arith(vec.Add, src, f.Argument("distance"))
	position := func(start vec.Scalar) vec.Scalar { return f.Arith(vec.Mul, f.LoadInt32(vec.At(start, 0)), scale) }
	f.DoWhile(starts, vec.AtMost, last, func(leaveIf vec.LeaveIf) {
		lead, first := f.ArithWith(vec.Add, starts, 4*siftLead), position(starts)
		lead = f.Element(later, position(f.Choose(lead, vec.Greater, last, last, lead)), c.elementSize)
		body(f.Element(src, first, c.elementSize), lead, tags.Do(vec.Add, f.Splat(4, first), numbers), leaveIf)
		f.Advance(starts, 4)
	})
}
