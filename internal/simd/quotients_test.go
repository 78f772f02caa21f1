//go:build unix

package simd

import (
	"math"
	"slices"
	"testing"
)

func checkQuotients[K Key, F Float](t *testing.T) {
	random := seeded()
	for count := 1; count < 150; count++ {
		keys, src := awkward[K](random, count), logitsOf[F](random, count)
		floor, want, onFloor, beyond := keys[random.IntN(count)], make([]F, count), 0, 0
		for i, key := range keys {
			src[i] *= F(2*random.IntN(2) - 1)
			if want[i] = F(math.Inf(-1)); key >= floor {
				want[i] = src[i] / 0.7
				onFloor, beyond = onFloor+One(key == floor), beyond+One(math.Abs(float64(want[i])) > 100)
			}
		}
		got := agree(t, count, func(f *fence) []F {
			dst := fenced(f, make([]F, count))
			onFloor, beyond := Quotients(dst, fenced(f, src), fenced(f, keys), floor, 0.7, 100)
			return append(slices.Clone(dst), F(onFloor), F(beyond))
		})
		if want = append(want, F(onFloor), F(beyond)); !slices.Equal(got, want) {
			t.Fatalf("%v give %v, not %v", src, got, want)
		}
	}
}

func TestQuotients(t *testing.T) {
	checkQuotients[int32, float32](t)
	checkQuotients[int64, float64](t)
}
