package kernel

import "pypto-go/internal/simd/gen/vec"

// PrefetchDistance is in bytes. Most CPUs' own prefetcher keeps too few lines in flight for one core to reach the memory's speed,
// and stops while the kernel's caller works on a row.
const PrefetchDistance = 8192

// The kinds of maxima's elements. Floats keep the vector units busy, so each direction has its own
// kernels and saves the flip.
const (
	integers = iota
	largestFloats
	smallestFloats
)

// LongBlock is the bytes from which maxima loops over a block.
const LongBlock = 256

var _ = declare(Family{
	Name: "maxima", By: "size, kind, unrolledBytes, prefetches",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, rows, blocks, blockBytes, dstStride, srcStride int",
	Variants: func(_ vec.Target, add AddVariant) {
		for size := 1; size <= 8; size *= 2 {
			for kind := integers; kind == integers || kind <= smallestFloats && size > 1; kind++ {
				for bytes := vec.PieceBytes; bytes <= LongBlock; bytes *= 2 {
					add(func(f *vec.Func) { maxima(f, size, kind, bytes, true) }, size, kind, bytes, 1)
				}
				add(func(f *vec.Func) { maxima(f, size, kind, LongBlock, false) }, size, kind, LongBlock, 0)
			}
		}
	},
})

// maxima compares narrow elements in lanes of their own size, and widens only the results.
func maxima(f *vec.Func, size, kind, unrolledBytes int, prefetches bool) {
	c, elements := loadCodec(f, size, kind != integers), f.Lanes(size)
	greater := func(a, b vec.Vector) vec.Vector { return elements.Do(vec.Max, a, b) }
	reader := blockReader{f: f, rough: narrowRoughKeys(elements, kind), greater: greater, prefetches: prefetches}
	dstRow, srcRow, blockBytes := f.Argument("dst"), f.Argument("src"), f.Argument("blockBytes")
	nextFolded := func() vec.Vector {
		if unrolledBytes == LongBlock {
			return reader.foldLong(blockBytes)
		}
		return reader.fold(max(unrolledBytes, f.Bytes()))
	}
	// Short blocks make a whole Group of maxima at a time, or the loop would cost as much as they do.
	vectors := min(Group/c.Count(), max(1, 512/(unrolledBytes*c.Count())))
	f.Repeat(f.Argument("rows"), func() {
		f.Cover(f.Argument("blocks"), vectors*c.Count(), func(block vec.Scalar) {
			reader.start(f.Arith(vec.Add, f.Arith(vec.Mul, block, blockBytes), srcRow))
			dst := f.Element(dstRow, block, c.Size)
			for i := range vectors {
				best := c.Fold(min(unrolledBytes, f.Bytes())/c.Size, nextFolded, greater)
				for shift := 16; shift >= 8*size; shift /= 2 {
					best = greater(best, c.Shift(vec.ShiftLeft, best, shift))
				}
				f.Store(vec.At(dst, i*f.Bytes()), c.finish(best))
			}
		})
		f.AddTo(dstRow, f.Argument("dstStride"))
		f.AddTo(srcRow, f.Argument("srcStride"))
	})
}

// narrowRoughKeys returns codec.rough for lanes of the elements' own size.
func narrowRoughKeys(l vec.Lanes, kind int) func(vec.Vector) vec.Vector {
	fields := l.F.Argument("codec")
	if kind == integers {
		flip := l.F.SplatFrom(l.Size, vec.At(fields, codecFlip))
		return func(v vec.Vector) vec.Vector { return l.Do(vec.Xor, v, flip) }
	}
	offset, signBits := l.F.SplatFrom(l.Size, vec.At(fields, codecOffset)), l.Lowest()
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

	prefetches bool
}

func (r *blockReader) start(src vec.Scalar) { r.next = vec.At(src, 0) }

func (r *blockReader) fold(bytes int) vec.Vector {
	if bytes > r.f.Bytes() {
		return r.greater(r.fold(bytes/2), r.fold(bytes/2))
	}
	if r.prefetches && r.next.Offset%cacheLine == 0 {
		prefetch(r.f, r.next.Base, r.next.Offset+PrefetchDistance, 1)
	}
	v := r.f.Load(r.next)
	r.next.Offset += bytes
	return r.rough(v)
}

func (r *blockReader) foldLong(bytes vec.Scalar) vec.Vector {
	src := r.next.Base
	step := func() vec.Vector {
		v := r.fold(LongBlock / 2)
		r.f.Advance(src, r.next.Offset)
		r.start(src)
		return v
	}
	end := r.f.Arith(vec.Add, src, bytes)
	best := step()
	r.f.DoWhile(src, vec.Less, end, func(vec.LeaveIf) { r.f.Set(best, r.greater(best, step())) })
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

// siftLead is the stretches by which sift prefetches ahead.
const siftLead = 8

// sift is encode and filter in one, so that keys which fail are never stored.
var _ = declare(Family{
	Name: "sift", By: "size, float",
	Parameters: "dstKeys, dstTags, src unsafe.Pointer, codec *Codec, starts *int32, count, length, ahead, enough int, floor, laterFloor int64",
	Results:    "kept int",
	Variants: forElements(func(c codec) {
		f, tags := c.F, c.F.Lanes(4)
		out, starts, floor := newSurvivors(c.Lanes), f.Argument("starts"), c.Argument("floor")
		last, numbers, step := f.Element(starts, f.ArithWith(vec.Sub, f.Argument("count"), 1), 4), tags.Numbers(), tags.Constant(c.Count())
		enough, laterFloor := f.Element(out.tags, f.Argument("enough"), 4), c.Argument("laterFloor")
		elementAt := func(start vec.Scalar) vec.Scalar {
			return f.Element(f.Argument("src"), f.LoadInt32(vec.At(start, 0)), c.elementSize)
		}
		f.DoWhile(starts, vec.AtMost, last, func(vec.LeaveIf) {
			lead := f.ArithWith(vec.Add, starts, 4*siftLead)
			ahead := f.Arith(vec.Add, elementAt(f.Choose(lead, vec.Less, last, lead, last)), f.Argument("ahead"))
			src, places := elementAt(starts), tags.Do(vec.Add, f.SplatFrom(4, vec.At(starts, 0)), numbers)
			f.CountDown(f.Argument("length"), Group, func() {
				f.If(out.tags, vec.AtLeast, enough, func() { f.Set(floor, laterFloor) })
				prefetch(f, ahead, 0, Group*c.elementSize)
				for _, from := range c.groupAddresses(src) {
					keys := c.finish(c.rough(c.load(from)))
					out.add(keys, places, f.ArithWith(vec.Xor, c.Where(floor, vec.Greater, keys), 1<<c.Count()-1))
					tags.Update(vec.Add, places, step)
				}
				f.Advance(src, Group*c.elementSize)
				f.Advance(ahead, Group*c.elementSize)
			})
			f.Advance(starts, 4)
		})
		f.Return("kept", out.count())
	}),
})

var _ = declare(Family{
	Name: "fetch", Parameters: "from unsafe.Pointer, bytes int",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			from := f.Argument("from")
			f.CountDown(f.Argument("bytes"), 2*cacheLine, func() {
				prefetch(f, from, 0, 2*cacheLine)
				f.Advance(from, 2*cacheLine)
			})
		})
	},
})
