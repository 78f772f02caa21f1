package kernel

import "pypto-go/internal/simd/gen/vec"

// evens writes at least a cache line, and reads twice as far.
var _ = declare(Family{
	Name: "evens", By: "size", Parameters: "dst, src unsafe.Pointer, bytes int",
	Variants: func(_ vec.Target, add AddVariant) {
		for size := 1; size <= 4; size *= 2 {
			add(func(f *vec.Func) { evens(f.Lanes(4), size) }, size)
		}
	},
})

func evens(l vec.Lanes, size int) {
	f := l.F
	dst, src := f.Argument("dst"), f.Argument("src")
	wanted := l.Constant(map[int]int{1: 0xFF00FF, 2: 0xFFFF}[size])
	f.Cover(f.Argument("bytes"), cacheLine, func(at vec.Scalar) {
		from, to := vec.At(f.Element(src, at, 2), -f.Bytes()), f.Arith(vec.Add, dst, at)
		prefetch(f, from.Base, PrefetchDistance/2, 2*cacheLine)
		next := func() vec.Vector {
			from.Offset += f.Bytes()
			if size == 4 {
				return f.Load(from)
			}
			return l.Do(vec.And, f.Load(from), wanted)
		}
		for offset := 0; offset < cacheLine; offset += f.Bytes() {
			f.Store(vec.At(to, offset), l.Fold(2, next, func(even, odd vec.Vector) vec.Vector {
				if size == 1 {
					even, odd = joinBytes(l, even), joinBytes(l, odd)
				}
				if size == 4 {
					return even
				}
				return l.Do(vec.Or, even, l.Shift(vec.ShiftLeft, odd, 16))
			}))
		}
	})
}

// joinBytes moves each lane's third byte next to its first. The others are 0.
func joinBytes(l vec.Lanes, v vec.Vector) vec.Vector {
	return l.Do(vec.And, l.Do(vec.Or, v, l.Shift(vec.ShiftRight, v, 8)), l.Constant(0xFFFF))
}
