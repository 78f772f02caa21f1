// Package fused does the jobs that surround a top-k in one call: sampling, expert routing, cuts, the
// best of segments or groups, and the best of a stream of blocks.
//
// Each job is a struct of operands. RunContext checks the inputs and then works on as many threads
// as that repays, until its context ends. The caller vouches for the outputs and for alignment:
// the outputs are contiguous, have the stated size and type, and overlap nothing.
package fused

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
)

// results is room in scratch for the rows that the engine selects.
type results[T any] struct {
	values  []T
	indices []int64
}

func makeResults[T any](scratch *arena.Arena, count int) results[T] {
	return results[T]{arena.Make[T](scratch, count), arena.Make[int64](scratch, count)}
}

func (r results[T]) front(count int) results[T] {
	return results[T]{r.values[:count], r.indices[:count]}
}

// put copies other into r from a place on.
func (r results[T]) put(place int, other results[T]) {
	copy(r.values[place:], other.values)
	copy(r.indices[place:], other.indices)
}

// batch describes the selection of a goal, whose Index is Int64, into r.
func (r results[T]) batch(goal engine.Goal, input array.Plane, rows, length int) *engine.Batch {
	return &engine.Batch{
		Goal: goal, Rows: rows, Length: length,
		Input: input, Values: array.PlaneOf(r.values, goal.K), Indices: array.PlaneOf(r.indices, goal.K),
	}
}

// packed returns rows one after another, copied only if they do not lie so already.
func packed[T any](scratch *arena.Arena, p array.Plane, rows, length int) []T {
	if array.Dense[T](p, length) && (rows == 1 || p.Row == length*simd.Size[T]()) {
		return array.RowOf[T](p, 0, rows*length)
	}
	copied := arena.Make[T](scratch, rows*length)
	array.Copy[T](array.PlaneOf(copied, length), p, rows, length)
	return copied
}

// fill writes a value all over elements, by doubling while that stays in the nearest cache.
func fill[T any](elements []T, value T) {
	for done := copy(elements, []T{value}); done < len(elements); {
		done += copy(elements[done:], elements[:min(done, 256)])
	}
}

func shift(indices []int64, offset int) {
	for i := range indices {
		indices[i] += int64(offset)
	}
}

// cast reads elements as another type of the same size.
func cast[To, From any](elements []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements))
}
