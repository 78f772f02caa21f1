package engine

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// selectStaged serves rows that are not dense, by copying a tile of them at a time.
// Long rows go a segment at a time, behind the best k so far. Those come from earlier in the row
// and have their ties in order, so the earlier element still wins every tie.
func (w *worker[K, E, I]) selectStaged(b *Batch) {
	if array.Dense[E](b.Input, b.Length) {
		w.stageOutputs(b)
		return
	}
	if shortlistsColumns(b) {
		done := w.selectShortlisted(b)
		if done == b.Rows {
			return
		}
		rest := b.part(done, b.Rows-done)
		b = &rest
	}
	columns := b.Input.Row < abs(b.Input.Step)
	segment := stagedSegment(b.Length, b.K, b.rowsStagedTogether(), simd.Size[E]())
	tile := min(b.Rows, stagingTile(segment*simd.Size[E](), simd.Size[E](), columns))
	if segment == b.Length && b.hasDenseOutputs() {
		w.stageInput(b, tile)
		return
	}
	staged := Batch{
		Goal: b.Goal, Input: makePlane[E](w.Scratch, tile, segment),
		Values: makePlane[E](w.Scratch, tile, b.K), Indices: makePlane[I](w.Scratch, tile, b.K),
	}
	earlier := makePlane[I](w.Scratch, tile, b.K)

	for first := 0; first < b.Rows; first += tile {
		staged.Rows = min(tile, b.Rows-first)
		for read, held := 0, 0; read < b.Length; held = b.K {
			w.Poll()
			fresh := min(segment-held, b.Length-read)
			copyPlane[E](staged.Input, staged.Values, staged.Rows, held)
			copyPlane[E](staged.Input.From(0, held), b.Input.From(first, read), staged.Rows, fresh)
			staged.Length, staged.Indices, earlier = held+fresh, earlier, staged.Indices
			w.selectBatch(&staged)
			if held > 0 {
				restoreIndices[I](&staged, earlier, read)
			}
			read += fresh
		}
		copyPlane[E](b.Values.From(first, 0), staged.Values, staged.Rows, b.K)
		copyPlane[I](b.Indices.From(first, 0), staged.Indices, staged.Rows, b.K)
	}
}

// stageInput serves rows that are copied whole and have dense results, a tile of them at a time.
func (w *worker[K, E, I]) stageInput(b *Batch, tile int) {
	input := makePlane[E](w.Scratch, tile, b.Length)
	var r route
	var staged Batch
	for first := 0; first < b.Rows; first += tile {
		w.Poll()
		staged = b.part(first, min(tile, b.Rows-first))
		copyPlane[E](input, staged.Input, staged.Rows, b.Length)
		if staged.Input = input; first == 0 || staged.Rows < tile {
			r = chooseRoute(&staged, w.Threads)
		}
		w.follow(&staged, r)
	}
}

func (b *Batch) hasDenseOutputs() bool {
	return b.Values.Step == b.Element.Size() && b.Indices.Step == b.Index.Size() || b.K == 1
}

// stageOutputs serves dense rows whose results are not, a tile of them at a time.
func (w *worker[K, E, I]) stageOutputs(b *Batch) {
	tile := min(b.Rows, outputTile(b.K))
	values, indices := makePlane[E](w.Scratch, tile, b.K), makePlane[I](w.Scratch, tile, b.K)
	var staged Batch
	for first := 0; first < b.Rows; first += tile {
		staged = b.part(first, min(tile, b.Rows-first))
		staged.Values, staged.Indices = values, indices
		w.selectBatch(&staged)
		copyPlane[E](b.Values.From(first, 0), values, staged.Rows, b.K)
		copyPlane[I](b.Indices.From(first, 0), indices, staged.Rows, b.K)
	}
}

// copyPlane is array.Copy, with vectors where it transposes elements of the size of a key.
func copyPlane[T any](dst, src array.Plane, rows, columns int) {
	size := simd.Size[T]()
	if dst.Step != size {
		dst, src, rows, columns = dst.Transposed(), src.Transposed(), columns, rows
	}
	if size < 4 || dst.Step != size || src.Row != size || rows < 4 || columns < simd.Group || abs(src.Step) > math.MaxInt32/simd.MostLanes {
		array.Copy[T](dst, src, rows, columns)
		return
	}
	if size == 4 {
		simd.Transpose((*int32)(dst.Data), (*int32)(src.Data), columns, rows, src.Step, dst.Row)
	} else {
		simd.Transpose((*int64)(dst.Data), (*int64)(src.Data), columns, rows, src.Step, dst.Row)
	}
}

// makePlane returns dense rows. An odd number of cache lines apart, long ones and those of a
// round length do not compete for cache sets.
func makePlane[T any](scratch *arena.Arena, rows, length int) array.Plane {
	if line := 64 / simd.Size[T](); length > 16*line || length%(4*line) == 0 {
		length = simd.RoundUp(length, line) | line
	}
	return array.PlaneOf(arena.Make[T](scratch, rows*length), length)
}

// restoreIndices turns indices into k earlier winners and the elements from read on into indices
// into the whole row.
func restoreIndices[I indexType](b *Batch, earlier array.Plane, read int) {
	for i := range b.Rows {
		indices, winners := array.RowOf[I](b.Indices, i, b.K), array.RowOf[I](earlier, i, b.K)
		for j, index := range indices {
			if int(index) < b.K {
				indices[j] = winners[index]
			} else {
				indices[j] = index + I(read-b.K)
			}
		}
	}
}

// rowsStagedTogether returns the rows that share cache lines.
func (b *Batch) rowsStagedTogether() int {
	if b.Input.Row < abs(b.Input.Step) {
		return b.Rows
	}
	return 1
}
