package kernel

import "pypto-go/internal/simd/gen/vec"

// The kinds of maxima's elements. Floats keep the vector units busy, so each direction has its own
// kernels and saves the flip.
const (
	integers = iota
	largestFloats
	smallestFloats
)

// LongBlock is the bytes from which maxima loops over a block.
const LongBlock = 256

// eachKind calls visit with each size and kind of element.
func eachKind(visit func(size, kind int)) {
	for size := 1; size <= 8; size *= 2 {
		for kind := integers; kind == integers || kind <= smallestFloats && size > 1; kind++ {
			visit(size, kind)
		}
	}
}

var _ = declare(Family{
	Name: "maxima", By: "size, kind, unrolledBytes",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, gap, dstStride, srcStride, lift int, ahead uintptr, pace, aheadStride int",
	Variants: func(_ vec.Target, add AddVariant) {
		eachKind(func(size, kind int) {
			for bytes := max(vec.PieceBytes, 4*size); bytes <= LongBlock; bytes *= 2 {
				add(func(f *vec.Func) { maxima(f, size, kind, bytes) }, size, kind, bytes)
			}
		})
	},
})

// maxima compares narrow elements in lanes of their own size, and widens only the results.
func maxima(f *vec.Func, size, kind, unrolledBytes int) {
	c, elements := loadCodec(f, size, kind != integers), f.Lanes(size)
	greater := func(a, b vec.Vector) vec.Vector { return elements.Do(vec.Max, a, b) }
	reader := blockReader{f: f, rough: roughKeys(elements, size, kind), greater: greater, ahead: newPrefetcher(f)}
	dstRow, srcRow, aheadRow := f.Argument("dst"), f.Argument("src"), f.Argument("ahead")
	blockBytes, gap, lift := f.Argument("blockBytes"), f.Argument("gap"), c.Argument("lift")
	nextFolded := func() vec.Vector {
		if unrolledBytes < f.Bytes() {
			return reader.fold(f.Bytes())
		}
		defer reader.start(f.Arith(vec.Add, reader.next.Base, gap))
		if unrolledBytes == LongBlock {
			return reader.foldLong(blockBytes)
		}
		return reader.fold(unrolledBytes)
	}
	// Short blocks make a whole Group of maxima at a time, or the loop would cost as much as they do.
	vectors := min(Group/c.Count(), max(1, 512/(unrolledBytes*c.Count())))
	f.Repeat(f.Argument("rows"), func() {
		f.Set(reader.ahead.at, aheadRow)
		f.Cover(f.Argument("blocks"), vectors*c.Count(), func(block vec.Scalar) {
			reader.start(f.Arith(vec.Add, f.Arith(vec.Mul, block, gap), srcRow))
			dst := f.Element(dstRow, block, c.Size)
			for i := range vectors {
				best := c.foldNarrow(c.Fold(min(unrolledBytes, f.Bytes())/c.Size, nextFolded, greater))
				if best = c.finish(best); size < c.Size {
					best = c.Do(vec.ShiftLeft, best, lift)
				}
				f.Store(vec.At(dst, i*f.Bytes()), best)
			}
			if unrolledBytes < LongBlock {
				reader.ahead.catchUp()
			}
		})
		f.AddTo(dstRow, f.Argument("dstStride"))
		f.AddTo(srcRow, f.Argument("srcStride"))
		f.AddTo(aheadRow, f.Argument("aheadStride"))
	})
}

// roughKeys returns codec.rough for one kind of elements, which lie at the top of some lanes.
func roughKeys(l vec.Lanes, size, kind int) func(vec.Vector) vec.Vector {
	field := func(offset int) vec.Vector {
		return l.Shift(vec.ShiftLeft, l.F.SplatFrom(l.Size, vec.At(l.F.Argument("codec"), offset)), 8*(l.Size-size))
	}
	if kind == integers {
		flip := field(codecFlip)
		return func(v vec.Vector) vec.Vector { return l.Do(vec.Xor, v, flip) }
	}
	offset, signBits := field(codecOffset), l.Lowest()
	direction := map[int]vec.Op{largestFloats: vec.Add, smallestFloats: vec.Sub}[kind]
	return func(v vec.Vector) vec.Vector {
		return l.Do(direction, offset, l.F.SignedMagnitude(l.Size, v, signBits))
	}
}

// blockReader reduces consecutive stretches of the input to one vector of rough keys each.
type blockReader struct {
	f       *vec.Func
	rough   func(vec.Vector) vec.Vector
	greater func(a, b vec.Vector) vec.Vector
	next    vec.Address
	ahead   *prefetcher
}

func (r *blockReader) start(src vec.Scalar) { r.next = vec.At(src, 0) }

func (r *blockReader) fold(bytes int) vec.Vector {
	if bytes > r.f.Bytes() {
		return r.greater(r.fold(bytes/2), r.fold(bytes/2))
	}
	r.ahead.along(bytes)
	v := r.f.Load(r.next)
	r.next.Offset += bytes
	return r.rough(v)
}

func (r *blockReader) foldLong(bytes vec.Scalar) vec.Vector {
	src := r.next.Base
	step := func() vec.Vector {
		v := r.fold(LongBlock)
		r.f.Advance(src, r.next.Offset)
		r.start(src)
		r.ahead.catchUp()
		return v
	}
	end := r.f.Arith(vec.Add, src, bytes)
	best := step()
	r.f.If(src, vec.Less, end, func() {
		r.f.DoWhile(src, vec.Less, end, func(vec.LeaveIf) { r.f.Set(best, r.greater(best, step())) })
	})
	return best
}

// encode reads and writes whole groups.
var _ = declare(Family{
	Name: "encode", By: "size, float",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, runs *Run, count, length int",
	Variants: forElements(func(c codec) {
		f := c.F
		runs, length := f.Argument("runs"), f.Argument("length")
		whole, tail := f.ArithWith(vec.And, length, -Group), f.ArithWith(vec.And, length, Group-1)
		f.Repeat(f.Argument("count"), func() {
			src := f.Element(f.Argument("src"), f.LoadScalar(vec.At(runs, 0)), c.elementSize)
			dst := f.Element(f.Argument("dst"), f.LoadScalar(vec.At(runs, 8)), c.Size)
			f.Advance(runs, 16)
			f.If(whole, vec.Greater, nil, func() {
				f.CountDown(whole, Group, func() {
					prefetch(f, src, PrefetchDistance, Group*c.elementSize)
					encodeGroup(c, dst, src, nil)
					f.Advance(src, Group*c.elementSize)
					f.Advance(dst, Group*c.Size)
				})
			})
			f.If(tail, vec.Greater, nil, func() { encodeGroup(c, dst, src, f.Splat(c.Size, tail)) })
		})
	}),
})

// encodeGroup writes the lowest key past the first count, unless count is nil.
func encodeGroup(c codec, dst, src vec.Scalar, count vec.Vector) {
	for i, from := range c.groupAddresses(src) {
		keys := c.finish(c.rough(c.load(from)))
		if count != nil {
			places := c.Each(func(lane int) int { return i*c.Count() + lane })
			keys = c.F.Select(c.Size, c.Compare(count, vec.Greater, places), keys, c.Lowest())
		}
		c.F.Store(vec.At(dst, i*c.F.Bytes()), keys)
	}
}
