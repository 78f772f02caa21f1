package kernel

import "pypto-go/internal/simd/gen/vec"

// These kernels rank the lanes of a tile. Lanes never meet, so they need no shuffle.

// FewestLines is the fewest lines that top takes at a time.
const FewestLines = 4

// top keeps up to WidestTop words of each lane in registers. Twice that width stands for any depth
// of such columns in memory.
var _ = declare(Family{
	Name: "top", By: "size, width",
	Parameters: "dst, keys unsafe.Pointer, count, depth, lanes, lift int, keep, firstTag, tagStep int64",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for width := 1; width <= 2*WidestTop; width *= 2 {
				add(func(f *vec.Func) { top(network{Lanes: f.Lanes(size)}, width) }, size, width)
			}
		}
	},
})

// wordReader packs a strip's keys into words.
type wordReader struct {
	network
	keys                     vec.Scalar
	lift, keep, tag, tagStep vec.Vector
}

func (r *wordReader) pitch() int { return Group * r.Size }

// column returns the best width words, sorted, of the next lines.
func (r *wordReader) column(width int) []vec.Vector {
	f, lines, line := r.F, max(width, FewestLines), 0
	tag := r.tag
	next := func() vec.Vector {
		word := f.AndOr(r.Do(vec.ShiftLeft, f.Load(vec.At(r.keys, line*r.pitch())), r.lift), r.keep, tag)
		tag, line = r.Do(vec.Sub, tag, r.tagStep), line+1
		return word
	}
	column := r.sortColumns(width, next)
	for line < lines {
		other := r.sortColumns(width, next)
		column = r.keepBest(column, func(i int) vec.Vector { return other[i] })
	}
	f.Set(r.tag, tag)
	f.Advance(r.keys, lines*r.pitch())
	return column
}

func top(n network, width int) {
	f := n.F
	r := wordReader{network: n, lift: n.Argument("lift"), keep: n.Argument("keep"), tagStep: n.Argument("tagStep")}
	dst, strip := f.Argument("dst"), f.Argument("keys")
	eachStrip(n.Lanes, func() {
		r.keys, r.tag = f.Copy(strip), n.Argument("firstTag")
		end := f.Element(strip, f.Argument("count"), r.pitch())
		if width > WidestTop {
			deepTop(&r, dst, end)
			return
		}
		best := r.column(width)
		f.If(r.keys, vec.Less, end, func() {
			f.DoWhile(r.keys, vec.Less, end, func(vec.LeaveIf) {
				setAll(f, best, r.keepBest(r.column(width), func(i int) vec.Vector { return best[i] }))
			})
		})
		storeAll(f, dst, best, r.pitch())
	}, dst, strip)
}

// deepTop passes each new column down those in memory. Each of them keeps the better half.
func deepTop(r *wordReader, dst, end vec.Scalar) {
	f, columnBytes := r.F, WidestTop*r.pitch()
	filled, last := f.Copy(dst), f.Element(dst, f.ArithWith(vec.Sub, f.Argument("depth"), 1), columnBytes)
	f.DoWhile(r.keys, vec.Less, end, func(vec.LeaveIf) {
		carried, held := r.column(WidestTop), f.Copy(dst)
		heldLine := func(i int) vec.Vector { return f.Load(vec.At(held, i*r.pitch())) }
		stop := f.Choose(filled, vec.Less, last, filled, last)
		f.If(held, vec.Less, stop, func() {
			f.DoWhile(held, vec.Less, stop, func(vec.LeaveIf) {
				better, worse := make([]vec.Vector, WidestTop), make([]vec.Vector, WidestTop)
				for i := range better {
					better[i], worse[i] = r.order(heldLine(i), carried[WidestTop-1-i])
				}
				storeAll(f, held, r.cleanColumns(better), r.pitch())
				setAll(f, carried, r.cleanColumns(worse))
				f.Advance(held, columnBytes)
			})
		})
		f.If(filled, vec.AtMost, last, func() { storeAll(f, held, carried, r.pitch()) })
		f.If(filled, vec.Greater, last, func() { storeAll(f, held, r.keepBest(carried, heldLine), r.pitch()) })
		f.Advance(filled, columnBytes)
	})
}

// loadLine reads a line of a tile.
func loadLine(l vec.Lanes, line vec.Scalar) []vec.Vector {
	return loadAll(l.F, line, Group/l.Count(), l.F.Bytes())
}

// tallyLines calls tally for each vector of count lines, with that vector's own counts, and moves
// the pointers on. It returns a bit for each lane whose count stays below limit.
func tallyLines(l vec.Lanes, count, limit vec.Scalar, tally func(counts vec.Vector, i int), pointers ...vec.Scalar) vec.Scalar {
	f, counts := l.F, make([]vec.Vector, Group/l.Count())
	for i := range counts {
		counts[i] = l.Constant(0)
	}
	f.If(count, vec.Greater, nil, func() {
		f.Repeat(count, func() {
			for i, own := range counts {
				tally(own, i)
			}
			for _, pointer := range pointers {
				f.Advance(pointer, Group*l.Size)
			}
		})
	})
	limits, lanes := f.Splat(l.Size, limit), f.Number(0)
	for i, own := range counts {
		lanes = f.Arith(vec.Or, lanes, f.ArithWith(vec.ShiftLeft, l.Where(limits, vec.Greater, own), i*l.Count()))
	}
	return lanes
}

// doubts counts the keys that fall short of the last word's in more than the tag's bits, and the
// neighbours among the words that are told apart: by those bits, or by their exact keys being equal.
var _ = declare(Family{
	Name: "doubts", By: "size",
	Parameters: "words, exact, keys unsafe.Pointer, last, pairs, count, losers int, keep int64", Results: "crowded, blurred int",
	Variants: forKeys(func(l vec.Lanes) {
		f, keep := l.F, l.Argument("keep")
		words, exact, keys := f.Argument("words"), f.Argument("exact"), f.Argument("keys")
		floors := loadLine(l, f.Element(words, f.Argument("last"), Group*l.Size))
		for i, word := range floors {
			floors[i] = l.Do(vec.And, word, keep)
		}
		f.Return("crowded", tallyLines(l, f.Argument("count"), f.Argument("losers"), func(counts vec.Vector, i int) {
			l.Tally(counts, floors[i], vec.Greater, f.Load(vec.At(keys, i*f.Bytes())))
		}, keys))

		pair := func(line vec.Scalar, i int) (a, b vec.Vector) {
			return f.Load(vec.At(line, i*f.Bytes())), f.Load(vec.At(line, i*f.Bytes()+Group*l.Size))
		}
		f.Return("blurred", tallyLines(l, f.Argument("pairs"), f.Argument("pairs"), func(counts vec.Vector, i int) {
			a, b := pair(words, i)
			l.Tally(counts, l.Do(vec.And, a, keep), vec.Greater, b)
			a, b = pair(exact, i)
			l.Tally(counts, a, vec.Equal, b)
		}, words, exact))
	}),
})

var _ = declare(Family{
	Name: "rebase", By: "size", Parameters: "dst, keys, floors, shifts unsafe.Pointer, count int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, keys, below := f.Argument("dst"), f.Argument("keys"), l.Constant(-1)
		floors, shifts := loadLine(l, f.Argument("floors")), loadLine(l, f.Argument("shifts"))
		f.Repeat(f.Argument("count"), func() {
			for i, floor := range floors {
				key := f.Load(vec.At(keys, i*f.Bytes()))
				height := f.Count(l.Size, l.Do(vec.ShiftRight, l.Do(vec.Sub, key, floor), shifts[i]), l.Compare(key, vec.Greater, floor))
				f.Store(vec.At(dst, i*f.Bytes()), f.Select(l.Size, l.Compare(floor, vec.Greater, key), below, height))
			}
			f.Advance(dst, Group*l.Size)
			f.Advance(keys, Group*l.Size)
		})
	}),
})

var _ = declare(Family{
	Name: "untag", By: "size", Parameters: "dst, words, bases unsafe.Pointer, count, shift, lift int, mask int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, words, bases := f.Argument("dst"), f.Argument("words"), loadLine(l, f.Argument("bases"))
		shift, lift, mask := l.Argument("shift"), l.Argument("lift"), l.Argument("mask")
		f.Repeat(f.Argument("count"), func() {
			for i, word := range loadLine(l, words) {
				tag := l.Do(vec.Xor, l.Do(vec.And, l.Do(vec.ShiftRight, word, shift), mask), mask)
				f.Store(vec.At(dst, i*f.Bytes()), l.Do(vec.Add, l.Do(vec.ShiftLeft, tag, lift), bases[i]))
			}
			f.Advance(dst, Group*l.Size)
			f.Advance(words, Group*l.Size)
		})
	}),
})

// locate looks a place's block up by trying them all, which beats a gather for so few.
var _ = declare(Family{
	Name: "locate", By: "size", Parameters: "places, starts unsafe.Pointer, count, blocks, block, lanes int",
	Variants: forKeys(func(l vec.Lanes) {
		f, pitch := l.F, Group*l.Size
		strip, stripStarts, block := f.Argument("places"), f.Argument("starts"), l.Argument("block")
		within := l.Do(vec.Sub, block, l.Constant(1))
		eachStrip(l, func() {
			line := f.Copy(strip)
			f.CountDown(f.Argument("count"), FewestLines, func() {
				places, found := loadAll(f, line, FewestLines, pitch), loadAll(f, line, FewestLines, pitch)
				starts, before := f.Copy(stripStarts), l.Constant(-1)
				f.Repeat(f.Argument("blocks"), func() {
					start := f.Load(vec.At(starts, 0))
					for i, place := range places {
						f.Set(found[i], f.Select(l.Size, l.Compare(place, vec.Greater, before), start, found[i]))
					}
					l.Update(vec.Add, before, block)
					f.Advance(starts, pitch)
				})
				for i, place := range places {
					f.Store(vec.At(line, i*pitch), l.Do(vec.Add, found[i], l.Do(vec.And, place, within)))
				}
				f.Advance(line, FewestLines*pitch)
			})
		}, strip, stripStarts)
	}),
})

// WidestInsertion is the most lines that insert finds.
const WidestInsertion = 4

// insert goes backwards, so that a key may pass its equals, and those that it starts with too.
var _ = declare(Family{
	Name: "insert", By: "size, width", Parameters: "dst, keys unsafe.Pointer, count, lanes int",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for width := 1; width <= WidestInsertion; width++ {
				add(func(f *vec.Func) { insert(f.Lanes(size), width) }, size, width)
			}
		}
	},
})

func insert(l vec.Lanes, width int) {
	f, pitch := l.F, Group*l.Size
	dst, first, one := f.Argument("dst"), f.Argument("keys"), l.Constant(1)
	eachStrip(l, func() {
		best, tags := make([]vec.Vector, width), make([]vec.Vector, width)
		for i := range best {
			best[i], tags[i] = l.Lowest(), l.Constant(0)
		}
		line, tag := f.Element(first, f.Argument("count"), pitch), l.Do(vec.Sub, l.Constant(0), l.Argument("count"))
		f.DoWhile(line, vec.Greater, first, func(vec.LeaveIf) {
			f.Advance(line, -pitch)
			key, stays := f.Load(vec.At(line, 0)), make([]vec.Mask, width)
			for i := range stays {
				stays[i] = l.Compare(best[i], vec.Greater, key)
			}
			for i := width - 1; i >= 0; i-- {
				arriving, arrivingTag := key, tag
				if i > 0 {
					arriving, arrivingTag = l.Do(vec.Min, best[i-1], key), f.Select(l.Size, stays[i-1], tag, tags[i-1])
				}
				f.Set(tags[i], f.Select(l.Size, stays[i], tags[i], arrivingTag))
				l.Update(vec.Max, best[i], arriving)
			}
			l.Update(vec.Add, tag, one)
		})
		storeAll(f, dst, tags, pitch)
	}, dst, first)
}
