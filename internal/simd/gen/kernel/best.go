package kernel

import "pypto-go/internal/simd/gen/vec"

// BestChunk is the bytes of a row that firstBest takes at a time. A byte can number their elements.
const BestChunk = 128

// BestRows is the most rows of firstBest.
const BestRows = 32

// firstBest notes for each lane the first chunk that has its maximum, and then reads one chunk
// again. Each step goes through all the rows, or its long wait for the one before would dominate.
// room holds three vectors for each of BestRows.
var _ = declare(Family{
	Name: "firstBest", By: "size, kind",
	Parameters: "places *int32, room, src unsafe.Pointer, codec *Codec, rows, bytes, stride, ahead int",
	Variants: func(_ vec.Target, add AddVariant) {
		eachKind(func(size, kind int) { add(func(f *vec.Func) { firstBest(f, size, kind) }, size, kind) })
	},
})

// bestFinder numbers chunks and elements backwards, so that the first of some is their maximum.
type bestFinder struct {
	codec
	elements, small vec.Lanes
	rough           func(vec.Vector) vec.Vector
	// Offsets in room: a vector of keys and one of numbers for each row, and then a key for each.
	bests, numbers, keys int
}

func firstBest(f *vec.Func, size, kind int) {
	b := bestFinder{codec: loadCodec(f, size, kind != integers), elements: f.Lanes(size), small: f.Lanes(4)}
	b.rough, b.numbers, b.keys = roughKeys(b.elements, size, kind), BestRows*f.Bytes(), 2*BestRows*f.Bytes()
	lastChunk := f.ArithWith(vec.ShiftRight, f.ArithWith(vec.Sub, f.Argument("bytes"), 1), vec.Log2(BestChunk))
	b.scan(lastChunk)
	b.foldRows(b.Lanes, vec.Max, f.ArithWith(vec.Add, f.Argument("room"), b.keys), b.bests)
	zero := b.Constant(0)
	b.eachRow(func(r bestRow) {
		loses := b.Compare(f.SplatFrom(b.Size, r.key), vec.Greater, f.Load(vec.At(r.room, b.bests)))
		f.Store(vec.At(r.room, b.numbers), f.Select(b.Size, loses, zero, f.Load(vec.At(r.room, b.numbers))))
	})
	b.foldRows(b.small, vec.Max, f.Argument("places"), b.numbers)
	b.search(lastChunk)
	b.foldRows(b.small, vec.Min, f.Argument("places"), b.numbers)
}

// bestRow is where a row has its elements, its vectors, its key and its place.
type bestRow struct {
	src, room  vec.Scalar
	key, place vec.Address
}

func (b *bestFinder) eachRow(body func(bestRow)) {
	f := b.F
	r := bestRow{f.Argument("src"), f.Argument("room"), vec.At(f.Argument("room"), b.keys), vec.At(f.Argument("places"), 0)}
	f.Repeat(f.Argument("rows"), func() {
		body(r)
		f.AddTo(r.src, f.Argument("stride"))
		f.Advance(r.room, f.Bytes())
		f.Advance(r.key.Base, b.Size)
		f.Advance(r.place.Base, 4)
	})
}

// foldRows combines the lanes of each row's vector, at an offset in room.
func (b *bestFinder) foldRows(l vec.Lanes, op vec.Op, dst vec.Scalar, offset int) {
	f, room := b.F, b.F.Argument("room")
	f.CountDown(f.Argument("rows"), l.Count(), func() {
		next := vec.At(room, offset-f.Bytes())
		f.Store(vec.At(dst, 0), l.Fold(l.Count(), func() vec.Vector {
			next.Offset += f.Bytes()
			return f.Load(next)
		}, func(x, y vec.Vector) vec.Vector { return l.Do(op, x, y) }))
		f.Advance(dst, f.Bytes())
		f.Advance(room, l.Count()*f.Bytes())
	})
}

// greatest combines a function of each vector of a chunk's rough keys, into the top of wide lanes.
func (b *bestFinder) greatest(l vec.Lanes, chunk vec.Scalar, of func(i int, keys vec.Vector) vec.Vector) vec.Vector {
	vectors := loadAll(b.F, chunk, BestChunk/b.F.Bytes(), b.F.Bytes())
	for i, v := range vectors {
		vectors[i] = of(i, b.rough(v))
	}
	for ; len(vectors) > 1; vectors = vectors[2:] {
		vectors = append(vectors, l.Do(vec.Max, vectors[0], vectors[1]))
	}
	return b.foldNarrow(vectors[0])
}

// scan starts from the floor, which spares each key that clamp.
func (b *bestFinder) scan(lastChunk vec.Scalar) {
	f := b.F
	bytes, ahead, one := f.Argument("bytes"), f.Argument("ahead"), b.Constant(1)
	floor, firstNumber := f.SplatFrom(b.Size, vec.At(f.Argument("codec"), codecFloor)), f.Splat(b.Size, lastChunk)
	b.eachRow(func(r bestRow) {
		best, found, number := f.Copy(floor), f.Copy(firstNumber), f.Copy(firstNumber)
		f.Cover(bytes, BestChunk, func(at vec.Scalar) {
			chunk := f.Arith(vec.Add, r.src, at)
			prefetch(f, f.Arith(vec.Add, chunk, ahead), 0, BestChunk)
			keys := b.greatest(b.elements, chunk, func(_ int, keys vec.Vector) vec.Vector { return keys })
			if keys = b.Shift(vec.ShiftRightSigned, keys, 8*(b.Size-b.elementSize)); b.clamps() {
				keys = b.Do(vec.Min, keys, b.ceiling)
			}
			better := b.Compare(keys, vec.Greater, best)
			f.Set(found, f.Select(b.Size, better, number, found))
			f.Set(best, b.Known(vec.Max, better, keys, best))
			b.Update(vec.Sub, number, one)
		})
		f.Store(vec.At(r.room, b.bests), best)
		f.Store(vec.At(r.room, b.numbers), found)
	})
}

// search leaves places in each row's numbers, the least of which is that of its key.
func (b *bestFinder) search(lastChunk vec.Scalar) {
	f, size := b.F, b.elementSize
	last, zero := f.ArithWith(vec.Sub, f.Argument("bytes"), BestChunk), b.Constant(0)
	floor, lowest := f.SplatFrom(size, vec.At(f.Argument("codec"), codecFloor)), b.elements.Lowest()
	var numbers []vec.Vector
	for first := 0; first < BestChunk/size; first += b.elements.Count() {
		numbers = append(numbers, b.elements.Each(func(lane int) int { return BestChunk/size - 1 - first - lane }))
	}
	b.eachRow(func(r bestRow) {
		at := f.ArithWith(vec.ShiftLeft, f.Arith(vec.Sub, lastChunk, f.LoadInt32(r.place)), vec.Log2(BestChunk))
		at = f.Choose(at, vec.Less, last, at, last)
		key := f.SplatFrom(size, r.key)
		if b.clamps() { // Rough keys below the floor are equal to it.
			key = f.Select(size, b.elements.Compare(key, vec.Greater, floor), key, lowest)
		}
		first := b.greatest(f.Lanes(min(size, 4)), f.Arith(vec.Add, r.src, at), func(i int, keys vec.Vector) vec.Vector {
			return f.Select(size, b.elements.Compare(key, vec.Greater, keys), zero, numbers[i])
		})
		end := f.Splat(4, f.ArithWith(vec.ShiftRight, f.ArithWith(vec.Add, at, BestChunk-size), vec.Log2(size)))
		f.Store(vec.At(r.room, b.numbers), b.small.Do(vec.Sub, end, b.small.Shift(vec.ShiftRight, first, 8*(b.Size-size))))
	})
}

// WideColumns is the vectors of columns that bestOfColumns takes together, where there are enough.
const WideColumns = 4

// bestOfColumns goes down some vectors of columns at a time. lanes is at least theirs.
var _ = declare(Family{
	Name: "bestOfColumns", By: "size, kind, vectors",
	Parameters: "places, src unsafe.Pointer, codec *Codec, bundles, gap, lanes, length, step, ahead int",
	Variants: func(_ vec.Target, add AddVariant) {
		eachKind(func(size, kind int) {
			for _, vectors := range []int{1, WideColumns} {
				add(func(f *vec.Func) { bestOfColumns(loadCodec(f, size, kind != integers), kind, vectors) }, size, kind, vectors)
			}
		})
	},
})

func bestOfColumns(c codec, kind, vectors int) {
	f, rough, one := c.F, roughKeys(c.Lanes, c.elementSize, kind), c.Constant(1)
	places, bundle, lanes := f.Argument("places"), f.Argument("src"), f.Argument("lanes")
	step, ahead, more := f.Argument("step"), f.Argument("ahead"), f.ArithWith(vec.Sub, f.Argument("length"), 1)
	var floor, ceiling vec.Vector
	if c.clamps() {
		floor, ceiling = c.raise(c.floor), c.raise(c.ceiling)
	}
	read := func(src vec.Scalar, i int, clamp vec.Op, bound vec.Vector) vec.Vector {
		offset := i * c.Count() * c.elementSize
		if offset%cacheLine == 0 {
			f.Prefetch(vec.Address{Base: src, Index: ahead, Offset: offset})
		}
		keys := rough(c.raise(c.load(vec.At(src, offset))))
		if bound != nil {
			return c.Do(clamp, keys, bound)
		}
		return keys
	}
	f.Repeat(f.Argument("bundles"), func() {
		f.Cover(lanes, vectors*c.Count(), func(lane vec.Scalar) {
			src, place := f.Element(bundle, lane, c.elementSize), f.Copy(one)
			best, found := make([]vec.Vector, vectors), make([]vec.Vector, vectors)
			// A later key must pass the first, so each needs only one of the two clamps.
			for i := range vectors {
				best[i], found[i] = read(src, i, vec.Max, floor), c.Constant(0)
			}
			f.Repeat(more, func() {
				f.AddTo(src, step)
				for i := range vectors {
					keys := read(src, i, vec.Min, ceiling)
					better := c.Compare(keys, vec.Greater, best[i])
					f.Set(found[i], f.Select(c.Size, better, place, found[i]))
					f.Set(best[i], c.Known(vec.Max, better, keys, best[i]))
				}
				c.Update(vec.Add, place, one)
			})
			storeAll(f, f.Element(places, lane, c.Size), found, f.Bytes())
		})
		f.Set(places, f.Element(places, lanes, c.Size))
		f.AddTo(bundle, f.Argument("gap"))
	})
}
