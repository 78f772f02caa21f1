package kernel

import "pypto-go/internal/simd/gen/vec"

// reachingGroups is the groups for which one branch asks whether any key reaches the floor.
const reachingGroups = 4

// reaching reads whole groups. It stops early once it has found more than most.
var _ = declare(Family{
	Name: "reaching", By: "size, float",
	Parameters: "places, src unsafe.Pointer, codec *Codec, count, most, ahead int, floor int64", Results: "found int",
	Variants: forElements(func(c codec) {
		f := c.F
		places, src, count, floor := f.Argument("places"), f.Argument("src"), f.Argument("count"), c.Argument("floor")
		read, full, none := f.Number(0), f.Element(places, f.Argument("most"), 4), f.Number(1<<c.Count()-1)
		ahead := f.Argument("ahead")
		below := func(rough vec.Vector) vec.Scalar { return c.Where(floor, vec.Greater, c.finish(rough)) }
		roughAt := func(lane int) vec.Vector { return c.rough(c.load(vec.At(src, lane*c.elementSize))) }
		note := func(lanes int) {
			next := counter(c.Lanes, f.Splat(4, read))
			for lane := 0; lane < lanes; lane += c.Count() {
				keep := f.Arith(vec.Xor, below(roughAt(lane)), none)
				f.StorePart(vec.At(places, 0), f.Compressor(4, keep)(next()), 4*c.Count())
				f.Set(places, f.Element(places, f.CountBits(keep), 4))
			}
		}
		for _, lanes := range []int{reachingGroups * Group, Group} {
			end := f.ArithWith(vec.And, count, -lanes)
			f.If(read, vec.Less, end, func() {
				f.DoWhile(read, vec.Less, end, func(leaveIf vec.LeaveIf) {
					leaveIf(places, vec.Greater, full)
					prefetch(f, f.Arith(vec.Add, src, ahead), 0, lanes*c.elementSize)
					best := roughAt(0)
					for lane := c.Count(); lane < lanes; lane += c.Count() {
						best = c.Do(vec.Max, best, roughAt(lane))
					}
					f.If(below(best), vec.Unequal, none, func() { note(lanes) })
					f.Advance(src, lanes*c.elementSize)
					f.Advance(read, lanes)
				})
			})
		}
		f.Return("found", f.ArithWith(vec.ShiftRight, f.Arith(vec.Sub, places, f.Argument("places")), 2))
	}),
})

// reachingInColumns takes no branch on the keys, as too many reach their floors for that.
var _ = declare(Family{
	Name: "reachingInColumns", By: "size, kind",
	Parameters: "places *int32, src, floors unsafe.Pointer, codec *Codec, lines, lanes, pitch, step, ahead int", Results: "found int",
	Variants: func(_ vec.Target, add AddVariant) {
		eachKind(func(size, kind int) {
			add(func(f *vec.Func) { reachingInColumns(loadCodec(f, size, kind != integers), kind) }, size, kind)
		})
	},
})

func reachingInColumns(c codec, kind int) {
	f, rough, finish := c.F, roughKeys(c.Lanes, c.elementSize, kind), c.raisedFinish()
	places, line, first, ahead := f.Argument("places"), f.Argument("src"), f.Number(0), f.Argument("ahead")
	f.Repeat(f.Argument("lines"), func() {
		src, floors, next := f.Copy(line), f.Argument("floors"), counter(c.Lanes, f.Splat(4, first))
		f.CountDown(f.Argument("lanes"), Group, func() {
			for at := 0; at < Group*c.elementSize; at += cacheLine {
				f.PrefetchFar(vec.Address{Base: src, Index: ahead, Offset: at})
			}
			var keeps []vec.Scalar
			for i, from := range c.groupAddresses(src) {
				keeps = append(keeps, f.BitsAtLeast(c.Size, finish(rough(c.raise(c.load(from)))), f.Load(vec.At(floors, i*f.Bytes()))))
			}
			for _, keep := range keeps {
				f.StorePart(vec.At(places, 0), f.Compressor(4, keep)(next()), 4*c.Count())
				f.Set(places, f.Element(places, f.CountBits(keep), 4))
			}
			f.Advance(src, Group*c.elementSize)
			f.Advance(floors, Group*c.Size)
		})
		// Columns seldom start with a cache line, so they end in one more.
		f.PrefetchFar(vec.Address{Base: src, Index: ahead, Offset: -1})
		f.AddTo(line, f.Argument("step"))
		f.AddTo(first, f.Argument("pitch"))
	})
	f.Return("found", f.ArithWith(vec.ShiftRight, f.Arith(vec.Sub, places, f.Argument("places")), 2))
}
