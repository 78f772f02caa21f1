package kernel

import "pypto-go/internal/simd/gen/vec"

// A tile is lines of Group keys, in which each lane belongs to another row. These kernels fill tiles.

// eachStrip runs body for as many lanes of a tile at a time as a vector has, up to the parameter
// "lanes". It moves the pointers to each strip.
func eachStrip(l vec.Lanes, body func(), pointers ...vec.Scalar) {
	if l.Count() == Group {
		body()
		return
	}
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
	Parameters: "dst, src unsafe.Pointer, codec *Codec, offsets unsafe.Pointer, stretches, length, lanes, pitch int, ahead uintptr",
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
	strip, stripOffsets, ahead := f.Argument("dst"), f.Argument("offsets"), f.Argument("ahead")
	src, length, pitch := f.Argument("src"), f.Argument("length"), f.Argument("pitch")
	eachStrip(c.Lanes, func() {
		dst, offsets := f.Copy(strip), f.Copy(stripOffsets)
		f.Repeat(f.Argument("stretches"), func() {
			f.Cover(length, step, func(at vec.Scalar) {
				var later vec.Scalar
				if whole {
					later = f.Element(ahead, at, c.elementSize)
				} else {
					prefetch(f, ahead, 0, step*c.Count()*c.elementSize)
					f.Advance(ahead, step*c.Count()*c.elementSize)
				}
				lines := transpose(c, f.Element(src, at, c.elementSize), later, offsets, step)
				to := f.Arith(vec.Add, f.Arith(vec.Mul, at, pitch), dst)
				for _, line := range lines {
					f.Store(vec.At(to, 0), line)
					to = f.Arith(vec.Add, to, pitch)
				}
			})
			f.AddTo(dst, f.Arith(vec.Mul, length, pitch))
			f.Advance(offsets, Group*c.Size)
		})
	}, strip, stripOffsets)
}

// transpose returns the keys of the first count elements at each lane's offset from src.
// Where it loads whole vectors, it prefetches the same offsets from later.
func transpose(c codec, src, later, offsets vec.Scalar, count int) []vec.Vector {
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
			if later != nil {
				c.F.Prefetch(vec.Address{Base: later, Index: pieces[0].Index})
			}
			b.Vectors = append(b.Vectors, c.finish(c.rough(c.load(pieces[0]))))
		} else {
			b.Vectors = append(b.Vectors, c.finish(c.rough(c.F.LoadPieces(c.elementSize, pieces...))))
		}
	}
	b.Tour(nil, nil, vec.Sequence(place, place+lane))
	lines := make([]vec.Vector, count)
	for i, v := range b.Vectors {
		lines[b.Number(i, 0)] = v
	}
	return lines
}

// columnMaxima goes across all the tiles for each block, so that it reads memory in long stretches.
var _ = declare(Family{
	Name: "columnMaxima", By: "size, float",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, blocks, block, step, tiles, tileBytes, ahead int",
	Variants: forElements(func(c codec) {
		f := c.F
		line, blockStart := f.Argument("dst"), f.Argument("src")
		more, step, ahead := f.ArithWith(vec.Sub, f.Argument("block"), 1), f.Argument("step"), f.Argument("ahead")
		f.Repeat(f.Argument("blocks"), func() {
			dst, src := f.Copy(line), f.Copy(blockStart)
			f.Repeat(f.Argument("tiles"), func() {
				for i, best := range blockMaxima(c, f.Copy(src), more, step, ahead) {
					f.Store(vec.At(dst, i*f.Bytes()), c.finish(best))
				}
				f.AddTo(dst, f.Argument("tileBytes"))
				f.Advance(src, Group*c.elementSize)
			})
			f.Advance(line, Group*c.Size)
			f.AddTo(blockStart, f.Arith(vec.Mul, f.Argument("block"), step))
		})
	}),
})

// blockMaxima returns the greatest rough keys of a Group of columns, over 1+more steps from src on.
func blockMaxima(c codec, src, more, step, ahead vec.Scalar) []vec.Vector {
	read := func() (keys []vec.Vector) {
		prefetch(c.F, c.F.Arith(vec.Add, src, ahead), 0, Group*c.elementSize)
		for _, from := range c.groupAddresses(src) {
			keys = append(keys, c.rough(c.load(from)))
		}
		return keys
	}
	best := read()
	c.F.If(more, vec.Greater, nil, func() {
		c.F.Repeat(more, func() {
			c.F.AddTo(src, step)
			for i, keys := range read() {
				c.Update(vec.Max, best[i], keys)
			}
		})
	})
	return best
}

var _ = declare(Family{
	Name: "truncate", By: "size", Parameters: "keys, lengths unsafe.Pointer, first, count int, filler int64",
	Variants: forKeys(func(l vec.Lanes) {
		f := l.F
		keys, lengths := f.Argument("keys"), loadLine(l, f.Argument("lengths"))
		line, filler, one := l.Argument("first"), l.Argument("filler"), l.Constant(1)
		f.Repeat(f.Argument("count"), func() {
			for i, v := range loadLine(l, keys) {
				f.Store(vec.At(keys, i*f.Bytes()), f.Select(l.Size, l.Compare(lengths[i], vec.Greater, line), v, filler))
			}
			l.Update(vec.Add, line, one)
			f.Advance(keys, Group*l.Size)
		})
	}),
})
