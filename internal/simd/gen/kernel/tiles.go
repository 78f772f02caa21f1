package kernel

import "pypto-go/internal/simd/gen/vec"

// A tile is lines of keys, in which each lane belongs to another row. These kernels fill tiles.

// cursor is a line of a simd.LaneTile, from some lane on.
type cursor struct {
	f         *vec.Func
	at, pitch vec.Scalar
}

// tileArgument returns the start of a parameter, whose pitch is another parameter.
func tileArgument(f *vec.Func, name string) cursor {
	return cursor{f, f.Argument(name), f.Argument(name + "Pitch")}
}

func (c cursor) copy() cursor { return cursor{c.f, c.f.Copy(c.at), c.pitch} }

// below returns the cursor so many lines further down.
func (c cursor) below(lines vec.Scalar) cursor {
	return cursor{c.f, c.f.Arith(vec.Add, c.f.Arith(vec.Mul, lines, c.pitch), c.at), c.pitch}
}

// read returns a vector, and moves down a line.
func (c cursor) read() vec.Vector {
	v := c.f.Load(vec.At(c.at, 0))
	c.f.AddTo(c.at, c.pitch)
	return v
}

// write stores vectors, and moves down a line after each.
func (c cursor) write(vectors ...vec.Vector) {
	for _, v := range vectors {
		c.f.Store(vec.At(c.at, 0), v)
		c.f.AddTo(c.at, c.pitch)
	}
}

// eachStrip runs body for as many lanes of a tile at a time as a vector has, up to the parameter
// "lanes". It moves the pointers to each strip.
func eachStrip(l vec.Lanes, body func(), pointers ...vec.Scalar) {
	l.F.CountDown(l.F.Argument("lanes"), l.Count(), func() {
		body()
		for _, pointer := range pointers {
			l.F.Advance(pointer, l.F.Bytes())
		}
	})
}

// gather loads a piece from each row and transposes the pieces or, if whole, does so with vectors.
// That takes more shuffles, but far fewer loads.
var _ = declare(Family{
	Name: "gather", By: "whole, size, float",
	Parameters: "dst, src, offsets unsafe.Pointer, codec *Codec, dstPitch, offsetsPitch, stretches, length, lanes int, ahead uintptr, pace int",
	Variants: func(t vec.Target, add AddVariant) {
		for whole := range min(2, t.Bytes()/vec.PieceBytes) {
			forElements(func(c codec) { gather(c, whole == 1) })(t, func(body func(*vec.Func), by ...int) {
				add(body, append([]int{whole}, by...)...)
			})
		}
	},
})

func gather(c codec, whole bool) {
	f, step := c.F, vec.PieceBytes/c.Size
	if whole {
		step = c.Count()
	}
	strip, stripOffsets, ahead := tileArgument(f, "dst"), f.Argument("offsets"), newPrefetcher(f)
	src, length, finish := f.Argument("src"), f.Argument("length"), c.raisedFinish()
	keys := func(elements vec.Vector) vec.Vector {
		ahead.farAlong(c.Count() * c.elementSize)
		return finish(c.rough(elements))
	}
	eachStrip(c.Lanes, func() {
		dst, offsets := strip.copy(), f.Copy(stripOffsets)
		f.Repeat(f.Argument("stretches"), func() {
			f.Cover(length, step, func(at vec.Scalar) {
				lines := transpose(c, f.Element(src, at, c.elementSize), offsets, step, keys)
				dst.below(at).write(lines...)
				ahead.catchUp()
			})
			f.Set(dst.at, dst.below(length).at)
			f.AddTo(offsets, f.Argument("offsetsPitch"))
		})
	}, strip.at, stripOffsets)
}

// transpose returns the keys of the first count elements at each lane's offset from src.
func transpose(c codec, src, offsets vec.Scalar, count int, keys func(vec.Vector) vec.Vector) []vec.Vector {
	// A key's number has its place among the count below, and its lane of the tile above.
	place, lane := vec.Log2(count), vec.Log2(c.Count())
	b := vec.Block{
		Lanes: c.Lanes, IndexBits: vec.Sequence(place, 2*place),
		LaneBits: append(vec.Sequence(0, place), vec.Sequence(2*place, place+lane)...),
	}
	loadOffset := map[int]func(vec.Address) vec.Scalar{4: c.F.LoadInt32, 8: c.F.LoadScalar}[c.Size]
	for first := range count {
		var pieces []vec.Address
		for lane := first; lane < c.Count(); lane += count {
			pieces = append(pieces, vec.Address{Base: src, Index: loadOffset(vec.At(offsets, c.Size*lane))})
		}
		if len(pieces) == 1 {
			b.Vectors = append(b.Vectors, keys(c.load(pieces[0])))
		} else {
			b.Vectors = append(b.Vectors, keys(c.F.LoadPieces(c.elementSize, pieces...)))
		}
	}
	b.Tour(nil, nil, vec.Sequence(place, place+lane))
	return b.ByNumber()
}

// columnMaxima goes across all the lanes for each block, so that it reads memory in long stretches.
var _ = declare(Family{
	Name: "columnMaxima", By: "size, kind",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, dstPitch, blocks, block, step, lanes, ahead int",
	Variants: func(_ vec.Target, add AddVariant) {
		eachKind(func(size, kind int) {
			add(func(f *vec.Func) { columnMaxima(f, size, kind) }, size, kind)
		})
	},
})

// columnMaxima compares narrow elements in lanes of their own size.
func columnMaxima(f *vec.Func, size, kind int) {
	c, elements := loadCodec(f, size, kind != integers), f.Lanes(size)
	rough, finish := roughKeys(elements, size, kind), c.raisedFinish()
	line, blockStart := f.Argument("dst"), f.Argument("src")
	more, step, ahead := f.ArithWith(vec.Sub, f.Argument("block"), 1), f.Argument("step"), f.Argument("ahead")
	f.Repeat(f.Argument("blocks"), func() {
		dst, src := f.Copy(line), f.Copy(blockStart)
		f.CountDown(f.Argument("lanes"), Group, func() {
			for i, best := range widened(c, blockMaxima(elements, rough, f.Copy(src), more, step, ahead), dst) {
				f.Store(vec.At(dst, i*f.Bytes()), finish(best))
			}
			f.Advance(dst, Group*c.Size)
			f.Advance(src, Group*size)
		})
		f.AddTo(line, f.Argument("dstPitch"))
		f.AddTo(blockStart, f.Arith(vec.Mul, f.Argument("block"), step))
	})
}

// blockMaxima returns the greatest rough keys of a Group of columns, over 1+more steps from src on.
func blockMaxima(l vec.Lanes, rough func(vec.Vector) vec.Vector, src, more, step, ahead vec.Scalar) []vec.Vector {
	f, bytes := l.F, Group*l.Size
	read := func() (keys []vec.Vector) {
		prefetch(f, f.Arith(vec.Add, src, ahead), 0, bytes)
		for at := 0; at < bytes; at += f.Bytes() {
			keys = append(keys, rough(f.LoadPart(vec.At(src, at), min(bytes, f.Bytes()))))
		}
		return keys
	}
	best := read()
	f.If(more, vec.Greater, nil, func() {
		f.Repeat(more, func() {
			f.AddTo(src, step)
			for i, keys := range read() {
				l.Update(vec.Max, best[i], keys)
			}
		})
	})
	return best
}

// widened raises a Group of narrow rough keys into lanes of their own, by way of some memory.
func widened(c codec, narrow []vec.Vector, memory vec.Scalar) (keys []vec.Vector) {
	if c.elementSize == c.Size {
		return narrow
	}
	for i, v := range narrow {
		c.F.StorePart(vec.At(memory, i*c.F.Bytes()), v, min(Group*c.elementSize, c.F.Bytes()))
	}
	for _, from := range c.groupAddresses(memory) {
		keys = append(keys, c.raise(c.load(from)))
	}
	return keys
}

var _ = declare(Family{
	Name: "truncate", By: "size", Parameters: "keys, lengths unsafe.Pointer, keysPitch, first, count, lanes int",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		strip, lengths, filler, one := tileArgument(f, "keys"), f.Argument("lengths"), l.Lowest(), l.Constant(1)
		eachStrip(l, func() {
			keys, length, line := strip.copy(), f.Load(vec.At(lengths, 0)), l.Argument("first")
			f.Repeat(f.Argument("count"), func() {
				keys.write(f.Select(l.Size, l.Compare(length, vec.Greater, line), f.Load(vec.At(keys.at, 0)), filler))
				l.Update(vec.Add, line, one)
			})
		}, strip.at, lengths)
	}),
})
