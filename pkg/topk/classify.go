package topk

import (
	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// members are some elements of a chunk, in order.
type members struct {
	tags   []int32
	blocks blockList
	first  int // the chunk's position in the row
}

type visitor func(bucket int, m members)

// copyMembers writes as many members as fit, and returns their number.
func copyMembers[E tileop.Bits, I tileop.Index](values []E, indices []I, input []E, m members) int {
	tags := m.tags[:min(len(m.tags), len(values))]
	for i, tag := range tags {
		position := m.first + m.blocks.position(int(tag))
		values[i], indices[i] = input[position], I(position)
	}
	return len(tags)
}

// classify reads a segment of the row, and visits each chunk's members of each bucket.
func (p *partition[K, E, I]) classify(w *worker[K, E, I], segment int, visit visitor) {
	chunks := ceilDiv(len(p.input), chunkLength)
	mark := w.scratch.Mark()
	for chunk := segment * chunks / p.segments; chunk < (segment+1)*chunks/p.segments; chunk++ {
		keys, m, _ := p.readChunk(w, chunk, p.boundaries[len(p.boundaries)-1].cut(chunk))
		p.bisect(w.scratch, keys, &m, 0, len(p.boundaries), visit)
		w.scratch.Release(mark)
	}
}

// bisect divides members, which all belong to the buckets from first to end, and uses them up.
func (p *partition[K, E, I]) bisect(scratch *tileop.Scratch, keys []K, m *members, first, end int, visit visitor) {
	if len(keys) == 0 {
		return
	}
	if end-first == 1 {
		visit(first, *m)
		return
	}
	middle, mark := (first+end)/2, scratch.Mark()
	all, upper := tileop.Tagged[K]{Keys: keys, Tags: m.tags}, tileop.MakeTagged[K](scratch, len(keys))
	cut := p.boundaries[middle-1].cut(m.first / chunkLength)
	kept, _ := simd.Filter(upper, all, cut, simd.Highest[K]())
	m.tags = upper.Tags[:kept]
	p.bisect(scratch, upper.Keys[:kept], m, first, middle, visit)
	scratch.Release(mark)

	if 0 < kept && kept < len(keys) {
		if cut.Ties > 0 {
			cut.Key-- // cannot wrap, as some key lies below it
		}
		simd.Filter(all, all, simd.Cut[K]{Key: simd.Lowest[K](), Ties: simd.AllTies}, cut.Key)
	}
	m.tags = all.Tags[:len(keys)-kept]
	p.bisect(scratch, keys[:len(keys)-kept], m, middle, end, visit)
}

// readChunk returns the keys of a chunk that pass cut, their elements, and the ties among them.
func (p *partition[K, E, I]) readChunk(w *worker[K, E, I], chunk int, cut simd.Cut[K]) ([]K, members, int) {
	m := members{first: chunk * chunkLength}
	input := p.input[m.first:min(m.first+chunkLength, len(p.input))]
	passed := tileop.MakeTagged[K](w.scratch, chunkLength)
	var keys []K
	if p.block == 0 || len(input) < chunkLength {
		keys = tileop.Keys[K](w.scratch, input, &w.order)
	} else {
		maxima := arena.Make[K](w.scratch, chunkLength/p.block)
		w.rowMaxima(maxima, input, p.block)
		chosen, _ := simd.Filter(passed, tileop.Tagged[K]{Keys: maxima}, cut, simd.Highest[K]())
		m.blocks, keys = w.gatherBlocks(input, p.block, passed.Tags[:chosen])
	}
	kept, ties := simd.Filter(passed, tileop.Tagged[K]{Keys: keys}, cut, simd.Highest[K]())
	m.tags = passed.Tags[:kept]
	return passed.Keys[:kept], m, ties
}
