//go:build unix

package simd

import (
	"slices"
	"testing"
)

func TestPick(t *testing.T) {
	testPick[uint8, int32](t)
	testPick[uint16, int64](t)
	testPick[uint32, int32](t)
	testPick[uint32, int64](t)
	testPick[uint64, int64](t)
}

func testPick[E Bits, I int32 | int64](t *testing.T) {
	const mask = 255
	random := seeded()
	row, shuffled := awkward[E](random, mask+1), make([]int32, mask+1)
	for i, position := range random.Perm(len(shuffled)) {
		shuffled[i] = int32(position)
	}
	for count := 1; count < 200; count++ {
		words := make([]int32, count)
		for i := range words {
			words[i] = int32(random.Uint32())
		}
		for _, positions := range [][]int32{nil, shuffled} {
			wantValues, wantIndices := make([]E, count), make([]I, count)
			for i, word := range words {
				position := mask - word&mask
				if positions != nil {
					position = positions[position]
				}
				wantValues[i], wantIndices[i] = row[position], I(position)
			}
			agree(t, count, func(f *fence) []I {
				values, indices := fenced(f, make([]E, count)), fenced(f, make([]I, count))
				Pick(values, indices, fenced(f, row), fenced(f, words), mask, positions)
				if !slices.Equal(values, wantValues) || !slices.Equal(indices, wantIndices) {
					t.Fatalf("%d words gave %v at %v, want %v at %v", count, values, indices, wantValues, wantIndices)
				}
				return indices
			})
		}
	}
}
