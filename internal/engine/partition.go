package engine

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// partition serves a large k in a long row of any stride. A sample gives boundaries that cut the
// result into buckets. One step counts the buckets, a second deals the elements out to their
// bucket's place in the outputs, and each bucket is then sorted where it lies. Every step divides
// among threads, and only its notes and the buckets being sorted need scratch.
//
// Results in index order need only two buckets: those that surely win, which are just counted, and
// those around the k-th. Once that is found among them, a last step lists the winners.
type partition[K simd.Key, E simd.Bits, I indexType] struct {
	owner worker[K, E, I]
	route
	input    array.Plane
	length   int
	output   results[E, I]
	unsorted bool

	step       partitionStep
	segments   int
	notes      notes[K]
	boundaries []boundary[K] // best first; each ends a bucket

	// places[bucket*segments+segment] is where that segment's share of that bucket starts.
	places []int
	// The bucket of the k-th element overhangs the outputs, so it is dealt out here. Once that is
	// known, buckets stops there.
	spill row[E, I]
	// For the listing step: the k-th element, and how many of its ties win in its own chunk.
	last     boundary[K]
	lastTies int
}

type partitionStep int

const (
	counting partitionStep = iota
	dealing
	sorting
	listing
)

// results is room for some values and their indices.
type results[E simd.Bits, I indexType] struct {
	values, indices array.Plane
	count           int
}

func (r results[E, I]) slice(first, end int) results[E, I] {
	if first == end { // It might start outside the arrays, where the collector allows no pointer.
		return results[E, I]{}
	}
	return results[E, I]{r.values.From(0, first), r.indices.From(0, first), end - first}
}

// along returns the cursor that goes from the first result to the last.
func (r results[E, I]) along() cursor {
	return cursor{r.values.Data, r.indices.Data, r.values.Step, r.indices.Step}
}

// zero keeps the indices in range where the input has changed since it was counted.
func (r results[E, I]) zero() {
	for i := range r.count {
		*array.At[I](r.indices, 0, i) = 0
	}
}

func (w *worker[K, E, I]) selectByPartition(b Batch, route route) {
	p := partition[K, E, I]{
		owner: *w, route: route, input: b.Input, length: b.Length, output: results[E, I]{b.Values, b.Indices, b.K},
		unsorted: b.Unsorted, segments: w.Threads * array.TasksPerThread,
	}
	p.notes = makeNotes[K](w.Scratch, p.noteRoom, p.segments, array.CeilDiv(p.length, p.chunk))
	p.places = arena.Make[int](w.Scratch, p.buckets*p.segments+1)
	p.findBuckets(w)
	overhanging := p.start(p.buckets) - p.start(p.buckets-1)
	p.spill = row[E, I]{values: arena.Make[E](w.Scratch, overhanging), indices: arena.Make[I](w.Scratch, overhanging)}
	w.runStep(&p, dealing, p.segments)
	if p.unsorted {
		p.findLast(w)
		w.runStep(&p, listing, p.segments)
	} else {
		w.runStep(&p, sorting, p.buckets)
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

// start returns the rank at which a bucket starts.
func (p *partition[K, E, I]) start(bucket int) int { return p.places[bucket*p.segments] }

// place returns the ranks from first to end, which lie in bucket.
func (p *partition[K, E, I]) place(bucket, first, end int) results[E, I] {
	if start := p.start(bucket); bucket == p.buckets-1 {
		return results[E, I]{array.PlaneOf(p.spill.values, 0), array.PlaneOf(p.spill.indices, 0), 0}.slice(first-start, end-start)
	}
	return p.output.slice(first, end)
}

// Do implements pool.Job.
func (p *partition[K, E, I]) Do(task int, scratch *arena.Arena) {
	defer scratch.Release(scratch.Mark())
	w := p.owner.alone(scratch)
	w.Poll()
	switch p.step {
	case counting:
		p.count(&w, task)
	case dealing:
		p.deal(&w, task)
	case sorting:
		p.sort(&w, task)
	case listing:
		p.list(&w, task)
	}
}

// alone returns the worker for one task of a row that may be divided.
func (w *worker[K, E, I]) alone(scratch *arena.Arena) worker[K, E, I] {
	return worker[K, E, I]{Task: w.On(scratch), codec: w.codec}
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
	rest := func(bucket int) results[E, I] {
		return p.place(bucket, next[bucket], p.places[bucket*p.segments+segment+1])
	}
	for bucket := range next {
		next[bucket] = p.places[bucket*p.segments+segment]
	}
	first := 0
	if p.unsorted {
		first = p.buckets - 1
	}
	p.classify(w, segment, func(bucket, origin int, offsets []int32) {
		if first <= bucket && bucket < p.buckets {
			w.Poll() // A chunk may fault in a huge page of each bucket.
			next[bucket] += copyMembers(rest(bucket), p.input, origin, offsets)
		}
	})
	for bucket := first; bucket < p.buckets; bucket++ {
		rest(bucket).zero()
	}
}

// best returns the best k of some dense values, in scratch.
func (w *worker[K, E, I]) best(values []E, k int) row[E, I] {
	r := row[E, I]{values, arena.Make[E](w.Scratch, k), arena.Make[I](w.Scratch, k)}
	w.selectByPruning(r, 0, false)
	return r
}

func (p *partition[K, E, I]) sort(w *worker[K, E, I], bucket int) {
	first, end := p.start(bucket), p.start(bucket+1)
	if first == end {
		return
	}
	members, to := p.spill, p.output.slice(first, min(end, p.output.count))
	if bucket < p.buckets-1 {
		members = row[E, I]{values: copyOut[E](w.Scratch, to.values, to.count), indices: copyOut[I](w.Scratch, to.indices, to.count)}
	}
	survivors, _ := Prune(w.Scratch, simd.Tagged[K]{Keys: tileop.Keys[K](w.Scratch, members.values, &w.codec)}, to.count, survivorLimit(to.count), simd.Lowest[K]())
	ranked := Rank(w.Scratch, survivors.Keys, to.count)
	arrange(to.along(), members, ranked, survivors.Tags)
}

// arrange writes members in the order of a ranking, of them or else of those that tags name.
//
//go:noinline
//go:nocheckptr
func arrange[E simd.Bits, I indexType](to cursor, members row[E, I], ranked Ranking, tags []int32) {
	values, indices, mask := members.values, members.indices[:len(members.values)], ranked.mask
	for _, word := range ranked.words {
		member := ^word & mask
		if tags != nil {
			member = tags[member]
		}
		*(*E)(to.value), *(*I)(to.index) = values[member], indices[member]
		to.value, to.index = unsafe.Add(to.value, to.valueGap), unsafe.Add(to.index, to.indexGap)
	}
}

// findLast finds the k-th element in the spill, and turns the first segments+1 places into where
// each segment's winners start.
func (p *partition[K, E, I]) findLast(owner *worker[K, E, I]) {
	w, spillStart := owner.alone(owner.Scratch), p.start(p.buckets-1)
	winners := w.best(p.spill.values, p.output.count-spillStart)
	won := arena.Make[bool](w.Scratch, len(p.spill.values))
	clear(won)
	for _, member := range winners.indices {
		won[member] = true
	}
	last := len(winners.values) - 1
	position := int(p.spill.indices[winners.indices[last]])
	p.last = boundary[K]{K(simd.KeyOf(&w.codec, winners.values[last])), position / p.chunk}
	for _, element := range p.chunkOf(&w, p.last.lastChunk)[:position%p.chunk+1] {
		if K(simd.KeyOf(&w.codec, element)) == p.last.key {
			p.lastTies++
		}
	}

	starts, spilled := arena.Make[int](w.Scratch, p.segments+1), p.places[(p.buckets-1)*p.segments:]
	starts[0] = 0
	for segment := range p.segments {
		starts[segment+1] = starts[segment] + (p.buckets-1)*(p.places[segment+1]-p.places[segment])
		for _, wins := range won[spilled[segment]-spillStart : spilled[segment+1]-spillStart] {
			if wins {
				starts[segment+1]++
			}
		}
	}
	p.places = starts
}

// list writes a segment's winners in index order.
func (p *partition[K, E, I]) list(w *worker[K, E, I], segment int) {
	to, mark := p.output.slice(p.places[segment], p.places[segment+1]), w.Scratch.Mark()
	for chunk := p.firstChunk(segment); chunk < p.firstChunk(segment+1) && to.count > 0; chunk++ {
		cut := p.last.cut(chunk)
		if chunk == p.last.lastChunk {
			cut.Ties = p.lastTies
		}
		passed := p.readChunk(w, chunk, cut)
		to = to.slice(copyMembers(to, p.input, chunk*p.chunk, passed.Tags), to.count)
		w.Scratch.Release(mark)
	}
	to.zero()
}
