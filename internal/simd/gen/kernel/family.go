// Package kernel holds each kernel once, for any vec.Target. What a kernel computes is defined by
// its portable twin in package simd.
package kernel

import "pypto-go/internal/simd/gen/vec"

// Family is kernels with one signature. Package simd calls them through a function of its Name,
// whose first parameters, By, choose among the variants.
type Family struct {
	Name                string
	By                  string // names of ints from 0 to 1023, as in Go
	Parameters, Results string // as in Go, of types that take 8 bytes
	// An Optional family may use extensions that its instruction set does not demand. It has no
	// Results: its function reports whether the CPU could run a variant.
	Optional bool
	// Variants calls add with each kernel and its values for By. An Optional family may give the
	// same values to several, the best first.
	Variants func(t vec.Target, add AddVariant)
}

// AddVariant generates one kernel of a family.
type AddVariant func(body func(f *vec.Func), by ...int)

// Families are all of them. Each file adds its own.
var Families []Family

func declare(family Family) bool {
	Families = append(Families, family)
	return true
}

// Constants that package simd shares.
const (
	Group      = 16
	SampleSize = 32
	MergeStep  = 16
	WidestTop  = 16
)

// forKeys returns the variants of a family that is chosen by the size of a key.
func forKeys(body func(l vec.Lanes)) func(vec.Target, AddVariant) {
	return func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			add(func(f *vec.Func) { body(f.Lanes(size)) }, size)
		}
	}
}

// forKeysAnd returns the variants of a family that is chosen by the size of a key and one of some numbers.
func forKeysAnd(numbers []int, body func(l vec.Lanes, number int)) func(vec.Target, AddVariant) {
	return func(_ vec.Target, add AddVariant) {
		for _, size := range []int{4, 8} {
			for _, number := range numbers {
				add(func(f *vec.Func) { body(f.Lanes(size), number) }, size, number)
			}
		}
	}
}

func loadAll(f *vec.Func, from vec.Scalar, count, pitch int) []vec.Vector {
	vectors := make([]vec.Vector, count)
	for i := range vectors {
		vectors[i] = f.Load(vec.At(from, i*pitch))
	}
	return vectors
}

// multiples returns the Index of an address for 0, 1 and so on times a pitch.
func multiples(f *vec.Func, pitch vec.Scalar, count int) []vec.Scalar {
	offsets := []vec.Scalar{nil, pitch}
	for len(offsets) < count {
		offsets = append(offsets, f.ArithWith(vec.Mul, pitch, len(offsets)))
	}
	return offsets[:count]
}

func storeAll(f *vec.Func, to vec.Scalar, vectors []vec.Vector, pitch int) {
	for i, v := range vectors {
		f.Store(vec.At(to, i*pitch), v)
	}
}

func setAll(f *vec.Func, dst, src []vec.Vector) {
	for i := range dst {
		f.Set(dst[i], src[i])
	}
}
