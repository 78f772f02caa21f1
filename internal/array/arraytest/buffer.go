// Package arraytest makes arrays of any element type for tests.
package arraytest

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/pkg/dtype"
)

// Buffer is a contiguous array whose elements are read and written as bits.
type Buffer struct {
	array.Array
	Bytes []byte
}

// NewBuffer returns zeros.
func NewBuffer(t dtype.Type, shape ...int) Buffer {
	size := t.Size()
	for _, extent := range shape {
		size *= extent
	}
	data := unsafe.Pointer(&make([]uint64, size/8+2)[0])
	return Buffer{array.Contiguous(data, t, shape...), unsafe.Slice((*byte)(data), size)}
}

// Len returns the number of elements.
func (b Buffer) Len() int { return len(b.Bytes) / b.DType.Size() }

// Get returns an element.
func (b Buffer) Get(i int) (bits uint64) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&bits)), b.DType.Size()), b.Bytes[i*b.DType.Size():])
	return bits
}

// Set writes an element.
func (b Buffer) Set(i int, bits uint64) {
	copy(b.Bytes[i*b.DType.Size():], unsafe.Slice((*byte)(unsafe.Pointer(&bits)), b.DType.Size()))
}

// Patterns make the bits of element i of a type that is drop bits short of 64.
var Patterns = []struct {
	Name string
	bits func(random *rand.Rand, i, drop int) uint64
}{
	{"random", func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() }},
	{"ascending", func(_ *rand.Rand, i, _ int) uint64 { return uint64(i) }},
	{"descending", func(_ *rand.Rand, i, _ int) uint64 { return uint64(1<<20 - i) }},
	{"constant", func(*rand.Rand, int, int) uint64 { return 7 }},
	{"periodic", func(_ *rand.Rand, i, _ int) uint64 { return uint64(i % 32) }},
	{"few values", func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(3) - 1 + r.Uint64N(2)<<63>>drop }},
	{"mostly zero", func(r *rand.Rand, _, _ int) uint64 { return r.Uint64() * (r.Uint64N(50) / 49) }},
	{"clusters", func(r *rand.Rand, _, drop int) uint64 { return r.Uint64N(4)<<62>>drop + r.Uint64N(200) }},
}

// Fill writes one of the Patterns.
func Fill(b Buffer, pattern int, random *rand.Rand) {
	for i := range b.Len() {
		b.Set(i, Patterns[pattern].bits(random, i, 64-8*b.DType.Size()))
	}
}

// LogUniform returns a size from 1 to limit.
func LogUniform(random *rand.Rand, limit int) int {
	return min(limit, int(math.Pow(float64(limit+1), random.Float64())))
}
