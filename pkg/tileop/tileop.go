// Package tileop holds the operators that top-k is built from: slices in, slices out.
//
// An Order maps elements to keys, and all else depends only on the keys' width. The operators
// are bare: their callers validate, and a broken precondition panics.
package tileop

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

type (
	// Bits is an element as it lies in memory.
	Bits = simd.Bits

	// Key is an element's place in an order; greater is better.
	// 64-bit elements have int64 keys and all others int32 keys.
	Key = simd.Key

	// Record is a key and a tag in one word. A greater key wins, then a lower tag.
	Record = simd.Record

	// Layout says how keys and tags are packed into records.
	Layout = simd.Layout

	// Order maps elements to keys.
	Order = simd.Codec

	// Scratch is a stack of working memory. The zero value is ready for use; call Free when done.
	// Slices that an operator takes from it live until Release or Free.
	Scratch = arena.Arena
)

// Index is a position in an output.
type Index interface{ int32 | int64 }

// RunLength is the number of records that BitSort sorts together.
const RunLength = simd.RunLength

// Padded returns the room for count records: whole runs.
func Padded(count int) int { return simd.RoundUp(count, RunLength) }

// NewOrder returns the order of a known type. Zeros tie, and so do NaNs, at the front or the back.
func NewOrder(t dtype.Type, largest, nanFirst bool) Order {
	if t == dtype.Bool {
		return simd.BoolCodec(largest)
	}
	if t.Infinity() == 0 {
		return simd.IntegerCodec(t.Size(), t.Signed(), largest)
	}
	return simd.FloatCodec(t.Size(), t.Infinity(), largest, nanFirst)
}

// Keys returns the keys of elements, which is not empty.
func Keys[K Key, E Bits](scratch *Scratch, elements []E, order *Order) []K {
	keys := arena.Make[K](scratch, simd.RoundUp(len(elements), simd.Group))
	simd.Encode(keys, elements, order, []simd.Run{{}}, len(elements))
	return keys[:len(elements)]
}
