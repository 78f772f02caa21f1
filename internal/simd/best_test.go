//go:build unix

package simd

import (
	"slices"
	"testing"
)

func TestFirstBest(t *testing.T) {
	testFirstBest[uint8](t)
	testFirstBest[uint16](t)
	testFirstBest[uint32](t)
	testFirstBest[uint64](t)
}

func testFirstBest[E Bits](t *testing.T) {
	random, size := seeded(), Size[E]()
	for _, c := range append(codecs(size), map[int][]Codec{1: {BoolCodec(true), BoolCodec(false)}}[size]...) {
		for trial := range 24 {
			rows, length := 1+random.IntN(BestRows), ShortestBest/size+trial/2*random.IntN(40)
			stride := length + random.IntN(3)
			src := awkward[E](random, (rows-1)*stride+length)
			if trial%3 == 0 { // Rows of a few elements, which may all be NaN.
				few := awkward[E](random, 2)
				src = slices.Repeat(few[:1], len(src))
				src[random.IntN(len(src))] = few[1]
			} else if trial%3 == 1 && c.float { // NaNs that differ, and little else.
				for i := range src {
					src[i] |= ^E(0) >> 1 &^ 0x1F
				}
			}
			places := agree(t, []any{c, rows, length}, func(f *fence) []int32 {
				return FirstBest(&fenced(f, make([]BestRoom, 1))[0], &fenced(f, src)[0], &c, rows, length, stride*size)
			})
			for row, place := range places {
				best := KeyOf(&c, src[row*stride+int(place)])
				for i, element := range src[row*stride:][:length] {
					if key := KeyOf(&c, element); key > best || key == best && i < int(place) {
						t.Fatalf("%+v: place %d of row %d beats %d", c, i, row, place)
					}
				}
			}
		}
	}
}
