package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// LongestPaired is the longest row in which comparing all pairs beats selecting.
const LongestPaired = 8

// MarkShortRows writes whether each element is among the best k of its row. The rows lie one after
// another, and have 2 to LongestPaired elements.
func MarkShortRows[K simd.Key, E simd.Bits](scratch *arena.Arena, mask []bool, rows []E, length int, codec *simd.Codec, k int) {
	defer scratch.Release(scratch.Mark())
	step := min(length*8*simd.Group, simd.RoundUp(len(rows), simd.Group))
	padded, columns, standings := arena.Make[K](scratch, step+2*simd.Group), arena.Make[K](scratch, step), arena.Make[K](scratch, step)
	for i := range min(length, step) {
		columns[i] = K(i)
	}
	for done := length; done < step; done *= 2 {
		copy(columns[done:], columns[:done])
	}
	signed := simd.IntegerCodec(simd.Size[K](), true, true)
	for first := 0; first < len(rows); first += step {
		count := min(step, len(rows)-first)
		simd.Encode(padded[simd.Group:], rows[first:], codec, []simd.Run{{}}, count)
		simd.Standings(standings[:count], padded, columns, length)
		if simd.Size[K]() == 4 {
			simd.Mark(mask[first:][:count], bitsOf[uint32](standings[:count]), &signed, K(1-k))
		} else {
			simd.Mark(mask[first:][:count], bitsOf[uint64](standings[:count]), &signed, K(1-k))
		}
	}
}
