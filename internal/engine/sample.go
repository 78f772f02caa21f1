package engine

import (
	"math"
	"math/bits"
)

// Sampler picks one place in each of some equal parts of a row. Sorted input is then sampled
// evenly, and no period of the input lines up with the sample.
type Sampler struct {
	part, length uint64 // part is a fraction of 2^64
	seed         uint32
}

// NewSampler returns the sampler of count places among length. Each seed gives other places.
func NewSampler(count, length int, seed uint32) Sampler {
	return Sampler{math.MaxUint64 / uint64(count), uint64(length), seed * 0x2C1B3C6D}
}

// Place returns the place in the i-th part.
func (s Sampler) Place(i int) int {
	mixed := (uint32(i) + s.seed) * 0x9E3779B9
	mixed = (mixed ^ mixed>>15) * 0x85EBCA6B
	place, _ := bits.Mul64(uint64(i)*s.part+s.part>>32*uint64(mixed), s.length)
	return int(place)
}

// Sample fills sample from a row that is not empty.
func Sample[T any](sample, row []T, seed uint32) {
	s := NewSampler(len(sample), len(row), seed)
	for i := range sample {
		sample[i] = row[s.Place(i)]
	}
}
