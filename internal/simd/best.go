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
		ahead := PrefetchDistance / 4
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
