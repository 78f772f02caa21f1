package engine

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// partition serves a large k in a long row. A sample gives boundaries that cut the result into
// buckets. One step counts the buckets, a second deals the elements out to their bucket's place in
// the outputs, and each bucket is then sorted where it lies. Every step divides among threads, and
// only its notes and the buckets being sorted need scratch.
type partition[K tileop.Key, E tileop.Bits, I tileop.Index] struct {
	owner worker[K, E, I]
	row[E, I]
	route
	step       partitionStep
	segments   int
	notes      notes[K]
	boundaries []boundary[K] // best first; each ends a bucket

	// places[bucket*segments+segment] is where that segment's share of that bucket starts.
	places []int
	// The bucket of the k-th element overhangs the outputs, so it is dealt out here. Once that is
	// known, buckets stops there.
	spill row[E, I]
}

type partitionStep int

const (
	counting partitionStep = iota
	dealing
	sorting
)

// boundary admits the keys above key, and those equal to it up to lastChunk. The chunk lets a
// boundary fall among ties.
type boundary[K tileop.Key] struct {
	key       K
	lastChunk int
}

func (b boundary[K]) cut(chunk int) simd.Cut[K] {
	if chunk <= b.lastChunk {
		return simd.Cut[K]{Key: b.key, Ties: simd.AllTies}
	}
	return simd.Cut[K]{Key: b.key}
}

func (w *worker[K, E, I]) selectByPartition(r row[E, I], route route, unsorted bool) {
	p := partition[K, E, I]{owner: *w, row: r, route: route, segments: w.Threads * array.TasksPerThread}
	k, buckets := len(r.values), route.buckets
	p.notes = makeNotes[K](w.Scratch, p.noteRoom, p.segments, array.CeilDiv(len(r.input), p.chunk))
	p.places = arena.Make[int](w.Scratch, buckets*p.segments+1)
	// The last boundary lies some standard deviations past the k-th key, and further if that fails.
	for margin := 3.0; ; margin *= 8 {
		p.boundaries = p.sampleBoundaries(w, margin)
		clear(p.places)
		w.runStep(&p, counting, p.segments)
		for i := range p.places[1:] {
			p.places[i+1] += p.places[i]
		}
		if p.start(buckets) >= k {
			break
		}
	}
	for p.start(buckets-1) >= k {
		buckets--
	}
	p.buckets = buckets
	overhanging := p.start(buckets) - p.start(buckets-1)
	p.spill = row[E, I]{values: arena.Make[E](w.Scratch, overhanging), indices: arena.Make[I](w.Scratch, overhanging)}
	w.runStep(&p, dealing, p.segments)
	w.runStep(&p, sorting, buckets)
	if unsorted {
		p.restoreIndexOrder(&worker[K, E, I]{Task: w.On(w.Scratch), codec: w.codec})
	}
}

func (w *worker[K, E, I]) runStep(p *partition[K, E, I], step partitionStep, tasks int) {
	p.step = step
	if w.Threads == 1 {
		for task := range tasks {
			p.Do(task, w.Scratch)
		}
		return
	}
	shared := &w.jobs().partition
	*shared = *p
	defer func() { *shared = partition[K, E, I]{} }()
	w.Share(shared, tasks)
}

// sampleBoundaries sorts the best of an even sample of the row, and reads the boundaries off it.
func (p *partition[K, E, I]) sampleBoundaries(w *worker[K, E, I], margin float64) []boundary[K] {
	input, k, buckets := p.input, len(p.values), p.buckets
	boundaries := arena.Make[boundary[K]](w.Scratch, buckets)
	defer w.Scratch.Release(w.Scratch.Mark())
	gap := sampleGap(len(input), k, buckets)
	// The golden ratio scatters the samples within their gaps, so that no period lines up with them.
	position := func(i int) int { return i*gap + int(uint64(uint32(i)*0x9E3779B9)*uint64(gap)>>32) }
	sample := arena.Make[E](w.Scratch, len(input)/gap)
	for i := range sample {
		sample[i] = input[position(i)]
	}
	expected := float64(k) / float64(gap)
	last := int(min(expected+margin*(math.Sqrt(expected)+1), float64(len(sample))))
	ranked := min(last+1, len(sample))
	best := row[E, I]{sample, arena.Make[E](w.Scratch, ranked), arena.Make[I](w.Scratch, ranked)}
	w.selectByPruning(best, 0, false)

	for i := range boundaries {
		rank := min(int(expected)*(i+1)/buckets, last)
		if i == buckets-1 {
			rank = last
		}
		if rank == len(sample) {
			boundaries[i] = boundary[K]{simd.Lowest[K](), math.MaxInt}
			continue
		}
		key := K(simd.KeyOf(&w.codec, best.values[rank]))
		boundaries[i] = boundary[K]{key, position(int(best.indices[rank])) / p.chunk}
	}
	return boundaries
}

// start returns the rank at which a bucket starts.
func (p *partition[K, E, I]) start(bucket int) int { return p.places[bucket*p.segments] }

// place returns the ranks from first to end, which lie in bucket.
func (p *partition[K, E, I]) place(bucket, first, end int) ([]E, []I) {
	if start := p.start(bucket); bucket == p.buckets-1 {
		return p.spill.values[first-start : end-start], p.spill.indices[first-start : end-start]
	}
	return p.values[first:end], p.indices[first:end]
}

// Do implements pool.Job.
func (p *partition[K, E, I]) Do(task int, scratch *tileop.Scratch) {
	defer scratch.Release(scratch.Mark())
	w := worker[K, E, I]{Task: p.owner.On(scratch), codec: p.owner.codec}
	w.Poll()
	switch p.step {
	case counting:
		p.count(&w, task)
	case dealing:
		p.deal(&w, task)
	case sorting:
		p.sort(&w, task)
	}
}

func (p *partition[K, E, I]) count(w *worker[K, E, I], segment int) {
	counts := arena.Make[int](w.Scratch, len(p.boundaries))
	clear(counts)
	p.classify(w, segment, func(bucket, _ int, offsets []int32) { counts[bucket] += len(offsets) })
	for bucket, count := range counts {
		p.places[bucket*p.segments+segment+1] = count
	}
}

// deal fills exactly the places that were counted, even if the input has changed since.
func (p *partition[K, E, I]) deal(w *worker[K, E, I], segment int) {
	next := arena.Make[int](w.Scratch, p.buckets)
	end := func(bucket int) int { return p.places[bucket*p.segments+segment+1] }
	for bucket := range next {
		next[bucket] = p.places[bucket*p.segments+segment]
	}
	p.classify(w, segment, func(bucket, first int, offsets []int32) {
		if bucket < p.buckets {
			values, indices := p.place(bucket, next[bucket], end(bucket))
			next[bucket] += copyMembers(values, indices, p.input, first, offsets)
		}
	})
	for bucket, first := range next {
		_, unfilled := p.place(bucket, first, end(bucket))
		clear(unfilled)
	}
}

func (p *partition[K, E, I]) sort(w *worker[K, E, I], bucket int) {
	first, end := p.start(bucket), p.start(bucket+1)
	if first == end {
		return
	}
	values, positions := p.place(bucket, first, end)
	if bucket < p.buckets-1 {
		values = append(arena.Make[E](w.Scratch, len(values))[:0], values...)
		positions = append(arena.Make[I](w.Scratch, len(positions))[:0], positions...)
	}
	end = min(end, len(p.values))
	sorted := row[E, I]{values, p.values[first:end], p.indices[first:end]}
	w.selectByPruning(sorted, 0, false)
	for i, index := range sorted.indices {
		sorted.indices[i] = positions[index]
	}
}

// restoreIndexOrder reads the row once more, now that the k-th element is known.
func (p *partition[K, E, I]) restoreIndexOrder(w *worker[K, E, I]) {
	k := len(p.values)
	cut := simd.Cut[K]{Key: K(simd.KeyOf(&w.codec, p.values[k-1]))}
	for cut.Ties < k && K(simd.KeyOf(&w.codec, p.values[k-1-cut.Ties])) == cut.Key {
		cut.Ties++
	}
	mark := w.Scratch.Mark()
	for chunk, done := 0, 0; done < k && chunk*p.chunk < len(p.input); chunk++ {
		passed, ties := p.readChunk(w, chunk, cut)
		done += copyMembers(p.values[done:], p.indices[done:], p.input, chunk*p.chunk, passed.Tags)
		cut.Ties -= ties
		w.Scratch.Release(mark)
	}
}
