package array

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func TestCopyServesAnyStrides(t *testing.T) {
	testCopy[uint8](t)
	testCopy[uint32](t)
}

func testCopy[T uint8 | uint32](t *testing.T) {
	random, size := rand.New(rand.NewPCG(1, 2)), int(unsafe.Sizeof(T(0)))
	for range 2000 {
		rows, columns := random.IntN(1<<random.IntN(9)), random.IntN(1<<random.IntN(9))
		layout := func() (row, step int, memory []T) {
			near, gap := 1+random.IntN(3), random.IntN(2)
			if row, step = near*columns+gap, near; random.IntN(2) == 0 {
				row, step = near, near*rows+gap
			}
			return row, step, make([]T, rows*row+columns*step+1)
		}
		srcRow, srcStep, src := layout()
		dstRow, dstStep, dst := layout()
		for i := range src {
			src[i] = T(random.Uint32())
		}
		want := slices.Clone(dst)
		for i := range rows * columns {
			want[i/columns*dstRow+i%columns*dstStep] = src[i/columns*srcRow+i%columns*srcStep]
		}
		Copy[T](Plane{unsafe.Pointer(&dst[0]), dstRow * size, dstStep * size}, Plane{unsafe.Pointer(&src[0]), srcRow * size, srcStep * size}, rows, columns)
		if !slices.Equal(dst, want) {
			t.Fatalf("%d x %d, from strides %d, %d to %d, %d", rows, columns, srcRow, srcStep, dstRow, dstStep)
		}
	}
}
