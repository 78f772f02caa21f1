package kernel

import (
	"math"

	"pypto-go/internal/simd/gen/vec"
)

// These kernels fill panels, which package simd describes.

// Constants of panels, which package simd shares.
const (
	PanelItems = 32
	LeastPeak  = 0x1p-40
	// PanelHeader is the bytes before the codes: two float32 for each item, and a line to spare.
	PanelHeader = 2*4*PanelItems + cacheLine

	lineBytes = 4 * PanelItems // four bytes of every item
)

// eachPiece calls visit for each 16 bytes of as many rows as a vector has lanes, with their four
// words in four vectors. It moves rows on to the next ones.
func eachPiece(l vec.Lanes, rows vec.Scalar, visit func(words [4]vec.Vector)) {
	f, pitch := l.F, l.F.Argument("pitch")
	offsets := []vec.Scalar{nil, pitch, f.Arith(vec.Add, pitch, pitch), f.ArithWith(vec.Mul, pitch, 3)}
	var starts []vec.Scalar
	for range l.Count() / 4 {
		starts = append(starts, f.Copy(rows))
		f.Set(rows, f.Element(rows, pitch, 4))
	}
	f.Repeat(f.Argument("pieces"), func() {
		// Bits 0 and 1 of a value's number give its word, and the others its row.
		b := vec.Block{Lanes: l, IndexBits: []int{2, 3}, LaneBits: []int{0, 1, 4, 5}[:vec.Log2(l.Count())]}
		for _, offset := range offsets {
			var from []vec.Address
			for _, start := range starts {
				from = append(from, vec.Address{Base: start, Index: offset})
			}
			b.Vectors = append(b.Vectors, f.LoadPieces(4, from...))
		}
		b.Tour(nil, nil, vec.Sequence(2, 2+len(b.LaneBits)))
		var words [4]vec.Vector
		for i, v := range b.Vectors {
			words[b.Number(i, 0)] = v
		}
		visit(words)
		for _, start := range starts {
			f.Advance(start, vec.PieceBytes)
		}
	})
}

// eachColumn runs body with the offset, in a line, of each vector's worth of a panel's items.
func eachColumn(f *vec.Func, bytes int, body func(column vec.Scalar)) {
	column := f.Number(0)
	if bytes == lineBytes {
		body(column)
		return
	}
	f.CountDown(f.Number(lineBytes), bytes, func() {
		body(column)
		f.Advance(column, bytes)
	})
}

// stream prefetches so many bytes, and moves the pointer past them.
func stream(f *vec.Func, ahead vec.Scalar, bytes int) {
	prefetch(f, ahead, 0, bytes)
	f.Advance(ahead, bytes)
}

var _ = declare(Family{
	Name: "interleave", Optional: true, Parameters: "lines, rows unsafe.Pointer, pitch, pieces int, ahead uintptr",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			rows, ahead := f.Argument("rows"), f.Argument("ahead")
			eachColumn(f, f.Bytes(), func(column vec.Scalar) {
				to := f.Arith(vec.Add, f.Argument("lines"), column)
				eachPiece(f.Lanes(4), rows, func(words [4]vec.Vector) {
					stream(f, ahead, 4*f.Bytes())
					storeAll(f, to, words[:], lineBytes)
					f.Advance(to, 4*lineBytes)
				})
			})
		})
	},
})

// quantise makes two passes: one that centres some items into scratch and finds their peaks, and
// one that rounds. Each prefetches half of the next rows.
var _ = declare(Family{
	Name: "quantise", Optional: true,
	Parameters: "panel, scratch, rows, centre, factors, measures unsafe.Pointer, pitch, pieces int, ahead uintptr",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			l, rows, ahead := f.Lanes(4), f.Argument("rows"), f.Argument("ahead")
			eachColumn(f, f.Bytes(), func(column vec.Scalar) {
				at := func(name string, offset int) vec.Address {
					return vec.Address{Base: f.Argument(name), Index: column, Offset: offset}
				}
				peak, squares := centre(l, rows, ahead, f.Load(at("factors", 0)))
				f.Store(at("measures", 0), squares)
				inverse := l.Do(vec.FloatDiv, single(l, 127), peak)
				f.Store(at("panel", 0), l.Do(vec.FloatDiv, single(l, 1), inverse))
				residuals := round(l, f.Arith(vec.Add, f.Argument("panel"), column), ahead, inverse)
				f.Store(at("measures", lineBytes), residuals)
			})
		})
	},
})

func single(l vec.Lanes, value float32) vec.Vector { return l.Constant(int(math.Float32bits(value))) }

// squarer sums squares, the even and the odd ones apart so as not to wait for each.
type squarer []vec.Vector

func (s squarer) add(f *vec.Func, i int, v vec.Vector) { f.Set(s[i%2], f.MulAdd(4, v, v, s[i%2])) }

func centre(l vec.Lanes, rows, ahead vec.Scalar, factors vec.Vector) (peak, squares vec.Vector) {
	f, sums := l.F, squarer(zeros(l, 2))
	peak, unsigned := f.Copy(single(l, LeastPeak)), l.Constant(math.MaxInt32)
	to, negated := f.Argument("scratch"), f.Argument("centre")
	eachPiece(l, rows, func(words [4]vec.Vector) {
		stream(f, ahead, max(cacheLine, 2*f.Bytes()))
		for i, x := range words {
			y := f.MulAdd(4, x, factors, f.SplatFrom(4, vec.At(negated, 4*i)))
			f.Store(vec.At(to, i*f.Bytes()), y)
			sums.add(f, i, y)
			l.Update(vec.Max, peak, l.Do(vec.And, y, unsigned))
		}
		f.Advance(to, 4*f.Bytes())
		f.Advance(negated, vec.PieceBytes)
	})
	return peak, l.Do(vec.FloatAdd, sums[0], sums[1])
}

func round(l vec.Lanes, to, ahead vec.Scalar, inverse vec.Vector) (residuals vec.Vector) {
	f, sums, from := l.F, squarer(zeros(l, 2)), l.F.Argument("scratch")
	// Adding this leaves the nearest integer, plus 128, in the low byte, and zeros in the next two.
	magic, lowByte := single(l, 0x1p23+128), l.Constant(0xFF)
	f.Repeat(f.Argument("pieces"), func() {
		stream(f, ahead, 2*f.Bytes()&^(cacheLine-1))
		var codes vec.Vector
		for i, y := range loadAll(f, from, 4, f.Bytes()) {
			z := l.Do(vec.FloatMul, y, inverse)
			rounded := l.Do(vec.FloatAdd, z, magic)
			sums.add(f, i, l.Do(vec.FloatSub, z, l.Do(vec.FloatSub, rounded, magic)))
			switch shifted := l.Shift(vec.ShiftLeft, rounded, 8*i); i {
			case 0:
				codes = shifted
			case 1:
				codes = f.AndOr(codes, lowByte, shifted)
			default:
				codes = l.Do(vec.Or, codes, shifted)
			}
		}
		f.Store(vec.At(to, PanelHeader), codes)
		f.Advance(to, lineBytes)
		f.Advance(from, 4*f.Bytes())
	})
	return l.Do(vec.FloatAdd, sums[0], sums[1])
}

var _ = declare(Family{
	Name: "narrow", Optional: true, Parameters: "dst, src, centre unsafe.Pointer, factor uint64, count int, ahead uintptr",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			dst, src, negated, ahead := f.Argument("dst"), f.Argument("src"), f.Argument("centre"), f.Argument("ahead")
			l := f.Lanes(8)
			factor := l.Argument("factor")
			f.Cover(f.Argument("count"), l.Count(), func(at vec.Scalar) {
				f.Prefetch(vec.At(f.Element(ahead, at, 8), 0))
				y := f.MulAdd(8, f.Load(vec.At(f.Element(src, at, 8), 0)), factor, f.Load(vec.At(f.Element(negated, at, 8), 0)))
				f.StoreSingles(vec.At(f.Element(dst, at, 4), 0), y)
			})
		})
	},
})

var _ = declare(Family{
	Name: "widenBytes", By: "signed", Optional: true, Parameters: "dst, src unsafe.Pointer, count int",
	Variants: func(_ vec.Target, add AddVariant) {
		for signed := range 2 {
			add(func(f *vec.Func) {
				dst, src := f.Argument("dst"), f.Argument("src")
				f.Cover(f.Argument("count"), f.Lanes(4).Count(), func(at vec.Scalar) {
					f.Store(vec.At(f.Element(dst, at, 4), 0), f.ToFloat(f.LoadWidened(vec.Address{Base: src, Index: at}, 1, 4, signed == 1)))
				})
			}, signed)
		}
	},
})
