//go:build unix

package simd

import (
	"math/rand/v2"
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
	for _, c := range codecsWithBools(size) {
		for trial := range 24 {
			rows, length := 1+random.IntN(BestRows), ShortestBest/size+trial/2*random.IntN(40)
			stride := length + random.IntN(3)
			src := closeRivals[E](random, &c, trial, (rows-1)*stride+length)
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

func codecsWithBools(size int) []Codec {
	return append(codecs(size), map[int][]Codec{1: {BoolCodec(true), BoolCodec(false)}}[size]...)
}

func closeRivals[E Bits](random *rand.Rand, c *Codec, trial, count int) []E {
	src := awkward[E](random, count)
	if trial%3 == 0 { // Rows of a few elements, which may all be NaN.
		few := awkward[E](random, 2)
		src = slices.Repeat(few[:1], len(src))
		src[random.IntN(len(src))] = few[1]
	} else if trial%3 == 1 && c.float { // NaNs that differ, and little else.
		for i := range src {
			src[i] |= ^E(0) >> 1 &^ 0x1F
		}
	}
	return src
}

func TestBestOfColumns(t *testing.T) {
	testBestOfColumns[int32, uint8](t)
	testBestOfColumns[int32, uint16](t)
	testBestOfColumns[int32, uint32](t)
	testBestOfColumns[int64, uint64](t)
}

func testBestOfColumns[K Key, E Bits](t *testing.T) {
	random, size := seeded(), Size[E]()
	for _, c := range codecsWithBools(size) {
		for trial := range 24 {
			count, lanes, length := 1+random.IntN(3), Group+trial*random.IntN(9), 2+random.IntN(9)
			step, gap := 1+random.IntN(2*lanes), random.IntN(200)
			src := closeRivals[E](random, &c, trial, (count-1)*gap+(length-1)*step+lanes)
			b := Bundles{Count: count, Gap: gap * size, Lanes: lanes, Length: length, Step: step * size}
			agree(t, []any{c, b}, func(f *fence) []K {
				places := fenced(f, make([]K, count*lanes))
				BestOfColumns(places, &fenced(f, src)[0], &c, b)
				return slices.Clone(places)
			})
		}
	}
}
