//go:build unix

package simd

import (
	"cmp"
	"math"
	"testing"
)

func codecs(size int) (all []Codec) {
	infinities := map[int][]uint64{2: {0x7C00, 0x7F80}, 4: {0x7F8 << 20}, 8: {0x7FF << 52}}
	for _, largest := range []bool{true, false} {
		for _, flag := range []bool{true, false} {
			all = append(all, IntegerCodec(size, flag, largest))
			for _, infinity := range infinities[size] {
				all = append(all, FloatCodec(size, infinity, largest, flag))
			}
		}
	}
	return all
}

func TestFloatKeysKeepTheOrder(t *testing.T) {
	values := awkward[uint32](seeded(), 300)
	values = append(values, 0, 1, 1<<31, 1<<31+1, 0x7F800000, 0xFF800000, 0x7F800001, 0xFFFFFFFF, 0x7FFFFFFF)
	for mode := range 4 {
		largest, nanBest := mode&1 == 0, mode&2 == 0
		c := FloatCodec(4, 0x7F800000, largest, nanBest)
		for _, a := range values {
			for _, b := range values {
				x, y := float64(math.Float32frombits(a)), float64(math.Float32frombits(b))
				want := cmp.Compare(x, y) // NaN least
				if hasNaN := math.IsNaN(x) || math.IsNaN(y); hasNaN && nanBest || !hasNaN && !largest {
					want = -want
				}
				if got := cmp.Compare(KeyOf(&c, a), KeyOf(&c, b)); got != want {
					t.Fatalf("largest %v, NaN best %v: %#x against %#x gives %d", largest, nanBest, a, b, got)
				}
			}
		}
	}
}

func TestMaxima(t *testing.T) {
	testMaxima[int32, uint8](t)
	testMaxima[int32, uint16](t)
	testMaxima[int32, uint32](t)
	testMaxima[int64, uint64](t)
}

func testMaxima[K Key, E Bits](t *testing.T) {
	random := seeded()
	for _, c := range codecs(Size[E]()) {
		for block := SmallestBlock(Size[E]()); block <= 512; block *= 2 {
			for _, blocks := range []int{16, 17, 23, 31, 32, 33} {
				g := Grid{Rows: 1 + random.IntN(3), Blocks: blocks, Block: block, DstStride: blocks + random.IntN(3),
					SrcStride: random.IntN(2 * blocks * block), Raised: blocks%2 == 0}
				if block*Size[E]() >= 64 && random.IntN(2) == 0 {
					g.Gap = 1 + random.IntN(2*block)
				}
				src := awkward[E](random, (g.Rows-1)*g.SrcStride+(blocks-1)*cmp.Or(g.Gap, block)+block)
				agree(t, []any{c, g}, func(f *fence) []K {
					dst := fenced(f, make([]K, (g.Rows-1)*g.DstStride+blocks))
					Maxima(dst, fenced(f, src), &c, g)
					return dst
				})
			}
		}
	}
}

func TestEncode(t *testing.T) {
	testEncode[int32, uint8](t)
	testEncode[int32, uint16](t)
	testEncode[int32, uint32](t)
	testEncode[int64, uint64](t)
}

func testEncode[K Key, E Bits](t *testing.T) {
	random := seeded()
	for _, c := range codecs(Size[E]()) {
		for length := 1; length <= 70; length++ {
			rows, padded := 1+random.IntN(4), RoundUp(length, Group)
			src, runs := awkward[E](random, rows*length), make([]Run, rows)
			for i, row := range random.Perm(rows) {
				runs[i] = Run{row * length, row * padded}
			}
			keys := agree(t, []any{c, length}, func(f *fence) []K {
				dst := fenced(f, make([]K, rows*padded))
				Encode(dst, fenced(f, src), &c, fenced(f, runs), length)
				return dst
			})
			for i, element := range src {
				if got := keys[i/length*padded+i%length]; int64(got) != KeyOf(&c, element) {
					t.Fatalf("%+v: %#x has the key %d", c, element, got)
				}
			}
		}
	}
}

func TestSift(t *testing.T) {
	testSift[int32, uint8](t)
	testSift[int32, uint16](t)
	testSift[int32, uint32](t)
	testSift[int64, uint64](t)
}

func testSift[K Key, E Bits](t *testing.T) {
	random := seeded()
	for _, c := range codecs(Size[E]()) {
		for length := 1; length <= 50; length++ {
			scale := 1 + random.IntN(2)
			src, starts := awkward[E](random, length+3*scale), []int32{3}
			for length%Group == 0 && len(starts) < length/3 {
				starts = append(starts, random.Int32N(4))
			}
			floor, room := K(KeyOf(&c, src[random.IntN(len(src))])), len(starts)*RoundUp(length, Group)
			floor = []K{floor, floor, floor + 1, Lowest[K](), Highest[K]()}[random.IntN(5)]
			agree(t, []any{c, length}, func(f *fence) (result []K) {
				dst := Tagged[K]{fenced(f, make([]K, room)), fenced(f, make([]int32, room))}
				for i := range Sift(dst, fenced(f, src), &c, Stretches{fenced(f, starts), length, scale}, Cut[K]{floor, length % 20}, new(Wanted)) {
					result = append(result, dst.Keys[i], K(dst.Tags[i]))
				}
				return result
			})
		}
	}
}
