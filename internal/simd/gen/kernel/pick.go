package kernel

import "pypto-go/internal/simd/gen/vec"

// tags reads int32 words, and writes their tags as integers of a size.
var _ = declare(Family{
	Name: "tags", By: "size", Parameters: "dst unsafe.Pointer, words *int32, count int, mask int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		dst, words, mask := f.Argument("dst"), f.Argument("words"), l.Argument("mask")
		read := f.Load
		if l.Size == 8 {
			read = func(from vec.Address) vec.Vector { return f.LoadWidened(from, 4, l.Size, false) }
		}
		f.Cover(f.Argument("count"), Group, func(at vec.Scalar) {
			from, to := f.Element(words, at, 4), f.Element(dst, at, l.Size)
			for lane := 0; lane < Group; lane += l.Count() {
				f.Store(vec.At(to, lane*l.Size), l.Do(vec.Xor, l.Do(vec.And, read(vec.At(from, 4*lane)), mask), mask))
			}
		})
	}),
})
