package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/pkg/dtype"
)

func normalVectors(r *rand.Rand, count, d int) array.Array {
	elements := make([]float32, count*d)
	for i := range elements {
		elements[i] = float32(r.NormFloat64())
	}
	return array.Contiguous(unsafe.Pointer(&elements[0]), dtype.FP32, count, d)
}

// BenchmarkRoutes is for profiles, and for the figures in costs.go.
func BenchmarkRoutes(b *testing.B) {
	for _, c := range [][4]int{
		{1, 200_000, 48, 10}, {1, 100_000, 384, 10}, {8, 100_000, 384, 10}, {32, 200_000, 64, 10}, {500, 100_000, 64, 10},
		{500, 100_000, 64, 100}, {500, 30_000, 384, 10}, {128, 30_000, 1536, 100}, {1000, 2000, 128, 5}, {256, 10_000, 128, 5000},
	} {
		b.Run(fmt.Sprintf("%dx%dx%dk%d", c[0], c[1], c[2], c[3]), func(b *testing.B) {
			r := rand.New(rand.NewPCG(1, 2))
			s := Search{Items: Items{Vectors: normalVectors(r, c[1], c[2])}, Queries: normalVectors(r, c[0], c[2]), K: c[3]}
			s.Scores, s.Indices = unsafe.Pointer(&make([]float32, c[0]*c[3])[0]), unsafe.Pointer(&make([]int, c[0]*c[3])[0])
			for i, name := range []string{"direct", "quantising", "prepared"} {
				if s.forced = direct + route(i); s.forced == prepared {
					s.Prepared = make([]byte, PreparedBytes(Dot, c[1], c[2]))
					if err := (&Preparation{Items: s.Items}).RunContext(context.Background()); err != nil {
						b.Fatal(err)
					}
				}
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if err := s.RunContext(context.Background()); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}
