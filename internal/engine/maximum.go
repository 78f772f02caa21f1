package engine

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// These routes serve a k of 1 with a running maximum, along a row or down the columns.

// selectMaxima takes dense rows, and reads their results while a batch of them is still in the cache.
func (w *worker[K, E, I]) selectMaxima(b *Batch) {
	room := &arena.Make[simd.BestRoom](w.Scratch, 1)[0]
	for first, rows := 0, min(simd.BestRows, 1+longestRevisited/(b.Length*simd.Size[E]())); first < b.Rows; first += rows {
		input := b.Input.From(first, 0)
		places := simd.FirstBest(room, (*E)(input.Data), &w.codec, min(rows, b.Rows-first), b.Length, input.Row)
		extractOne[int32, E, I](&places[0], len(places), 1, 0, input, b.cursorAt(first))
	}
}

func (b *Batch) cursorAt(row int) cursor {
	return cursor{b.Values.From(row, 0).Data, b.Indices.From(row, 0).Data, b.Values.Row, b.Indices.Row}
}

// selectColumnMaxima takes short rows, or bundles of them. Where they start close together, every
// element between them heads a column too, whose result is dropped. Otherwise each gets whole vectors.
func (w *worker[K, E, I]) selectColumnMaxima(b *Batch) {
	size, width := simd.Size[E](), max(1, b.width)
	gap, lanes := b.Input.Row/size, max(width, simd.VectorLanes(size))
	apart, rows, tile := gap >= lanes, b.Rows, columnTile(b)
	if apart {
		gap, rows = lanes, rows-simd.One(width < lanes) // The last one's idle lanes would leave the input.
	} else if tile = simd.RoundUp(tile, simd.Group); rows < simd.Group {
		rows = 0
	}
	var rest Batch
	for row := rows; row < b.Rows; row++ {
		rest = b.columnsOf(row)
		w.selectBatch(&rest)
	}
	tile = min(rows, tile)
	places := arena.Make[K](w.Scratch, tile*gap+width)
	columns := simd.Bundles{Gap: b.Input.Row, Length: b.Length, Step: b.Input.Step, Ahead: min(tile*b.Input.Row, max(b.Input.Row, leastPrefetched))}
	for next := 0; next < rows; next += tile {
		w.Poll()
		count := min(tile, max(rows-next, simd.Group))
		if columns.Count, columns.Lanes = count, lanes; !apart {
			columns.Count, columns.Lanes = 1, (count-1)*gap+width
		}
		first := min(next, rows-count)
		input, to := b.Input.From(first, 0), b.cursorAt(first)
		simd.BestOfColumns(places, (*E)(input.Data), &w.codec, columns)
		for column := range width {
			input, to := input, to
			input.Data, to.value, to.index = unsafe.Add(input.Data, column*size), unsafe.Add(to.value, column*size), unsafe.Add(to.index, column*simd.Size[I]())
			extractOne[K, E, I](&places[column], count, gap, 0, input, to)
		}
	}
}

// columnsOf returns the batch of one bundle's columns.
func (b *Batch) columnsOf(bundle int) Batch {
	columns := b.part(bundle, max(1, b.width))
	columns.width, columns.Input.Row = 0, b.Element.Size()
	columns.Values.Row, columns.Indices.Row = b.Element.Size(), b.Index.Size()
	return columns
}
