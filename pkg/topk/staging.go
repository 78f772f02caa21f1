package topk

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// selectStaged serves rows that are not contiguous, by copying a tile of them at a time.
// Long rows go a segment at a time, behind the best k so far. Those come from earlier in the row
// and have their ties in order, so the earlier element still wins every tie.
func (w *worker[K, E, I]) selectStaged(run *rowRun) {
	defer w.scratch.Release(w.scratch.Mark())
	tile, segment := stagingTile(run.length, run.k, simd.Size[E]())
	tile = min(tile, run.count)
	// An odd number of cache lines apart, the rows of a tile do not compete for cache sets.
	line := 64 / simd.Size[E]()
	stride := segment
	if segment > 4*line {
		stride = simd.RoundUp(segment, line) | line
	}
	b := batch[E, I]{
		k:       run.k,
		input:   strided[E]{arena.Make[E](w.scratch, tile*stride), stride},
		values:  strided[E]{arena.Make[E](w.scratch, tile*run.k), run.k},
		indices: strided[I]{arena.Make[I](w.scratch, tile*run.k), run.k},
	}
	earlier := strided[I]{arena.Make[I](w.scratch, tile*run.k), run.k}

	for first := 0; first < run.count; first += tile {
		b.count = min(tile, run.count-first)
		for read, held := 0, 0; read < run.length; held = run.k {
			fresh := min(segment-held, run.length-read)
			copyPlane[E](b.input.plane(), b.values.plane(), b.count, held)
			copyPlane[E](b.input.plane().from(0, held), run.planes[ofInput].from(first, read), b.count, fresh)
			b.length, b.indices, earlier = held+fresh, earlier, b.indices
			w.selectBatch(&b)
			if held > 0 {
				b.restoreIndices(earlier, read)
			}
			read += fresh
		}
		copyPlane[E](run.planes[ofValues].from(first, 0), b.values.plane(), b.count, run.k)
		copyPlane[I](run.planes[ofIndices].from(first, 0), b.indices.plane(), b.count, run.k)
	}
}

// restoreIndices turns indices into k earlier winners and the elements from read on into indices
// into the whole row.
func (b *batch[E, I]) restoreIndices(earlier strided[I], read int) {
	for i := range b.count {
		indices, winners := b.indices.row(i, b.k), earlier.row(i, b.k)
		for j, index := range indices {
			if int(index) < b.k {
				indices[j] = winners[index]
			} else {
				indices[j] = index + I(read-b.k)
			}
		}
	}
}

// copyPlane copies rows by columns elements, four lines at a time along the direction in which
// src is denser, so that both sides touch several neighbours together.
func copyPlane[T any](dst, src plane, rows, columns int) {
	if columns == 1 || rows > 1 && abs(src.row) < abs(src.step) {
		dst, src, rows, columns = dst.transposed(), src.transposed(), columns, rows
	}
	row := 0
	for ; row+4 <= rows; row += 4 {
		copyFourLines[T](dst.from(row, 0), src.from(row, 0), columns)
	}
	for ; row < rows; row++ {
		to, from := dst.from(row, 0), src.from(row, 0)
		for i := range columns {
			*(*T)(unsafe.Add(to.data, i*to.step)) = *(*T)(unsafe.Add(from.data, i*from.step))
		}
	}
}

func copyFourLines[T any](dst, src plane, columns int) {
	for i := range columns {
		to, from := unsafe.Add(dst.data, i*dst.step), unsafe.Add(src.data, i*src.step)
		*(*T)(to) = *(*T)(from)
		*(*T)(unsafe.Add(to, dst.row)) = *(*T)(unsafe.Add(from, src.row))
		*(*T)(unsafe.Add(to, 2*dst.row)) = *(*T)(unsafe.Add(from, 2*src.row))
		*(*T)(unsafe.Add(to, 3*dst.row)) = *(*T)(unsafe.Add(from, 3*src.row))
	}
}
