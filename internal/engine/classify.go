package engine

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// visitor receives a chunk's members of one bucket, in order, as offsets from the position first.
type visitor func(bucket, first int, offsets []int32)

// copyMembers writes as many of the elements at first plus offsets as fit, and returns their number.
func copyMembers[E simd.Bits, I indexType](to results[E, I], input array.Plane, first int, offsets []int32) int {
	offsets = offsets[:min(len(offsets), to.count)]
	if len(offsets) > 0 {
		extractOne[int32, E](&offsets[0], len(offsets), 1, I(first), array.Plane{Data: input.From(0, first).Data, Step: input.Step}, to.along())
	}
	return len(offsets)
}

// notes spare the dealing step a second read of the row. The counting step keeps what passed in
// each chunk, as far as its segment has room.
type notes[K simd.Key] struct {
	passed     simd.Tagged[K]
	perSegment int
	counts     []int32 // for each chunk, or notNoted
}

const notNoted = -1

func makeNotes[K simd.Key](scratch *arena.Arena, room, segments, chunks int) notes[K] {
	perSegment := simd.RoundUp(room/segments, simd.Group)
	return notes[K]{simd.MakeTagged[K](scratch, perSegment*segments), perSegment, arena.Make[int32](scratch, chunks)}
}

// classify visits the members of each bucket in each chunk of a segment.
func (p *partition[K, E, I]) classify(w *worker[K, E, I], segment int, visit visitor) {
	notes, mark := &p.notes, w.Scratch.Mark()
	next, end := segment*notes.perSegment, (segment+1)*notes.perSegment
	for chunk := p.firstChunk(segment); chunk < p.firstChunk(segment+1); chunk++ {
		var passed simd.Tagged[K]
		if count := int(notes.counts[chunk]); p.step == dealing && count != notNoted {
			passed = simd.Tagged[K]{Keys: notes.passed.Keys[next:][:count], Tags: notes.passed.Tags[next:][:count]}
		} else {
			passed = p.readChunk(w, chunk, p.boundaries[len(p.boundaries)-1].cut(chunk))
		}
		if p.step == counting {
			notes.counts[chunk] = notNoted
			if len(passed.Keys) <= end-next {
				notes.counts[chunk] = int32(copy(notes.passed.Keys[next:], passed.Keys))
				copy(notes.passed.Tags[next:], passed.Tags)
			}
		}
		next += simd.RoundUp(max(0, int(notes.counts[chunk])), simd.Group)
		p.bisect(w.Scratch, chunk, passed, 0, len(p.boundaries), visit)
		w.Scratch.Release(mark)
	}
}

// bisect divides members, which all belong to the buckets from first to end, and uses them up.
func (p *partition[K, E, I]) bisect(scratch *arena.Arena, chunk int, members simd.Tagged[K], first, end int, visit visitor) {
	count := len(members.Keys)
	if count == 0 {
		return
	}
	if end-first == 1 {
		visit(first, chunk*p.chunk, members.Tags)
		return
	}
	middle, mark := (first+end)/2, scratch.Mark()
	upper, cut := simd.MakeTagged[K](scratch, count), p.boundaries[middle-1].cut(chunk)
	kept, _ := simd.Filter(upper, members, cut, simd.Highest[K]())
	p.bisect(scratch, chunk, upper.Front(kept), first, middle, visit)
	scratch.Release(mark)

	if 0 < kept && kept < count {
		if cut.Ties > 0 {
			cut.Key-- // cannot wrap, as some key lies below it
		}
		simd.Filter(members, members, simd.Cut[K]{Key: simd.Lowest[K](), Ties: simd.AllTies}, cut.Key)
	}
	p.bisect(scratch, chunk, members.Front(count-kept), middle, end, visit)
}

func (p *partition[K, E, I]) firstChunk(segment int) int {
	return segment * len(p.notes.counts) / p.segments
}

// chunkOf returns a chunk of the row, or a copy if it is not dense.
func (p *partition[K, E, I]) chunkOf(w *worker[K, E, I], chunk int) []E {
	w.Poll()
	from, length := p.input.From(0, chunk*p.chunk), min(p.chunk, p.length-chunk*p.chunk)
	if array.Dense[E](from, length) {
		return array.RowOf[E](from, 0, length)
	}
	return copyOut[E](w.Scratch, from, length)
}

func copyOut[T any](scratch *arena.Arena, from array.Plane, length int) []T {
	copied := arena.Make[T](scratch, length)
	array.Copy[T](array.PlaneOf(copied, 0), from, 1, length)
	return copied
}

// readChunk returns the keys of a chunk that pass cut, tagged with their offsets in the chunk.
func (p *partition[K, E, I]) readChunk(w *worker[K, E, I], chunk int, cut simd.Cut[K]) simd.Tagged[K] {
	input := p.chunkOf(w, chunk)
	if cut.Ties == 0 && cut.Key == simd.Highest[K]() {
		return simd.Tagged[K]{Tags: []int32{}}
	}
	// Without ties, the least key that passes is the next one.
	floor := simd.Cut[K]{Key: cut.Key, Ties: simd.AllTies}
	if cut.Ties == 0 {
		floor.Key++
	}
	var passed simd.Tagged[K]
	if p.block == 0 || len(input) < simd.Group*p.block {
		passed = w.siftRow(input, floor)
	} else {
		maxima := w.rowMaxima(input, p.block)
		chosen := simd.MakeTagged[K](w.Scratch, len(maxima))
		count, _ := simd.Filter(chosen, simd.Tagged[K]{Keys: maxima}, cut, simd.Highest[K]())
		passed = w.siftBlocks(input, p.block, chosen.Tags[:count], floor)
	}
	if cut.Ties > 0 && cut.Ties < len(passed.Keys) {
		kept, _ := simd.Filter(passed, passed, cut, simd.Highest[K]())
		passed = passed.Front(kept)
	}
	return passed
}
