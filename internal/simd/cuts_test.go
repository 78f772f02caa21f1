//go:build unix

package simd

import (
	"slices"
	"testing"
)

func checkCuts[K Key, E Bits](t *testing.T, infinity uint64) {
	random, size := seeded(), Size[E]()
	for count := 1; count < 200; count++ {
		c := IntegerCodec(size, random.IntN(2) == 0, random.IntN(2) == 0)
		if infinity != 0 && count%3 > 0 {
			c = FloatCodec(size, infinity, random.IntN(2) == 0, random.IntN(2) == 0)
		} else if size == 1 && count%3 == 0 {
			c = BoolCodec(random.IntN(2) == 0)
		}
		src := awkward[E](random, count)
		a, b := K(KeyOf(&c, src[0])), K(KeyOf(&c, src[count/2]))
		agree(t, count, func(f *fence) []int {
			dst := Tagged[K]{fenced(f, make([]K, count)), fenced(f, make([]int32, count))}
			n := Bracket(dst, fenced(f, src), &c, min(a, b), max(a, b))
			found := []int{n.Above, n.OnHigh, n.Inside, n.OnLow}
			for i := range n.Inside {
				found = append(found, int(dst.Keys[i]), int(dst.Tags[i]))
			}
			return found
		})
		agree(t, count, func(f *fence) []bool {
			dst := fenced(f, make([]bool, count))
			Mark(dst, fenced(f, src), &c, a)
			return dst
		})
		width := 2 + count%(Group-1)
		room := RoundUp(count*width, Group)
		padded, columns := awkward[K](random, room+2*Group), make([]K, room)
		for i := range columns {
			columns[i] = K(i % width)
		}
		agree(t, count, func(f *fence) []K {
			dst := fenced(f, make([]K, room))[:count*width]
			Standings(dst, fenced(f, padded), fenced(f, columns), width)
			return dst
		})
		agree(t, count, func(f *fence) []E {
			both := fenced(f, src)
			Magnitudes(both, both, c.float)
			return both
		})
	}
}

func TestCutKernels(t *testing.T) {
	checkCuts[int32, uint8](t, 0)
	checkCuts[int32, uint16](t, 0x7C00)
	checkCuts[int32, uint32](t, 0x7F80_0000)
	checkCuts[int64, uint64](t, 0x7FF<<52)
}

func TestEveryByteButZeroIsOneTruth(t *testing.T) {
	bytes := make([]uint8, 256)
	for i := range bytes {
		bytes[i] = uint8(i)
	}
	for _, largest := range []bool{false, true} {
		c := BoolCodec(largest)
		keys := agree(t, largest, func(f *fence) []int32 {
			dst := fenced(f, make([]int32, len(bytes)))
			Encode(dst, fenced(f, bytes), &c, []Run{{}}, len(bytes))
			return dst
		})
		if distinct := slices.Compact(keys); len(distinct) != 2 || (distinct[1] > distinct[0]) != largest {
			t.Errorf("largest=%v gives the keys %v", largest, distinct)
		}
	}
}
