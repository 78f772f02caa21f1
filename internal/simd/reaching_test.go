//go:build unix

package simd

import (
	"slices"
	"testing"
)

func checkReaching[K Key, E Bits](t *testing.T, infinity uint64) {
	random, size := seeded(), Size[E]()
	for count := 1; count < 300; count++ {
		c := IntegerCodec(size, random.IntN(2) == 0, random.IntN(2) == 0)
		if infinity != 0 && count%3 > 0 {
			c = FloatCodec(size, infinity, random.IntN(2) == 0, random.IntN(2) == 0)
		}
		src, most := awkward[E](random, count), random.IntN(count+1)
		floor, want := max(KeyOf(&c, src[0]), KeyOf(&c, src[count/2])), []int32(nil)
		for i, element := range src {
			if KeyOf(&c, element) >= floor {
				want = append(want, int32(i))
			}
		}
		got := agree(t, count, func(f *fence) []int32 {
			places, few := Reaching(fenced(f, make([]int32, most+ReachingSlack)), fenced(f, src), &c, K(floor), most, 4096)
			if few != (len(want) <= most) {
				t.Fatalf("%d places count as few: %v, with the most %d", len(want), few, most)
			}
			return places
		})
		if len(want) <= most && !slices.Equal(got, want) {
			t.Fatalf("%d elements give %v, not %v", count, got, want)
		}
	}
}

func TestReaching(t *testing.T) {
	checkReaching[int32, uint8](t, 0)
	checkReaching[int32, uint16](t, 0x7C00)
	checkReaching[int32, uint32](t, 0x7F80_0000)
	checkReaching[int64, uint64](t, 0x7FF<<52)
}

func checkReachingInColumns[K Key, E Bits](t *testing.T) {
	random := seeded()
	for _, c := range codecsWithBools(Size[E]()) {
		for trial := range 12 {
			lanes, lines := Group*(1+trial%4), 1+random.IntN(9)
			step := lanes + random.IntN(5)
			src, floors := closeRivals[E](random, &c, trial, (lines-1)*step+lanes), make([]K, lanes)
			for lane := range floors {
				floors[lane] = K(KeyOf(&c, src[lane]))<<spareBits[K, E]() + K(random.IntN(2))
			}
			agree(t, []any{c, lanes, lines}, func(f *fence) []int32 {
				room := fenced(f, make([]int32, lanes*lines))
				return slices.Clone(ReachingInColumns(room, &fenced(f, src)[0], &c, fenced(f, floors), Columns{Block: lines, Step: step * Size[E]()}))
			})
		}
	}
}

func TestReachingInColumns(t *testing.T) {
	checkReachingInColumns[int32, uint8](t)
	checkReachingInColumns[int32, uint16](t)
	checkReachingInColumns[int32, uint32](t)
	checkReachingInColumns[int64, uint64](t)
}
