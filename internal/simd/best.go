package simd

import (
	"math"
	"unsafe"
)

// BestRoom is the memory that FirstBest works in.
type BestRoom struct {
	vectors [3 * BestRows][64]byte
	places  [BestRows]int32
}

// FirstBest returns the place of the first best key in each of some rows, which start stride bytes
// apart. The caller vouches for them.
func FirstBest[E Bits](room *BestRoom, src *E, c *Codec, rows, length, stride int) []int32 {
	bytes, places := length*Size[E](), room.places[:rows]
	require(rows > 0 && bytes >= ShortestBest && length <= math.MaxInt32)
	if vectorised() {
		ahead := PrefetchDistance
		if bytes < ahead && stride > 2*bytes { // The memory between the rows is of no use.
			ahead = stride * (ahead / bytes)
		}
		firstBest(Size[E](), c.kind(), &places[0], unsafe.Pointer(room), unsafe.Pointer(src), c, rows, bytes, stride, ahead)
		return places
	}
	for i := range places {
		row := unsafe.Slice((*E)(unsafe.Add(unsafe.Pointer(src), i*stride)), length)
		place := 0
		for best := maximum(row, c); place < length-1 && KeyOf(c, row[place]) != best; {
			place++
		}
		places[i] = int32(place)
	}
	return places
}

// Bundles describes columns: Count bundles, Gap bytes apart, of Lanes columns that lie side by side.
// Each column has Length elements, Step bytes apart.
type Bundles struct {
	Count, Gap, Lanes int
	Length, Step      int
	Ahead             int // the bytes from each read to its prefetch
}

// VectorLanes returns the keys in a vector, for elements of size bytes: the least Bundles.Lanes.
func VectorLanes(size int) int { return max(1, sets[active].vectorBytes/max(4, size)) }

// BestOfColumns writes the place of the first best key in each column, of at least 2 elements. The
// caller vouches for them.
func BestOfColumns[K Key, E Bits](places []K, src *E, c *Codec, b Bundles) {
	size := Size[E]()
	require(Size[K]() == max(4, size) && b.Count > 0 && b.Lanes >= VectorLanes(size) && b.Count*b.Lanes <= len(places) && b.Length > 1)
	if vectorised() {
		vectors, wide := 1, wideColumns*VectorLanes(size)
		if b.Lanes >= wide && 4*RoundUp(b.Lanes, wide) <= 5*RoundUp(b.Lanes, VectorLanes(size)) {
			vectors = wideColumns
		}
		bestOfColumns(size, c.kind(), vectors, address(places), unsafe.Pointer(src), c, b.Count, b.Gap, b.Lanes, b.Length, b.Step, b.Ahead)
		return
	}
	for i := range places[:b.Count*b.Lanes] {
		column, best := unsafe.Add(unsafe.Pointer(src), i/b.Lanes*b.Gap+i%b.Lanes*size), int64(0)
		for place := range b.Length {
			if key := KeyOf(c, *(*E)(unsafe.Add(column, place*b.Step))); place == 0 || key > best {
				best, places[i] = key, K(place)
			}
		}
	}
}
