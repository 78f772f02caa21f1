package simd

import (
	"math"
	"unsafe"
)

// The streaming primitives: the only code that reads the input in bulk.

// Grid describes rows of whole blocks. Strides count elements of their own slice.
type Grid struct {
	Rows, Blocks, Block  int
	DstStride, SrcStride int
}

// SmallestBlock returns the least Grid.Block for elements of size bytes.
func SmallestBlock(size int) int { return max(4, 16/size) }

// Maxima writes the best key of each block of each row.
// Block is a power of two, at least SmallestBlock, and a row has at least Group blocks.
func Maxima[K Key, E Bits](dst []K, src []E, c *Codec, g Grid) {
	require(Size[K]() == max(4, Size[E]()) && g.Rows > 0 && g.Blocks >= Group &&
		g.Block >= SmallestBlock(Size[E]()) && g.Block&(g.Block-1) == 0 &&
		g.DstStride >= 0 && (g.Rows-1)*g.DstStride+g.Blocks <= len(dst) &&
		g.SrcStride >= 0 && (g.Rows-1)*g.SrcStride+g.Blocks*g.Block <= len(src))
	if blockBytes := g.Block * Size[E](); vectorised() {
		maxima(Size[E](), c.kind(), min(blockBytes, longBlock), one(blockBytes < longBlock || !streamsUnaided), address(dst), address(src), c,
			g.Rows, g.Blocks, blockBytes, g.DstStride*Size[K](), g.SrcStride*Size[E]())
		return
	}
	for row := range g.Rows {
		keys, elements := dst[row*g.DstStride:][:g.Blocks], src[row*g.SrcStride:]
		for i := range keys {
			keys[i] = K(maximum(elements[i*g.Block:][:g.Block], c))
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
		encode(Size[E](), one(c.float), address(dst), address(src), c, &runs[0], len(runs), length)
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

// Sift copies to dst, in order, the keys that reach floor among length elements from each start,
// tagged with their positions. It returns their number. dst has room for each stretch rounded up to
// Group. The caller vouches that the stretches lie in src. From the first Group that begins once
// enough are kept, a key must pass floor, if any can.
func Sift[K Key, E Bits](dst Tagged[K], src []E, c *Codec, starts []int32, length int, floor K, enough int) (kept int) {
	room, whole := len(starts)*RoundUp(length, Group), length&^(Group-1)
	require(Size[K]() == max(4, Size[E]()) && room <= cap(dst.Keys) && room <= cap(dst.Tags) && len(src) <= math.MaxInt32 &&
		(whole == length || len(starts) == 1))
	dst = Tagged[K]{dst.Keys[:room], dst.Tags[:room]}
	laterFloor := floor + K(one(floor < Highest[K]()))
	if !vectorised() {
		whole = 0
	} else if whole > 0 && len(starts) > 0 {
		kept = sift(Size[E](), one(c.float), address(dst.Keys), address(dst.Tags), address(src), c,
			&starts[0], len(starts), whole, siftAhead(len(starts), length*Size[E]()), min(enough, room), int64(floor), int64(laterFloor))
	}
	for i := 0; whole < length && i < len(starts); i++ {
		first := int(starts[i]) + whole
		for j, element := range src[first:][:length-whole] {
			if j%Group == 0 && kept >= enough {
				floor = laterFloor
			}
			key := K(KeyOf(c, element))
			dst.Keys[kept], dst.Tags[kept] = key, int32(first+j)
			kept += one(key >= floor)
		}
	}
	return kept
}

// siftAhead is the distance to prefetch, beyond the kernel's own lead in a list of stretches. A
// single stretch is mostly a row, whose successor will be sampled first: fetch all of it if it fits.
func siftAhead(stretches, bytes int) int {
	if stretches > 1 {
		return 0
	}
	return min(max(bytes, PrefetchDistance), 128<<10)
}

// Prefetch asks for memory that will be used soon. It changes nothing, and cannot fault.
func Prefetch(from unsafe.Pointer, bytes int) {
	if vectorised() {
		fetch(from, bytes)
	}
}
