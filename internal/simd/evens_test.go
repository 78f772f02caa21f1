//go:build unix

package simd

import "testing"

func TestEvens(t *testing.T) {
	testEvens[uint8](t)
	testEvens[uint16](t)
	testEvens[uint32](t)
}

func testEvens[E Bits](t *testing.T) {
	for count := 1; count < 200; count++ {
		src := awkward[E](seeded(), 2*count-1)
		agree(t, count, func(f *fence) []E {
			dst := fenced(f, make([]E, count))
			copied := Evens(dst, &fenced(f, src)[0])
			if vectorised() && count > 64 && copied == 0 {
				t.Fatalf("no kernel has served %d elements", count)
			}
			for i := copied; i < count; i++ {
				dst[i] = src[2*i]
			}
			return dst
		})
	}
}
