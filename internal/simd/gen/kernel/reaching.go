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
