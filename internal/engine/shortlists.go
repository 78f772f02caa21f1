package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// shortlists stages long columns without transposing them. It guesses a floor for each column of a
// strip, lists the few elements that reach it, and selects from those as from ragged rows.
type shortlists[K simd.Key, E simd.Bits, I indexType] struct {
	*worker[K, E, I]
	strip   *Batch // by value, it would take the worker to the heap
	floors  []K
	room    int // of each list
	entries []entry[E]
	ends    []int32 // of the lists, in entries
}

type entry[E simd.Bits] struct {
	element  E
	position int32
}

// selectShortlisted returns the rows that it served. It stops where guesses fail, as on a trend.
func (w *worker[K, E, I]) selectShortlisted(b *Batch) (done int) {
	defer w.Scratch.Release(w.Scratch.Mark())
	room, width := shortlistRoom(b.K), shortlistStrip(b)
	var strip Batch
	s := shortlists[K, E, I]{worker: w, strip: &strip, room: room, entries: arena.Make[entry[E]](w.Scratch, width*room), ends: arena.Make[int32](w.Scratch, width)}
	for mark := w.Scratch.Mark(); done < b.Rows; done += width {
		count := min(width, simd.RoundUp(b.Rows-done, simd.Group)) // The last strip may overlap.
		strip = b.part(min(done, b.Rows-count), count)
		if !s.guessFloors() || !s.fill() {
			return done
		}
		s.finish()
		w.Scratch.Release(mark)
	}
	return b.Rows
}

func (s *shortlists[K, E, I]) list(row int) []entry[E] { return s.entries[row*s.room : s.ends[row]] }

// guessFloors ranks the maxima of some blocks, whose elements are spread evenly over the columns.
// It reports false if those of the first column have a trend.
func (s *shortlists[K, E, I]) guessFloors() bool {
	b := s.strip
	f := columnFold(b.Length, b.K)
	lines, _ := simd.TopLines(f.rank + 1)
	maxima, best := simd.MakeTile[K](s.Scratch, f.lanes, b.Rows), simd.MakeTile[K](s.Scratch, lines, b.Rows)
	columns := simd.Columns{Block: f.depth, Step: f.gap * b.Input.Step}
	columns.Ahead = columnsAhead(b.Rows*simd.Size[E](), f.depth, f.lanes, columns.Step)
	for line := range f.lanes {
		s.Poll()
		simd.ColumnMaxima(maxima.Part(line, 1), array.At[E](b.Input, 0, line*f.depth*f.gap), &s.codec, columns)
	}
	simd.Top(best, maxima, simd.Tagging[K]{Keep: -1}, new(simd.Ahead))
	s.floors = best.Line(f.rank)
	rises, falls := countSteps(maxima.Keys(), f.lanes/8*maxima.Pitch()/simd.Size[K]())
	return max(rises, falls) < 7
}

// fill reports whether every list had room, and nearly all have k elements.
func (s *shortlists[K, E, I]) fill() bool {
	b := s.strip
	for row := range b.Rows {
		s.ends[row] = int32(row * s.room)
	}
	lines := shortlistChunk / b.Rows
	room := arena.Make[int32](s.Scratch, lines*b.Rows)
	columns := simd.Columns{Step: b.Input.Step, Ahead: b.Input.Step * array.CeilDiv(leastPrefetched, b.Rows*simd.Size[E]())}
	for first := 0; first < b.Length; first += lines {
		if first/lines%(array.PollGap/shortlistChunk) == 0 {
			s.Poll()
		}
		columns.Block = min(lines, b.Length-first)
		if !s.add(simd.ReachingInColumns(room, array.At[E](b.Input, 0, first), &s.codec, s.floors, columns), first) {
			return false
		}
	}
	short := 0
	for row := range b.Rows {
		short += simd.One(len(s.list(row)) < b.K)
	}
	return short <= 1+b.Rows/(2*simd.Group)
}

// add lists the elements at some places from the position first on, and reports whether there was room.
func (s *shortlists[K, E, I]) add(places []int32, first int) bool {
	for _, place := range places {
		position, row := first+int(uint32(place)/simd.PlacePitch), int(uint32(place)%simd.PlacePitch)
		end := int(s.ends[row])
		length := end - row*s.room
		if length == s.room {
			return false
		}
		if length == s.strip.K && s.floors[row] < simd.Highest[K]() {
			s.floors[row]++ // A later tie with the floor would lose to all these.
		}
		s.entries[end], s.ends[row] = entry[E]{*array.At[E](s.strip.Input, row, position), int32(position)}, int32(end+1)
	}
	return true
}

// finish selects from the lists, and does again the columns whose floor was too high.
func (s *shortlists[K, E, I]) finish() {
	b, tile := s.strip, min(s.strip.Rows, outputTile(s.strip.K))
	lengths := arena.Make[int64](s.Scratch, tile)
	lists := Batch{
		Goal: b.Goal, Length: s.room, Input: makePlane[E](s.Scratch, tile, s.room), Lengths: array.PlaneOf(lengths, 1),
		Values: makePlane[E](s.Scratch, tile, b.K), Indices: makePlane[I](s.Scratch, tile, b.K),
	}
	for first := 0; first < b.Rows; first += tile {
		s.Poll()
		lists.Rows = min(tile, b.Rows-first)
		for row := range lists.Rows {
			list := s.list(first + row)
			lengths[row] = int64(len(list))
			array.Copy[E](lists.Input.From(row, 0), array.PlaneOf(list, 0), 1, len(list))
		}
		s.selectBatch(&lists)
		for row := range lists.Rows {
			list, indices := s.entries[(first+row)*s.room:], array.RowOf[I](lists.Indices, row, b.K)
			for rank, index := range indices {
				indices[rank] = I(list[max(index, 0)].position)
			}
		}
		copyPlane[E](b.Values.From(first, 0), lists.Values, lists.Rows, b.K)
		copyPlane[I](b.Indices.From(first, 0), lists.Indices, lists.Rows, b.K)
	}
	for row := range b.Rows {
		if len(s.list(row)) < b.K {
			lists = b.part(row, 1)
			s.selectBatch(&lists)
		}
	}
}
