package engine

import (
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// Writing a tile's results can take as long as finding them. So the two usual layouts have loops
// that are unrolled along their dense direction, and step pointers rather than multiply. A pointer
// may end up outside its array, but no call follows at which the collector would see it.
// Stores to one cache line stand together, as a CPU can commit those in pairs.

// cursor is a place in the outputs, and the bytes from there to the next.
type cursor struct {
	value, index       unsafe.Pointer
	valueGap, indexGap int
}

// prefetchResults asks for a tile's outputs, unless they are written in order.
func prefetchResults(b *Batch, first, rows int) {
	if b.K < longResult && b.Values.Row == b.K*b.Element.Size() && b.Indices.Row == b.K*b.Index.Size() {
		simd.Prefetch(uintptr(b.Values.From(first, 0).Data), rows*b.Values.Row, 1, 0)
		simd.Prefetch(uintptr(b.Indices.From(first, 0).Data), rows*b.Indices.Row, 1, 0)
	}
}

// extractTile writes the elements at the positions, for the rows from first on. The positions are a
// window of the widest tile, so that their pitch is a constant.
func extractTile[K simd.Key, E simd.Bits, I indexType](b *Batch, first int, positions simd.LaneTile[K]) {
	input, values, indices := b.Input.From(first, 0), b.Values.From(first, 0), b.Indices.From(first, 0)
	size, indexSize, k := simd.Size[E](), simd.Size[I](), positions.Lines()
	rows := positions.Lanes()
	to := func(rank int) cursor {
		return cursor{values.From(0, rank).Data, indices.From(0, rank).Data, values.Row, indices.Row}
	}
	rank := 0
	switch {
	case input.Step == size && values.Step == size && indices.Step == indexSize:
		if k >= longResult {
			rank = k &^ 3
			for row := range rows {
				if k >= prefetchedResult {
					simd.Prefetch(uintptr(values.Data)+uintptr((row+2)*values.Row), k*size, 1, 0)
					simd.Prefetch(uintptr(indices.Data)+uintptr((row+2)*indices.Row), k*indexSize, 1, 0)
				}
				along := cursor{values.From(row, 0).Data, indices.From(row, 0).Data, 4 * size, 4 * indexSize}
				extractFours[K, E, I](positions.At(0, row), k/4, 4*positions.Pitch(), input.From(row, 0).Data, 0, along)
			}
		}
		for ; rank+4 <= k; rank += 4 {
			extractFours[K, E, I](positions.At(rank, 0), rows, simd.Size[K](), input.Data, input.Row, to(rank))
		}
		if rank+2 <= k {
			extractTwo[K, E, I](positions.At(rank, 0), rows, input.Data, input.Row, to(rank))
			rank += 2
		}
	case rows%2 == 0 && input.Row == size && values.Row == size && indices.Row == indexSize:
		for ; rank < k; rank++ {
			at := to(rank)
			if k > mostStreams/4 { // The next tile's results are too many streams for the CPU to follow.
				simd.Prefetch(uintptr(at.value)+uintptr(rows*size), rows*size, 1, 0)
				simd.Prefetch(uintptr(at.index)+uintptr(rows*indexSize), rows*indexSize, 1, 0)
			}
			extractLine(positions.At(rank, 0), rows, input.Data, input.Step, (*E)(at.value), (*I)(at.index))
		}
	}
	for ; rank < k; rank++ {
		extractOne[K, E, I](positions.At(rank, 0), rows, 1, 0, input, to(rank))
	}
}

func element[E simd.Bits](from unsafe.Pointer, offset int) E {
	return *(*E)(unsafe.Add(from, offset))
}

// below returns the position so many lines under another.
func below[K simd.Key](position unsafe.Pointer, lines int) int {
	return int(*(*K)(unsafe.Add(position, lines*simd.MostLanes*int(unsafe.Sizeof(K(0))))))
}

//go:noinline
//go:nocheckptr
func extractFours[K simd.Key, E simd.Bits, I indexType](position *K, count, gap int, row unsafe.Pointer, rowGap int, to cursor) {
	size := int(unsafe.Sizeof(E(0)))
	for lane := unsafe.Pointer(position); count > 0; count-- {
		values, indices := (*[4]E)(to.value), (*[4]I)(to.index)
		a, b, c, d := below[K](lane, 0), below[K](lane, 1), below[K](lane, 2), below[K](lane, 3)
		indices[0], indices[1], indices[2], indices[3] = I(a), I(b), I(c), I(d)
		values[0], values[1], values[2], values[3] = element[E](row, a*size), element[E](row, b*size), element[E](row, c*size), element[E](row, d*size)
		lane, row = unsafe.Add(lane, gap), unsafe.Add(row, rowGap)
		to.value, to.index = unsafe.Add(to.value, to.valueGap), unsafe.Add(to.index, to.indexGap)
	}
}

//go:noinline
//go:nocheckptr
func extractTwo[K simd.Key, E simd.Bits, I indexType](line *K, rows int, row unsafe.Pointer, rowGap int, to cursor) {
	size := int(unsafe.Sizeof(E(0)))
	for lane := unsafe.Pointer(line); rows > 0; rows-- {
		values, indices := (*[2]E)(to.value), (*[2]I)(to.index)
		a, b := below[K](lane, 0), below[K](lane, 1)
		values[0], values[1], indices[0], indices[1] = element[E](row, a*size), element[E](row, b*size), I(a), I(b)
		lane, row = unsafe.Add(lane, unsafe.Sizeof(K(0))), unsafe.Add(row, rowGap)
		to.value, to.index = unsafe.Add(to.value, to.valueGap), unsafe.Add(to.index, to.indexGap)
	}
}

//go:noinline
//go:nocheckptr
func extractOne[K simd.Key, E simd.Bits, I indexType](first *K, count, gap int, origin I, input array.Plane, to cursor) {
	for at := unsafe.Pointer(first); count > 0; count-- {
		position := *(*K)(at)
		at = unsafe.Add(at, gap*int(unsafe.Sizeof(position)))
		*(*E)(to.value), *(*I)(to.index) = element[E](input.Data, int(position)*input.Step), origin+I(position)
		input.Data = unsafe.Add(input.Data, input.Row)
		to.value, to.index = unsafe.Add(to.value, to.valueGap), unsafe.Add(to.index, to.indexGap)
	}
}

//go:noinline
//go:nocheckptr
func extractLine[K simd.Key, E simd.Bits, I indexType](line *K, lanes int, columns unsafe.Pointer, step int, values *E, indices *I) {
	size := int(unsafe.Sizeof(E(0)))
	for lane := 0; lane < lanes; lane += 2 {
		positions, v, to := pairAt(line, lane), pairAt(values, lane), pairAt(indices, lane)
		a, b := int(positions[0]), int(positions[1])
		v[0], v[1], to[0], to[1] = element[E](columns, a*step), element[E](columns, b*step+size), I(a), I(b)
		columns = unsafe.Add(columns, 2*size)
	}
}

func pairAt[T any](first *T, i int) *[2]T {
	return (*[2]T)(unsafe.Add(unsafe.Pointer(first), i*int(unsafe.Sizeof(*first))))
}
