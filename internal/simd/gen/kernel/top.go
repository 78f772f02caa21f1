package kernel

import "pypto-go/internal/simd/gen/vec"

// These kernels rank the lanes of a tile. Lanes never meet, so they need no shuffle.

// FewestLines is the fewest lines that top takes at a time.
const FewestLines = 4

// top sorts up to WidestTop lines at a time, and merges them into the best so far. The last width
// stands for any depth of such columns in memory.
var _ = declare(Family{
	Name: "top", By: "size, width",
	Parameters: "dst, keys unsafe.Pointer, dstPitch, keysPitch, count, depth, lanes int, keep, firstTag, tagStep int64, ahead uintptr, pace int",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for _, width := range []int{1, 2, 4, 8, 12, 16, 24, 32, 3 * WidestTop} {
				add(func(f *vec.Func) { top(network{Lanes: f.Lanes(size)}, width) }, size, width)
			}
		}
	},
})

// wordReader packs a strip's keys into words.
type wordReader struct {
	network
	keys               cursor
	ahead              *prefetcher
	keep, tag, tagStep vec.Vector
}

// column returns the best width words, sorted, of the next lines.
func (r *wordReader) column(width int) []vec.Vector {
	f, tag := r.F, r.tag
	next := func() vec.Vector {
		r.ahead.farAlong(f.Bytes())
		word := f.AndOr(r.keys.read(), r.keep, tag)
		tag = r.Do(vec.Sub, tag, r.tagStep)
		return word
	}
	column := r.sortColumns(width, next)
	for line := width; line < FewestLines; line += width {
		column = r.keepBest(column, r.sortColumns(width, next))
	}
	f.Set(r.tag, tag)
	r.ahead.catchUp()
	return column
}

func top(n network, width int) {
	f := n.F
	r := wordReader{network: n, ahead: newPrefetcher(f), keep: n.Argument("keep"), tagStep: n.Argument("tagStep")}
	dst, strip := tileArgument(f, "dst"), tileArgument(f, "keys")
	eachStrip(n.Lanes, func() {
		r.keys, r.tag = strip.copy(), n.Argument("firstTag")
		end := strip.below(f.Argument("count")).at
		if width > 2*WidestTop {
			deepTop(&r, dst, end)
			return
		}
		unit := min(1<<vec.Log2(width), WidestTop)
		best := r.column(1 << vec.Log2(2*width-1))[:width]
		f.If(r.keys.at, vec.Less, end, func() {
			f.DoWhile(r.keys.at, vec.Less, end, func(vec.LeaveIf) {
				setAll(f, best, r.keepBest(best, r.column(unit)))
			})
		})
		dst.copy().write(best...)
	}, dst.at, strip.at)
}

// deepTop passes each new column down those in memory. Each of them keeps the better half.
func deepTop(r *wordReader, dst cursor, end vec.Scalar) {
	f := r.F
	filled, last := f.Copy(dst.at), dst.below(f.ArithWith(vec.Mul, f.ArithWith(vec.Sub, f.Argument("depth"), 1), WidestTop)).at
	f.DoWhile(r.keys.at, vec.Less, end, func(vec.LeaveIf) {
		carried, held := r.column(WidestTop), dst.copy()
		stop := f.Choose(filled, vec.Less, last, filled, last)
		f.If(held.at, vec.Less, stop, func() {
			f.DoWhile(held.at, vec.Less, stop, func(vec.LeaveIf) {
				better, worse, lines := make([]vec.Vector, WidestTop), make([]vec.Vector, WidestTop), held.copy()
				for i := range better {
					better[i], worse[i] = r.order(lines.read(), carried[WidestTop-1-i])
				}
				held.write(r.cleanColumns(better)...)
				setAll(f, carried, r.cleanColumns(worse))
			})
		})
		f.If(filled, vec.AtMost, last, func() { held.write(carried...) })
		f.If(filled, vec.Greater, last, func() {
			lines, best := held.copy(), make([]vec.Vector, WidestTop)
			for i := range best {
				best[i] = r.Do(vec.Max, lines.read(), carried[WidestTop-1-i])
			}
			held.write(r.cleanColumns(best)...)
		})
		f.Set(filled, f.Element(filled, dst.pitch, WidestTop))
	})
}

// mapLines writes to the tile "dst" a function of each of "count" lines of the tile "src". The
// function also gets the same lanes of the named lines.
func mapLines(l vec.Lanes, function func(v vec.Vector, lines []vec.Vector) vec.Vector, names ...string) {
	f := l.F
	dstStrip, srcStrip := tileArgument(f, "dst"), tileArgument(f, "src")
	pointers := []vec.Scalar{dstStrip.at, srcStrip.at}
	for _, name := range names {
		pointers = append(pointers, f.Argument(name))
	}
	eachStrip(l, func() {
		var lines []vec.Vector
		for _, pointer := range pointers[2:] {
			lines = append(lines, f.Load(vec.At(pointer, 0)))
		}
		dst, src := dstStrip.copy(), srcStrip.copy()
		f.Repeat(f.Argument("count"), func() { dst.write(function(src.read(), lines)) })
	}, pointers...)
}

var _ = declare(Family{
	Name: "rebase", By: "size", Parameters: "dst, src, floors, shifts unsafe.Pointer, dstPitch, srcPitch, count, lanes, lift int",
	Variants: forKeys(func(l vec.Lanes) {
		f, below, lift := l.F, l.Constant(-1), l.Argument("lift")
		mapLines(l, func(key vec.Vector, lines []vec.Vector) vec.Vector {
			floor, shift := lines[0], lines[1]
			height := f.Count(l.Size, l.Do(vec.ShiftRight, l.Do(vec.Sub, key, floor), shift), l.Compare(key, vec.Greater, floor))
			return l.Do(vec.ShiftLeft, f.Select(l.Size, l.Compare(floor, vec.Greater, key), below, height), lift)
		}, "floors", "shifts")
	}),
})

var _ = declare(Family{
	Name: "untag", By: "size", Parameters: "dst, src, bases unsafe.Pointer, dstPitch, srcPitch, count, lanes, lift int, mask int64",
	Variants: forKeys(func(l vec.Lanes) {
		lift, mask := l.Argument("lift"), l.Argument("mask")
		mapLines(l, func(word vec.Vector, bases []vec.Vector) vec.Vector {
			return l.Do(vec.Add, l.Do(vec.ShiftLeft, l.Do(vec.Xor, l.Do(vec.And, word, mask), mask), lift), bases[0])
		}, "bases")
	}),
})

var _ = declare(Family{
	Name: "measureRuns", By: "size", Parameters: "keys, words unsafe.Pointer, keysPitch, wordsPitch, count, lanes, lift int, keep, fall int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		keyStrip, wordStrip := tileArgument(f, "keys"), tileArgument(f, "words")
		keep, fall, lift := l.Argument("keep"), l.Argument("fall"), l.Argument("lift")
		eachStrip(l, func() {
			keys, words, offset := keyStrip.copy(), wordStrip.copy(), l.Constant(0)
			base, above := f.Load(vec.At(keys.at, 0)), l.Do(vec.And, f.Load(vec.At(words.at, 0)), keep)
			f.Repeat(f.Argument("count"), func() {
				key, word := f.Load(vec.At(keys.at, 0)), l.Do(vec.And, words.read(), keep)
				f.Set(base, f.Select(l.Size, l.Compare(word, vec.Equal, above), base, l.Do(vec.Add, key, offset)))
				keys.write(l.Do(vec.ShiftLeft, l.Do(vec.Sub, key, base), lift))
				l.Update(vec.Add, offset, fall)
				f.Set(above, word)
			})
		}, keyStrip.at, wordStrip.at)
	}),
})

// locate looks a place's block up by trying them all, which beats a gather for so few.
var _ = declare(Family{
	Name: "locate", By: "size", Parameters: "places, starts unsafe.Pointer, placesPitch, startsPitch, count, blocks, block, lanes int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		strip, stripStarts, block := tileArgument(f, "places"), tileArgument(f, "starts"), l.Argument("block")
		within := l.Do(vec.Sub, block, l.Constant(1))
		eachStrip(l, func() {
			src, dst := strip.copy(), strip.copy()
			f.CountDown(f.Argument("count"), FewestLines, func() {
				var places, found [FewestLines]vec.Vector
				for i := range places {
					places[i], found[i] = src.read(), l.Constant(0)
				}
				starts, before := stripStarts.copy(), l.Constant(-1)
				f.Repeat(f.Argument("blocks"), func() {
					start := starts.read()
					for i, place := range places {
						f.Set(found[i], f.Select(l.Size, l.Compare(place, vec.Greater, before), start, found[i]))
					}
					l.Update(vec.Add, before, block)
				})
				for i, place := range places {
					dst.write(l.Do(vec.Add, found[i], l.Do(vec.And, place, within)))
				}
			})
		}, strip.at, stripStarts.at)
	}),
})

// WidestInsertion is the most lines that insert finds.
const WidestInsertion = 4

// insert goes backwards, so that a key may pass its equals, and those that it starts with too.
var _ = declare(Family{
	Name: "insert", By: "size, width", Parameters: "dst, keys unsafe.Pointer, dstPitch, keysPitch, count, lanes int, ahead uintptr, pace int",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for width := 1; width <= WidestInsertion; width++ {
				add(func(f *vec.Func) { insert(f.Lanes(size), width) }, size, width)
			}
		}
	},
})

func insert(l vec.Lanes, width int) {
	f := l.F
	dst, first, one, ahead := tileArgument(f, "dst"), tileArgument(f, "keys"), l.Constant(1), newPrefetcher(f)
	eachStrip(l, func() {
		best, tags := make([]vec.Vector, width), make([]vec.Vector, width)
		for i := range best {
			best[i], tags[i] = l.Lowest(), l.Constant(0)
		}
		line, tag := first.below(f.Argument("count")).at, l.Do(vec.Sub, l.Constant(0), l.Argument("count"))
		f.DoWhile(line, vec.Greater, first.at, func(vec.LeaveIf) {
			f.Set(line, f.Arith(vec.Sub, line, first.pitch))
			ahead.farAlong(f.Bytes())
			ahead.catchUp()
			key, stays := f.Load(vec.At(line, 0)), make([]vec.Mask, width)
			for i := range stays {
				stays[i] = l.Compare(best[i], vec.Greater, key)
			}
			for i := width - 1; i >= 0; i-- {
				arriving, arrivingTag := key, tag
				if i > 0 {
					arriving, arrivingTag = l.Known(vec.Min, stays[i-1], key, best[i-1]), f.Select(l.Size, stays[i-1], tag, tags[i-1])
				}
				f.Set(tags[i], f.Select(l.Size, stays[i], tags[i], arrivingTag))
				f.Set(best[i], l.Known(vec.Max, stays[i], best[i], arriving))
			}
			l.Update(vec.Add, tag, one)
		})
		dst.copy().write(tags...)
	}, dst.at, first.at)
}
