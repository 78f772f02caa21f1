package kernel

import "pypto-go/internal/simd/gen/vec"

// These kernels find the lanes in which the bits that top's tags displace may have mattered.

// laneSet gathers a bit for each lane of a tile, strip after strip.
type laneSet struct{ bits, weight vec.Scalar }

func newLaneSet(f *vec.Func) laneSet { return laneSet{f.Number(0), f.Number(1)} }

// add adds some lanes of a strip, and moves on to the next.
func (s laneSet) add(l vec.Lanes, lanes vec.Scalar) {
	l.F.AddTo(s.bits, l.F.Arith(vec.Mul, lanes, s.weight))
	l.F.Set(s.weight, l.F.ArithWith(vec.ShiftLeft, s.weight, l.Count()))
}

// crowded counts the keys that fall short of the last word's in more than the tag's bits.
var _ = declare(Family{
	Name: "crowded", By: "size, stride",
	Parameters: "last, keys unsafe.Pointer, keysPitch, count, losers, lanes int, keep int64", Results: "set uint64",
	Variants: forKeysAnd([]int{1, FewestLines}, func(l vec.Lanes, stride int) {
		f := l.F
		last, strip, keep, set := f.Argument("last"), tileArgument(f, "keys"), l.Argument("keep"), newLaneSet(f)
		offsets := multiples(f, strip.pitch, stride)
		eachStrip(l, func() {
			// With two counts and one step of the pointer, no line waits for the one before.
			keys, floor, counts := f.Copy(strip.at), l.Do(vec.And, f.Load(vec.At(last, 0)), keep), []vec.Vector{l.Constant(0), l.Constant(0)}
			f.CountDown(f.Argument("count"), stride, func() {
				for i, offset := range offsets {
					l.Tally(counts[i%2], floor, vec.Greater, f.Load(vec.Address{Base: keys, Index: offset}))
				}
				f.Set(keys, f.Element(keys, strip.pitch, stride))
			})
			set.add(l, l.Where(l.Argument("losers"), vec.Greater, l.Do(vec.Add, counts[0], counts[1])))
		}, last, strip.at)
		f.Return("set", set.bits)
	}),
})

// blurred counts the neighbours among the words that are told apart: by more than the tag's bits or,
// with ties, by their exact keys being equal once those are raised to the last with the settled bits set.
var _ = declare(Family{
	Name: "blurred", By: "size, ties",
	Parameters: "words, exact unsafe.Pointer, wordsPitch, exactPitch, pairs, lanes int, keep, settled int64", Results: "set uint64",
	Variants: forKeysAnd([]int{0, 1}, func(l vec.Lanes, ties int) {
		f := l.F
		wordStrip, exactStrip, keep, set := tileArgument(f, "words"), tileArgument(f, "exact"), l.Argument("keep"), newLaneSet(f)
		pairs, settled := l.Argument("pairs"), l.Argument("settled")
		eachStrip(l, func() {
			words, counts, tallyTie := wordStrip.copy(), l.Constant(0), func() {}
			if ties == 1 {
				exact := exactStrip.copy()
				floor := l.Do(vec.Or, f.Load(vec.At(exact.below(f.Argument("pairs")).at, 0)), settled)
				above := l.Do(vec.Max, exact.read(), floor)
				tallyTie = func() {
					below := l.Do(vec.Max, exact.read(), floor)
					l.Tally(counts, above, vec.Equal, below)
					f.Set(above, below)
				}
			}
			f.Repeat(f.Argument("pairs"), func() {
				l.Tally(counts, l.Do(vec.And, words.read(), keep), vec.Greater, f.Load(vec.At(words.at, 0)))
				tallyTie()
			})
			set.add(l, l.Where(pairs, vec.Greater, counts))
		}, wordStrip.at, exactStrip.at)
		f.Return("set", set.bits)
	}),
})

// mixed collects the bits that are set, and those that are clear, in any key that agrees with the last word.
var _ = declare(Family{
	Name: "mixed", By: "size", Parameters: "last, keys unsafe.Pointer, keysPitch, count, lanes int, keep int64", Results: "set uint64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		last, strip, keep, set := f.Argument("last"), tileArgument(f, "keys"), l.Argument("keep"), newLaneSet(f)
		eachStrip(l, func() {
			keys, wanted := strip.copy(), l.Do(vec.And, f.Load(vec.At(last, 0)), keep)
			some, all := f.Copy(wanted), l.Constant(-1)
			f.Repeat(f.Argument("count"), func() {
				key := keys.read()
				agrees := l.Compare(l.Do(vec.And, key, keep), vec.Equal, wanted)
				l.Update(vec.Or, some, f.Select(l.Size, agrees, key, wanted))
				l.Update(vec.And, all, f.Select(l.Size, agrees, key, l.Constant(-1)))
			})
			set.add(l, l.Where(some, vec.Greater, all))
		}, last, strip.at)
		f.Return("set", set.bits)
	}),
})

var _ = declare(Family{
	Name: "distances", By: "size", Parameters: "keys unsafe.Pointer, pitch, count, lanes int, base int64", Results: "bits int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		line, base, bits := f.Argument("keys"), l.Argument("base"), l.Constant(0)
		f.Repeat(f.Argument("count"), func() {
			f.Cover(f.Argument("lanes"), Group, func(at vec.Scalar) {
				for _, keys := range loadAll(f, f.Element(line, at, l.Size), Group/l.Count(), f.Bytes()) {
					l.Update(vec.Or, bits, l.Do(vec.Sub, keys, base))
				}
			})
			f.AddTo(line, f.Argument("pitch"))
		})
		f.Return("bits", l.Reduce(vec.Or, bits))
	}),
})
