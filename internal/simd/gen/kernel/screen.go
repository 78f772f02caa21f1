package kernel

import "pypto-go/internal/simd/gen/vec"

// These kernels compare a tile of queries with each panel of a block.

// Constants of the screen, which package simd shares.
const (
	TileQueries = 8
	BlockItems  = 512
	CoarseShift = 6
)

// The places in simd's Limits and Verdicts, and the bytes of a stride.
const (
	startsAt, weightsAt, floorsAt = 0, 4 * TileQueries, 8 * TileQueries
	droppedAt                     = 4 * TileQueries * BlockItems
	panelStride, tileStride       = 2 * lineBytes, 8 * TileQueries
)

const sweepParameters = "verdicts *Verdicts, limits *Limits, panels, digits unsafe.Pointer, count, pitch, strides int, ahead uintptr, span, pace int"

// sweep holds some vectors of items against some queries, with a sum in a register for each pair.
type sweep struct {
	vec.Lanes
	rows, width int
	extended    bool
	ahead, pace vec.Scalar
}

// forTiles returns the variants for each number of queries, first with the extension.
func forTiles(extension vec.Extension, body func(s sweep)) func(vec.Target, AddVariant) {
	return func(t vec.Target, add AddVariant) {
		for rows := 1; rows <= TileQueries; rows *= 2 {
			width := min(lineBytes/t.Bytes(), 4, 16/rows)
			if t.Registers(vec.Vectors) < 32 {
				width = max(1, 4/rows)
			}
			for _, extended := range []bool{true, false} {
				if !extended || t.Offers(extension) {
					add(func(f *vec.Func) {
						body(sweep{f.Lanes(4), rows, width, extended, f.Argument("ahead"), f.Argument("pace")})
					}, rows)
				}
			}
		}
	}
}

// run has score make the values of some items of each panel, and drop the mask for each value.
func (s sweep) run(score func(items vec.Scalar) []vec.Vector, drop func(value, floor vec.Vector) vec.Mask) {
	f := s.F
	panel, values, dropped := f.Argument("panels"), f.Argument("verdicts"), f.Argument("verdicts")
	f.Repeat(f.Argument("count"), func() {
		eachColumn(f, s.width*f.Bytes(), func(column vec.Scalar) {
			scores := score(f.Arith(vec.Add, panel, column))
			for row := range s.rows {
				floor, masks := s.limit(floorsAt, row), []vec.Mask(nil)
				for i, value := range scores[row*s.width:][:s.width] {
					f.Store(vec.At(values, 4*row*BlockItems+i*f.Bytes()), value)
					masks = append(masks, drop(value, floor))
				}
				f.StoreBits(vec.At(dropped, droppedAt+row*BlockItems/8), masks)
			}
			f.Advance(values, s.width*f.Bytes())
			f.Advance(dropped, s.width*s.Count()/8)
		})
		f.AddTo(panel, f.Argument("pitch"))
	})
}

func (s sweep) limit(field, row int) vec.Vector {
	return s.F.SplatFrom(4, vec.At(s.F.Argument("limits"), field+4*row))
}

// stride adds eight bytes of each item and query to the sums.
func (s sweep) stride(sums []vec.Vector, codes, digits vec.Scalar, add vec.DotAdder, prepare func(vec.Vector) vec.Vector) {
	f, items := s.F, make([][2]vec.Vector, s.width)
	for i := range items {
		for line := range 2 {
			items[i][line] = prepare(f.Load(vec.At(codes, line*lineBytes+i*f.Bytes())))
		}
	}
	for row := range s.rows {
		query := [2]vec.Vector{f.SplatFrom(4, vec.At(digits, 8*row)), f.SplatFrom(4, vec.At(digits, 8*row+4))}
		for i, item := range items {
			add(sums[row*s.width+i], item, query)
		}
	}
}

// strides adds the next count of them, and prefetches once for each cache line that it reads.
func (s sweep) strides(sums []vec.Vector, codes, digits, count vec.Scalar, add vec.DotAdder, prepare func(vec.Vector) vec.Vector) {
	f := s.F
	gaps, lines := []vec.Scalar{nil}, 2*s.width*f.Bytes()/cacheLine
	for stream := 1; stream < lines; stream++ {
		gaps = append(gaps, f.ArithWith(vec.ShiftRight, f.ArithWith(vec.Mul, f.Argument("span"), stream), vec.Log2(lines)))
	}
	f.Repeat(count, func() {
		for _, gap := range gaps {
			f.Prefetch(vec.Address{Base: s.ahead, Index: gap})
		}
		f.AddTo(s.ahead, s.pace)
		s.stride(sums, codes, digits, add, prepare)
		f.Advance(codes, panelStride)
		f.Advance(digits, tileStride)
	})
}

var _ = declare(Family{
	Name: "screen", By: "rows", Optional: true,
	Parameters: sweepParameters + ", coarse, listed unsafe.Pointer, listedCount int",
	Variants: forTiles(vec.ByteDots, func(s sweep) {
		f := s.F
		add, prepare := f.Dots(s.extended)
		s.run(func(items vec.Scalar) (sums []vec.Vector) {
			for row := range s.rows {
				start := s.limit(startsAt, row)
				for range s.width {
					sums = append(sums, f.Copy(start))
				}
			}
			f.If(f.Argument("listedCount"), vec.Greater, nil, func() { s.startCoarsely(sums, items, add, prepare) })
			s.strides(sums, f.ArithWith(vec.Add, items, PanelHeader), f.Argument("digits"), f.Argument("strides"), add, prepare)
			for i := range s.width {
				scale := f.Load(vec.At(items, i*f.Bytes()))
				for row := range s.rows {
					sums[row*s.width+i] = s.Do(vec.FloatMul, f.ToFloat(sums[row*s.width+i]), scale)
				}
				addend := f.Load(vec.At(items, lineBytes+i*f.Bytes()))
				for row := range s.rows {
					sums[row*s.width+i] = f.MulAdd(4, addend, s.limit(weightsAt, row), sums[row*s.width+i])
				}
			}
			return sums
		}, func(bound, floor vec.Vector) vec.Mask { return s.Compare(floor, vec.FloatGreater, bound) })
	}),
})

// startCoarsely sets the sums to their starts plus the products of the listed strides' coarse digits.
func (s sweep) startCoarsely(sums []vec.Vector, items vec.Scalar, add vec.DotAdder, prepare func(vec.Vector) vec.Vector) {
	f, listed, zero := s.F, s.F.Argument("listed"), s.Constant(0)
	for _, sum := range sums {
		f.Set(sum, zero)
	}
	f.Repeat(f.Argument("listedCount"), func() {
		number := f.LoadInt32(vec.At(listed, 0))
		codes := f.ArithWith(vec.Add, f.Element(items, number, panelStride), PanelHeader)
		s.stride(sums, codes, f.Element(f.Argument("coarse"), number, tileStride), add, prepare)
		f.Advance(listed, 4)
	})
	for i, sum := range sums {
		f.Set(sum, s.Do(vec.Add, s.Shift(vec.ShiftLeft, sum, CoarseShift), s.limit(startsAt, i/s.width)))
	}
}

// mostByteStrides is how many strides a byte can count the bits of.
const mostByteStrides = 255 / 16

var _ = declare(Family{
	Name: "hamming", By: "rows", Optional: true, Parameters: sweepParameters,
	Variants: forTiles(vec.LaneCounts, func(s sweep) {
		f, size, count := s.F, 4, s.F.CountLanes
		if !s.extended {
			size, count = 1, f.ByteCounter()
		}
		add := func(sums vec.Vector, codes, digits [2]vec.Vector) {
			for i := range codes {
				f.Lanes(size).Update(vec.Add, sums, count(s.Do(vec.Xor, codes[i], digits[i])))
			}
		}
		same := func(codes vec.Vector) vec.Vector { return codes }
		s.run(func(items vec.Scalar) []vec.Vector {
			sums, digits, left := zeros(s.Lanes, s.rows*s.width), f.Argument("digits"), f.Argument("strides")
			if s.extended {
				s.strides(sums, items, digits, left, add, same)
				return sums
			}
			f.DoWhile(left, vec.Greater, nil, func(vec.LeaveIf) {
				bytes, most := zeros(s.Lanes, len(sums)), f.Number(mostByteStrides)
				s.strides(bytes, items, digits, f.Choose(left, vec.Less, most, left, most), add, same)
				for i := range sums {
					s.Update(vec.Add, sums[i], f.SumBytes(bytes[i]))
				}
				f.Advance(left, -mostByteStrides)
			})
			return sums
		}, func(distance, ceiling vec.Vector) vec.Mask { return s.Compare(distance, vec.Greater, ceiling) })
	}),
})
