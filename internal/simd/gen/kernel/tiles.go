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

// gather loads a piece from each row, so that only the pieces need transposing.
var _ = declare(Family{
	Name: "gather", By: "size, float",
	Parameters: "dst, src unsafe.Pointer, codec *Codec, offsets unsafe.Pointer, stretches, length, lanes int, ahead uintptr",
	Variants: forElements(func(c codec) {
		f, pitch := c.F, Group*c.Size
		strip, stripOffsets, ahead := f.Argument("dst"), f.Argument("offsets"), f.Argument("ahead")
		src, length := f.Argument("src"), f.Argument("length")
		eachStrip(c.Lanes, func() {
			dst, offsets := f.Copy(strip), f.Copy(stripOffsets)
			f.Repeat(f.Argument("stretches"), func() {
				f.Cover(length, vec.PieceBytes/c.Size, func(at vec.Scalar) {
					lines := transposePieces(c, f.Element(src, at, c.elementSize), offsets)
					storeAll(f, f.Element(dst, at, pitch), lines, pitch)
					prefetch(f, ahead, 0, len(lines)*c.Count()*c.elementSize)
					f.Advance(ahead, len(lines)*c.Count()*c.elementSize)
				})
				f.Set(dst, f.Element(dst, length, pitch))
				f.Advance(offsets, pitch)
			})
		}, strip, stripOffsets)
	}),
})

// transposePieces returns the keys of the first few elements at each lane's offset from src.
func transposePieces(c codec, src, offsets vec.Scalar) []vec.Vector {
	// A key's number has its place in the piece below, and its lane of the tile above.
	perPiece := vec.PieceBytes / c.Size
	place, lane := vec.Log2(perPiece), vec.Log2(c.Count())
	b := vec.Block{
		Lanes: c.Lanes, IndexBits: vec.Sequence(place, 2*place),
		LaneBits: append(vec.Sequence(0, place), vec.Sequence(2*place, place+lane)...),
	}
	loadOffset := map[int]func(vec.Address) vec.Scalar{4: c.F.LoadInt32, 8: c.F.LoadScalar}[c.Size]
	for first := range perPiece {
		var pieces []vec.Address
		for lane := first; lane < c.Count(); lane += perPiece {
			pieces = append(pieces, vec.Address{Base: src, Index: loadOffset(vec.At(offsets, c.Size*lane))})
		}
		b.Vectors = append(b.Vectors, c.finish(c.rough(c.F.LoadPieces(c.elementSize, pieces...))))
	}
	b.Tour(nil, nil, vec.Sequence(place, place+lane))
	lines := make([]vec.Vector, perPiece)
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
