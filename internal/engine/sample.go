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
func (s Sampler) Place(i int) int { return s.placeFrom(uint64(i)*s.part, s.jitter(i)) }

// jitter is a square, which has no period of its own.
func (s Sampler) jitter(i int) uint64 {
	mixed := uint64(i)*s.part*0x9E3779B97F4A7C15 + s.seed
	return mixed * mixed
}

func (s Sampler) placeFrom(start, jitter uint64) int {
	place, _ := bits.Mul64(start+jitter>>32*(s.part>>32), s.length)
	return int(place)
}

// Sample fills sample from a row that is not empty. It steps from square to square by their differences.
func Sample[T any](sample, row []T, seed uint32) {
	s, first := NewSampler(len(sample), len(row), seed), unsafe.Pointer(&row[0])
	start, jitter, rise, bend := uint64(0), s.jitter(0), s.jitter(1)-s.jitter(0), s.jitter(2)-2*s.jitter(1)+s.jitter(0)
	for i := range sample {
		sample[i] = *(*T)(unsafe.Add(first, uintptr(s.placeFrom(start, jitter))*unsafe.Sizeof(row[0])))
		start, jitter, rise = start+s.part, jitter+rise, rise+bend
	}
}
