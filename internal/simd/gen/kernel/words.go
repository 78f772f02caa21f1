package kernel

import (
	"slices"

	"pypto-go/internal/simd/gen/vec"
)

// pack reads simd.Squeeze by offset. Keys that are narrower than their words all fit, unsqueezed.
var _ = declare(Family{
	Name: "pack", By: "keySize, size, squeezed",
	Parameters: "dst, keys, squeeze unsafe.Pointer, count int, base int64, shift, tagBits int, firstTag int64",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, by := range [][]int{{4, 4, 0}, {4, 4, 1}, {4, 8, 0}, {8, 4, 0}, {8, 4, 1}, {8, 8, 0}, {8, 8, 1}} {
			add(func(f *vec.Func) { pack(f.Lanes(by[1]), by[0], by[2] == 1) }, by...)
		}
	},
})

func pack(l vec.Lanes, keySize int, squeezed bool) {
	f, wide := l.F, l.F.Lanes(max(keySize, l.Size))
	read := f.Load
	if keySize < l.Size {
		read = func(from vec.Address) vec.Vector { return f.LoadWidened(from, keySize, l.Size, true) }
	} else if squeezed {
		var bounds [4]vec.Vector
		for i := range bounds {
			bounds[i] = f.SplatFrom(keySize, vec.At(f.Argument("squeeze"), i*keySize))
		}
		read = func(from vec.Address) vec.Vector {
			v := f.Load(from)
			return wide.Do(vec.Add, wide.Clamp(v, bounds[0], bounds[1]), wide.Clamp(v, bounds[2], bounds[3]))
		}
	}
	dst, keys := f.Argument("dst"), f.Argument("keys")
	base, shift, tagBits := wide.Argument("base"), wide.Argument("shift"), l.Argument("tagBits")
	firstTags, step := l.Do(vec.Sub, l.Argument("firstTag"), l.Numbers()), l.Constant(l.Count())
	f.Cover(f.Argument("count"), Group, func(at vec.Scalar) {
		from, to, tags := vec.At(f.Element(keys, at, keySize), 0), f.Element(dst, at, l.Size), l.Do(vec.Sub, firstTags, f.Splat(l.Size, at))
		next := func() vec.Vector {
			v := read(from)
			from.Offset += wide.Count() * keySize
			return wide.Do(vec.ShiftRight, wide.Do(vec.Sub, v, base), shift)
		}
		for lane := 0; lane < Group; lane += l.Count() {
			if lane > 0 {
				tags = l.Do(vec.Sub, tags, step)
			}
			var v vec.Vector
			if keySize > l.Size {
				v = l.Fold(2, next, func(low, _ vec.Vector) vec.Vector { return low })
			} else {
				v = next()
			}
			f.Store(vec.At(to, lane*l.Size), l.Do(vec.Add, l.Do(vec.ShiftLeft, v, tagBits), tags))
		}
	})
}

// Each step of merge merges the records held back with the next MergeStep of the queue whose head
// is better, and writes the better half. held receives the rest.
var _ = declare(Family{
	Name: "merge", Parameters: "dst, held, a, b *Record, aCount, bCount, steps int",
	Variants: func(_ vec.Target, add AddVariant) { add(merge) },
})

func merge(f *vec.Func) {
	const stepBytes = 8 * MergeStep
	n, cells := wordNetwork(f, 8), stepBytes/f.Bytes()
	dst, a, b := f.Argument("dst"), f.Argument("a"), f.Argument("b")
	aEnd, bEnd := f.Element(a, f.Argument("aCount"), 8), f.Element(b, f.Argument("bCount"), 8)
	held, next := loadAll(f, a, cells, f.Bytes()), f.Copy(b)
	f.Advance(a, stepBytes)
	f.Advance(b, stepBytes)
	// An exhausted queue reads any record that exists, and loses.
	head := func(queue, end vec.Scalar) vec.Scalar {
		record := f.LoadScalar(vec.At(f.Choose(queue, vec.Less, end, queue, next), 0))
		return f.Choose(queue, vec.Less, end, record, f.Number(0))
	}
	f.Repeat(f.Argument("steps"), func() {
		both := slices.Clone(held)
		for _, v := range slices.Backward(loadAll(f, next, cells, f.Bytes())) {
			both = append(both, n.reversed(v))
		}
		both = n.cleanRow(both)
		storeAll(f, dst, both[:cells], f.Bytes())
		setAll(f, held, both[cells:])
		f.Advance(dst, stepBytes)

		aHead, bHead := head(a, aEnd), head(b, bEnd)
		f.Set(next, f.Choose(aHead, vec.Greater, bHead, a, b))
		f.Set(a, f.Choose(aHead, vec.Greater, bHead, f.ArithWith(vec.Add, a, stepBytes), a))
		f.Set(b, f.Choose(aHead, vec.Greater, bHead, b, f.ArithWith(vec.Add, b, stepBytes)))
	})
	storeAll(f, f.Argument("held"), held, f.Bytes())
}

// closePairs writes 64 bits at a time, and reads one word more than those.
var _ = declare(Family{
	Name: "closePairs", By: "size", Parameters: "dst *uint64, words unsafe.Pointer, count int, tagMask int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, words, tagMask := f.Argument("dst"), f.Argument("words"), l.Argument("tagMask")
		f.Repeat(f.Argument("count"), func() {
			bits := f.Number(0)
			for lane := 0; lane < 64; lane += l.Count() {
				// A sorted word is above the next with a full tag, unless the two agree in the other bits.
				next := l.Do(vec.Or, f.Load(vec.At(words, (lane+1)*l.Size)), tagMask)
				apart := l.Where(f.Load(vec.At(words, lane*l.Size)), vec.Greater, next)
				bits = f.Arith(vec.Or, bits, f.ArithWith(vec.ShiftLeft, apart, lane))
			}
			f.StoreScalar(vec.At(dst, 0), f.ArithWith(vec.Xor, bits, -1))
			f.Advance(dst, 8)
			f.Advance(words, 64*l.Size)
		})
	}),
})
