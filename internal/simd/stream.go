package simd

import (
	"cmp"
	"math"
)

// The streaming primitives: the only code that reads the input in bulk.

// Grid describes rows of whole blocks. Strides count elements of their own slice.
type Grid struct {
	Rows, Blocks, Block  int
	DstStride, SrcStride int

	Gap    int  // from one block to the next if they are apart, which takes SmallestSpacedBlock
	Raised bool // whether to write a LaneTile's keys
}

// SmallestBlock returns the least Grid.Block for elements of size bytes.
func SmallestBlock(size int) int { return max(4, 16/size) }

// SmallestSpacedBlock returns the least Grid.Block that may have a Gap.
func SmallestSpacedBlock(size int) int {
	return max(SmallestBlock(size), sets[active].vectorBytes/size)
}

// Maxima writes the best key of each block of each row.
// Block is a power of two, at least SmallestBlock, and a row has at least Group blocks.
func Maxima[K Key, E Bits](dst []K, src []E, c *Codec, g Grid) {
	size, gap, lift := Size[E](), cmp.Or(g.Gap, g.Block), One(g.Raised)*spareBits[K, E]()
	require(Size[K]() == max(4, size) && g.Rows > 0 && g.Blocks >= Group &&
		g.Block >= SmallestBlock(size) && g.Block&(g.Block-1) == 0 && (g.Gap == 0 || g.Gap > 0 && g.Block >= SmallestSpacedBlock(size)) &&
		g.DstStride >= 0 && (g.Rows-1)*g.DstStride+g.Blocks <= len(dst) &&
		g.SrcStride >= 0 && (g.Rows-1)*g.SrcStride+(g.Blocks-1)*gap+g.Block <= len(src))
	if blockBytes := g.Block * size; vectorised() {
		ahead, pace, aheadStride := uintptr(address(src))+PrefetchDistance, fullPace, g.SrcStride*size
		if g.Gap > 0 { // The reads jump about, so it prefetches as many bytes after them, in order.
			ahead, aheadStride = uintptr(address(src))+uintptr(g.Blocks*gap*size), g.Blocks*blockBytes
		} else if blockBytes >= longBlock && Tuned().StreamsUnaided {
			pace = 0
		}
		maxima(size, c.kind(), min(blockBytes, longBlock), address(dst), address(src), c,
			g.Rows, g.Blocks, blockBytes, gap*size, g.DstStride*Size[K](), g.SrcStride*size, lift, ahead, pace, aheadStride)
		return
	}
	for row := range g.Rows {
		keys, elements := dst[row*g.DstStride:][:g.Blocks], src[row*g.SrcStride:]
		for i := range keys {
			keys[i] = K(maximum(elements[i*gap:][:g.Block], c)) << lift
		}
	}
}

func maximum[E Bits](block []E, c *Codec) int64 {
	best, flip, offset := int64(math.MinInt64), E(c.flip), E(c.offset)
	if !c.float {
		for _, element := range block {
			best = max(best, signed(element^flip))
		}
		return c.clamp(best)
	}
	for _, element := range block {
		best = max(best, roughFloatKey(element, flip, offset))
	}
	return c.clamp(best)
}

// Run is a stretch to encode: where it starts in the source and in the destination.
type Run struct{ From, To int }

// Encode writes the keys of length elements for each run,
// and fills each run up to a multiple of Group with the lowest key.
func Encode[K Key, E Bits](dst []K, src []E, c *Codec, runs []Run, length int) {
	padded := RoundUp(length, Group)
	require(Size[K]() == max(4, Size[E]()) && length > 0 && length <= len(src) && padded <= len(dst))
	// A kernel reads whole groups, so it must leave alone a last group that overhangs src.
	whole := runsWithin(runs, len(src)-padded, len(dst)-padded)
	require(whole+runsWithin(runs[whole:], len(src)-length, len(dst)-padded) == len(runs))
	if !vectorised() {
		for _, run := range runs {
			encodePortable(dst[run.To:run.To+padded], src[run.From:run.From+length], c)
		}
		return
	}
	encodeVector(dst, src, c, runs[:whole], length)
	done := length &^ (Group - 1)
	encodeVector(dst, src, c, runs[whole:], done)
	for _, run := range runs[whole:] {
		var tail [Group]E
		copy(tail[:], src[run.From+done:run.From+length])
		encodeVector(dst[run.To+done:], tail[:], c, []Run{{}}, length-done)
	}
}

// runsWithin counts the leading runs that start no later than the given places.
// Inlined into Encode, its loop would spill.
//
//go:noinline
func runsWithin(runs []Run, lastFrom, lastTo int) int {
	if lastFrom < 0 {
		return 0
	}
	for i, run := range runs {
		if uint(run.From) > uint(lastFrom) || uint(run.To) > uint(lastTo) {
			return i
		}
	}
	return len(runs)
}

func encodeVector[K Key, E Bits](dst []K, src []E, c *Codec, runs []Run, length int) {
	if len(runs) > 0 && length > 0 {
		encode(Size[E](), One(c.float), address(dst), address(src), c, &runs[0], len(runs), length)
	}
}

func encodePortable[K Key, E Bits](dst []K, src []E, c *Codec) {
	keys, flip, offset := dst[:len(src)], E(c.flip), E(c.offset)
	if c.float {
		for i, element := range src {
			keys[i] = K(c.clamp(roughFloatKey(element, flip, offset)))
		}
	} else {
		for i, element := range src {
			keys[i] = K(c.clamp(signed(element ^ flip)))
		}
	}
	for i := len(src); i < len(dst); i++ {
		dst[i] = Lowest[K]()
	}
}

// Stretches are Length elements from each start, which counts units of Scale elements.
type Stretches struct {
	Starts        []int32
	Length, Scale int
}

// Sift copies to dst, in order, the keys of some stretches that reach cut.Key, tagged with their
// positions. It returns their number. dst has room for each stretch rounded up to Group. The caller
// vouches that the stretches lie in src. From the first Group that begins once cut.Ties are kept, a
// key must pass cut.Key.
func Sift[K Key, E Bits](dst Tagged[K], src []E, c *Codec, s Stretches, cut Cut[K], wanted *Wanted) (kept int) {
	room, whole := len(s.Starts)*RoundUp(s.Length, Group), s.Length&^(Group-1)
	require(Size[K]() == max(4, Size[E]()) && room <= cap(dst.Keys) && room <= cap(dst.Tags) && len(src) <= math.MaxInt32 &&
		(whole == s.Length || len(s.Starts) == 1))
	dst = Tagged[K]{dst.Keys[:room], dst.Tags[:room]}
	if int64(cut.Key) > c.ceiling {
		return 0
	}
	floor, stops := cut.Key, int64(cut.Key) == c.ceiling
	if vectorised() && len(s.Starts) > 0 && int(s.Starts[0])*s.Scale+s.Length >= Group {
		var ahead Ahead
		distance, overlap := siftDistance(whole*Size[E]()), Group-(s.Length-whole)
		if len(s.Starts) > 1 {
			ahead, distance = wanted.inputDuring(len(s.Starts)*whole*Size[E]()), 0
		}
		from, pace := ahead.take(0)
		return sift(Size[E](), c.kind(), One(s.Length == Group), address(dst.Keys), address(dst.Tags), address(src), c,
			&s.Starts[0], len(s.Starts), whole, overlap, (1<<Group)-(1<<overlap), s.Scale, distance, min(cut.Ties, room), One(stops),
			roughFloor[K, E](c, floor), roughFloor[K, E](c, floor+1), from, pace)
	}
	for _, start := range s.Starts {
		first := int(start) * s.Scale
		for j, element := range src[first:][:s.Length] {
			if j%Group == 0 && kept >= cut.Ties {
				if floor = cut.Key + 1; stops {
					return kept
				}
			}
			key := K(KeyOf(c, element))
			dst.Keys[kept], dst.Tags[kept] = key, int32(first+j)
			kept += One(key >= floor)
		}
	}
	return kept
}

// siftDistance is how far ahead a single stretch is prefetched. That is mostly a row, whose successor
// will be sampled first: fetch all of it if it fits.
func siftDistance(bytes int) int { return min(max(bytes, PrefetchDistance), 128<<10) }

// roughFloor returns what an element's key must reach before it is finished, to reach floor after.
func roughFloor[K Key, E Bits](c *Codec, floor K) int64 {
	if int64(floor) <= c.floor {
		return int64(Lowest[K]())
	}
	return int64(floor) << spareBits[K, E]()
}
