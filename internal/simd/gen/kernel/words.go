package kernel

import (
	"slices"

	"pypto-go/internal/simd/gen/vec"
)

// pack reads simd.Squeeze by offset. Keys that are narrower than their words all fit, unsqueezed.
var _ = declare(Family{
	Name: "pack", By: "keySize, size",
	Parameters: "dst, keys, squeeze unsafe.Pointer, count int, base int64, shift, tagBits int, firstTag int64",
	Variants: func(_ vec.Target, add AddVariant) {
		for _, sizes := range [][]int{{4, 4}, {4, 8}, {8, 8}} {
			add(func(f *vec.Func) { pack(f.Lanes(sizes[1]), sizes[0]) }, sizes...)
		}
	},
})

func pack(l vec.Lanes, keySize int) {
	f := l.F
	read := func(from vec.Address) vec.Vector { return f.LoadWidened(from, keySize, l.Size, true) }
	if squeeze := f.Argument("squeeze"); keySize == l.Size {
		var bounds [4]vec.Vector
		for i := range bounds {
			bounds[i] = f.SplatFrom(l.Size, vec.At(squeeze, i*l.Size))
		}
		read = func(from vec.Address) vec.Vector {
			v := f.Load(from)
			return l.Do(vec.Add, l.Clamp(v, bounds[0], bounds[1]), l.Clamp(v, bounds[2], bounds[3]))
		}
	}
	dst, keys := f.Argument("dst"), f.Argument("keys")
	base, shift, tagBits := l.Argument("base"), l.Argument("shift"), l.Argument("tagBits")
	firstTags := l.Do(vec.Sub, l.Argument("firstTag"), l.Numbers())
	f.Cover(f.Argument("count"), l.Count(), func(at vec.Scalar) {
		v := l.Do(vec.ShiftRight, l.Do(vec.Sub, read(vec.At(f.Element(keys, at, keySize), 0)), base), shift)
		v = l.Do(vec.Add, l.Do(vec.ShiftLeft, v, tagBits), l.Do(vec.Sub, firstTags, f.Splat(l.Size, at)))
		f.Store(vec.At(f.Element(dst, at, l.Size), 0), v)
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

// closePairs reads whole vectors, and may list places past count.
var _ = declare(Family{
	Name: "closePairs", By: "size", Parameters: "dst *int32, words unsafe.Pointer, count int, tagMask int64", Results: "found int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, words, tagMask := f.Argument("dst"), f.Argument("words"), l.Argument("tagMask")
		places := counter(l, l.Constant(0))
		f.CountDown(f.Argument("count"), l.Count(), func() {
			pair := loadAll(f, words, 2, l.Size)
			same := l.Where(l.Do(vec.Or, pair[0], tagMask), vec.Equal, l.Do(vec.Or, pair[1], tagMask))
			f.StorePart(vec.At(dst, 0), f.Compressor(4, same)(places()), 4*l.Count())
			f.Set(dst, f.Element(dst, f.CountBits(same), 4))
			f.Advance(words, f.Bytes())
		})
		f.Return("found", f.ArithWith(vec.ShiftRight, f.Arith(vec.Sub, dst, f.Argument("dst")), 2))
	}),
})
