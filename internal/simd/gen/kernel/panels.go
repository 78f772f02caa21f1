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

// streams prefetch at places that lie the parameter "gap" apart. See simd.Streams.
type streams struct {
	f       *vec.Func
	at, gap vec.Scalar
}

// streamsFrom starts with one of the four.
func streamsFrom(f *vec.Func, first int) streams {
	gap := f.Argument("gap")
	return streams{f, f.Arith(vec.Add, f.Argument("ahead"), f.ArithWith(vec.Mul, gap, first)), gap}
}

// pair prefetches in two of them, and moves on by a vector.
func (s streams) pair() {
	s.f.Prefetch(vec.At(s.at, 0))
	s.f.Prefetch(vec.Address{Base: s.at, Index: s.gap})
	s.f.Advance(s.at, s.f.Bytes())
}

var _ = declare(Family{
	Name: "interleave", Optional: true, Parameters: "lines, rows unsafe.Pointer, pitch, pieces int, ahead, gap uintptr",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			rows, low, high := f.Argument("rows"), streamsFrom(f, 0), streamsFrom(f, 2)
			high.gap = low.gap
			eachColumn(f, f.Bytes(), func(column vec.Scalar) {
				to := f.Arith(vec.Add, f.Argument("lines"), column)
				eachPiece(f.Lanes(4), rows, func(words [4]vec.Vector) {
					low.pair()
					high.pair()
					storeAll(f, to, words[:], lineBytes)
					f.Advance(to, 4*lineBytes)
				})
			})
		})
	},
})

// quantise makes two passes: one that centres some items into scratch and finds their peaks, and
// one that rounds. Each prefetches in two streams.
var _ = declare(Family{
	Name: "quantise", Optional: true,
	Parameters: "panel, scratch, rows, centre, factors, measures unsafe.Pointer, pitch, pieces int, ahead, gap uintptr",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			l, rows, low, high := f.Lanes(4), f.Argument("rows"), streamsFrom(f, 0), streamsFrom(f, 2)
			eachColumn(f, f.Bytes(), func(column vec.Scalar) {
				at := func(name string, offset int) vec.Address {
					return vec.Address{Base: f.Argument(name), Index: column, Offset: offset}
				}
				peak, squares := centre(l, rows, low, f.Load(at("factors", 0)))
				f.Store(at("measures", 0), squares)
				inverse := l.Do(vec.FloatDiv, single(l, 127), peak)
				f.Store(at("panel", 0), l.Do(vec.FloatDiv, single(l, 1), inverse))
				residuals := round(l, f.Arith(vec.Add, f.Argument("panel"), column), high, inverse)
				f.Store(at("measures", lineBytes), residuals)
			})
		})
	},
})

func single(l vec.Lanes, value float32) vec.Vector { return l.Constant(int(math.Float32bits(value))) }

// squarer sums squares, the even and the odd ones apart so as not to wait for each.
type squarer []vec.Vector

func (s squarer) add(f *vec.Func, i int, v vec.Vector) { f.Set(s[i%2], f.MulAdd(4, v, v, s[i%2])) }

func centre(l vec.Lanes, rows vec.Scalar, ahead streams, factors vec.Vector) (peak, squares vec.Vector) {
	f, sums := l.F, squarer(zeros(l, 2))
	peak, unsigned := f.Copy(single(l, LeastPeak)), l.Constant(math.MaxInt32)
	to, negated := f.Argument("scratch"), f.Argument("centre")
	eachPiece(l, rows, func(words [4]vec.Vector) {
		ahead.pair()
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

func round(l vec.Lanes, to vec.Scalar, ahead streams, inverse vec.Vector) (residuals vec.Vector) {
	f, sums, from := l.F, squarer(zeros(l, 2)), l.F.Argument("scratch")
	// Adding this leaves the nearest integer, plus 128, in the low byte, and zeros in the next two.
	magic, lowByte := single(l, 0x1p23+128), l.Constant(0xFF)
	f.Repeat(f.Argument("pieces"), func() {
		ahead.pair()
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
	Name: "narrow", Optional: true, Parameters: "dst, src, centre unsafe.Pointer, factor uint64, count int",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			dst, src, negated := f.Argument("dst"), f.Argument("src"), f.Argument("centre")
			l := f.Lanes(8)
			factor := l.Argument("factor")
			f.Cover(f.Argument("count"), l.Count(), func(at vec.Scalar) {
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
