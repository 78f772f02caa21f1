package engine

import (
	"math"
	"math/bits"
	"unsafe"
)

// Sampler picks one place in each of some equal parts of a row. Sorted input is then sampled
// evenly, and no period of the input lines up with the sample.
type Sampler struct {
	part, length uint64 // part is a fraction of 2^64
	seed         uint64
}

// NewSampler returns the sampler of count places among length. Each seed gives other places.
func NewSampler(count, length int, seed uint32) Sampler {
	return Sampler{math.MaxUint64 / uint64(count), uint64(length), (uint64(seed) + 1) * 0xD1342543DE82EF95}
}

// Place returns the place in the i-th part.
func (s Sampler) Place(i int) int { return s.placeFrom(uint64(i) * s.part) }

// placeFrom takes its jitter from a square, which has no period of its own.
func (s Sampler) placeFrom(start uint64) int {
	mixed := start*0x9E3779B97F4A7C15 + s.seed
	place, _ := bits.Mul64(start+mixed*mixed>>32*(s.part>>32), s.length)
	return int(place)
}

// Sample fills sample from a row that is not empty.
func Sample[T any](sample, row []T, seed uint32) {
	s := NewSampler(len(sample), len(row), seed)
	part, first := uint64(0), unsafe.Pointer(&row[0])
	for i := range sample {
		sample[i] = *(*T)(unsafe.Add(first, uintptr(s.placeFrom(part))*unsafe.Sizeof(row[0])))
		part += s.part
	}
}
