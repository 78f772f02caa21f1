//go:build unix

package engine

import (
	"testing"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

func TestShortlists(t *testing.T) {
	forEachWidth(t, testShortlists[int32, uint8], testShortlists[int32, uint16], testShortlists[int32, uint32], testShortlists[int64, uint64])
}

func testShortlists[K simd.Key, E simd.Bits](f *fence) {
	served, refused := 0, 0
	for trial := range trials(30) {
		k := 33 + f.random.IntN(60)
		b := randomBatch[E](f.random, f.take, 32+f.random.IntN(50), 40*k+f.random.IntN(500), k)
		columns := array.Plane{Data: f.take(b.Rows * b.Length * simd.Size[E]()), Row: simd.Size[E](), Step: b.Rows * simd.Size[E]()}
		array.Copy[E](columns, b.Input, b.Rows, b.Length)
		if b.Input, b.Lengths = columns, (array.Plane{}); trial%3 == 0 {
			mislead(f, b, 1+trial%2*20, E(255*simd.One(trial%9 != 3)))
		}
		checkOnEveryISA[E](f.t, b, func(scratch *arena.Arena) { workerFor[K, E](b, scratch).selectStaged(b) })

		var scratch arena.Arena
		done := workerFor[K, E](b, &scratch).selectShortlisted(b)
		served, refused = served+simd.One(done == b.Rows), refused+simd.One(done < b.Rows)
		scratch.Free()
		f.free()
	}
	if served == 0 || refused == 0 {
		f.t.Errorf("shortlists served %d batches and refused %d", served, refused)
	}
}

// mislead fills a batch with small numbers. Its last columns get another wherever they are sampled.
func mislead[E simd.Bits](f *fence, b *Batch, columns int, sampled E) {
	b.Element, b.Largest = map[int]dtype.Type{1: dtype.Uint8, 2: dtype.Uint16, 4: dtype.Uint32, 8: dtype.Uint64}[simd.Size[E]()], true
	for i := range b.Rows * b.Length {
		*array.At[E](b.Input, i%b.Rows, i/b.Rows) = E(f.random.IntN(200))
	}
	fold := columnFold(b.Length, b.K)
	for row := b.Rows - columns; row < b.Rows; row++ {
		for i := range fold.lanes * fold.depth {
			// Fewer great ones than k make a list short, and small ones make it overflow.
			if sampled == 0 || i%fold.depth == 0 {
				*array.At[E](b.Input, row, i*fold.gap) = sampled
			}
		}
	}
}
