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
func (p *partition[K, E, I]) classify(w *worker[K, E, I], segment int, visit func(bucket int, m members)) {
	chunks := ceilDiv(len(p.input), chunkLength)
	inBucket := tileop.Tagged[K]{
		Keys: arena.Make[K](w.scratch, chunkLength), Tags: arena.Make[int32](w.scratch, chunkLength),
	}
	mark := w.scratch.Mark()
	for chunk := segment * chunks / p.segments; chunk < (segment+1)*chunks/p.segments; chunk++ {
		keys, m, _ := p.readChunk(w, chunk, p.boundaries[len(p.boundaries)-1].cut(chunk))
		passed, ceiling := tileop.Tagged[K]{Keys: keys, Tags: m.tags}, simd.Highest[K]()
		// Once the lowest key has found its bucket nothing is left, so ceiling never wraps.
		for bucket, left := 0, len(keys); left > 0; bucket++ {
			cut := p.boundaries[bucket].cut(chunk)
			if cut.Key > ceiling {
				continue
			}
			kept, _ := simd.Filter(inBucket, passed, cut, ceiling)
			m.tags, left = inBucket.Tags[:kept], left-kept
			visit(bucket, m)
			if ceiling = cut.Key; cut.Ties > 0 {
				ceiling--
			}
		}
		w.scratch.Release(mark)
	}
}

// readChunk returns the keys of a chunk that pass cut, their elements, and the ties among them.
func (p *partition[K, E, I]) readChunk(w *worker[K, E, I], chunk int, cut simd.Cut[K]) ([]K, members, int) {
	m := members{first: chunk * chunkLength}
	input := p.input[m.first:min(m.first+chunkLength, len(p.input))]
	passed := tileop.Tagged[K]{
		Keys: arena.Make[K](w.scratch, chunkLength), Tags: arena.Make[int32](w.scratch, chunkLength),
	}
	var keys []K
	if p.block == 0 || len(input) < chunkLength {
		keys = tileop.Keys[K](w.scratch, input, &w.order)
	} else {
		maxima := arena.Make[K](w.scratch, chunkLength/p.block)
		simd.Maxima(maxima, input, &w.order, simd.Grid{Rows: 1, Blocks: len(maxima), Block: p.block})
		chosen, _ := simd.Filter(passed, tileop.Tagged[K]{Keys: maxima}, cut, simd.Highest[K]())
		m.blocks, keys = w.gatherBlocks(input, p.block, passed.Tags[:chosen])
	}
	kept, ties := simd.Filter(passed, tileop.Tagged[K]{Keys: keys}, cut, simd.Highest[K]())
	m.tags = passed.Tags[:kept]
	return passed.Keys[:kept], m, ties
}
