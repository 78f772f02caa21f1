package engine

import (
	"math"
	"sync/atomic"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// Cut is the k-th best element of a row. The best k are those with a greater key, and those with
// this key up to this place.
type Cut[K simd.Key] struct {
	Key   K
	Place int
}

// Source is a row that need not lie in memory as one. Several threads may read it.
type Source[E simd.Bits] interface {
	Pick(dst []E, places []int) // may change places
	Read(scratch *arena.Arena, first, count int) []E
}

// CutOfRow returns the cut of a row whose keys fit in the cache. k is from 1 to its length. It
// writes whether each element is among the best k to mask, unless that is nil.
func CutOfRow[K simd.Key, E simd.Bits](scratch *arena.Arena, row []E, codec *simd.Codec, k int, mask []bool) Cut[K] {
	defer scratch.Release(scratch.Mark())
	keys := tileop.Keys[K](scratch, row, codec)
	key, ties := KthKey(scratch, keys, k)
	cut := Cut[K]{key, placeOfTie(scratch, keys, key, ties)}
	if mask != nil {
		markBest(mask, row, codec, cut)
	}
	return cut
}

// placeOfTie returns where a key comes for the n-th time, or 0 if the input has changed.
func placeOfTie[K simd.Key](scratch *arena.Arena, keys []K, key K, n int) int {
	ties := simd.MakeTagged[K](scratch, len(keys))
	if found, _ := simd.Filter(ties, simd.Tagged[K]{Keys: keys}, simd.Cut[K]{Key: key, Ties: n}, key); found > 0 {
		return int(ties.Tags[found-1])
	}
	return 0
}

// markBest takes a cut whose place may lie outside the elements.
func markBest[K simd.Key, E simd.Bits](mask []bool, elements []E, codec *simd.Codec, cut Cut[K]) {
	tied := min(max(cut.Place+1, 0), len(elements))
	simd.Mark(mask[:tied], elements[:tied], codec, cut.Key)
	if cut.Key == simd.Highest[K]() {
		clear(mask[tied:])
	} else {
		simd.Mark(mask[tied:], elements[tied:], codec, cut.Key+1)
	}
}

// FindCut is CutOfRow for a row of any length, on all of a task's threads. Its scratch is a few
// hundredths of the row. The mask is one row of bools, unless it has no Data.
//
// A sample gives two keys that enclose the cut. One pass counts the keys outside them and notes
// the band between, where the cut is then found. Only the band's part of the mask needs mending.
func FindCut[K simd.Key, E simd.Bits](task array.Task, row Source[E], length int, codec *simd.Codec, k int, mask array.Plane) Cut[K] {
	defer task.Scratch.Release(task.Scratch.Mark())
	room := min(max(length*simd.Size[E]()/bandShare/(simd.Size[K]()+2), leastBand), length, math.MaxInt32)
	f := &cutFinder[K, E]{Task: task, row: row, length: length, k: k, codec: *codec, mask: mask, room: room}
	f.chunks = arena.Make[chunkNotes](f.Scratch, array.CeilDiv(length, cutChunk))
	possible, crowded, mark := allKeys[K](), false, f.Scratch.Mark()
	for round := 0; possible.low <= possible.high; round++ {
		switch third := K(simd.Distance(possible.low, possible.high) / 3); {
		case crowded:
			f.bounds, crowded = bounds[K]{possible.low + third, possible.high - third}, false
		case round < 2:
			f.bounds = f.sample(round)
		default:
			f.bounds = possible
		}
		switch z, rank := f.locate(f.survey(), k); {
		case z == aboveHigh:
			possible.low = max(possible.low, f.high+1)
		case z == belowLow:
			possible.high = min(possible.high, f.low-1)
		case z != inside:
			return f.cutOnBound(z, rank)
		case f.census.Inside <= room:
			return f.cutInBand(rank)
		default:
			possible, crowded = bounds[K]{max(possible.low, f.low+1), min(possible.high, f.high-1)}, true
		}
		f.Scratch.Release(mark)
	}
	return Cut[K]{} // Another thread is writing the input, so any answer will do.
}

// cutFinder is one call of FindCut.
type cutFinder[K simd.Key, E simd.Bits] struct {
	array.Task
	row             Source[E]
	length, k, room int
	codec           simd.Codec
	mask            array.Plane

	bounds[K]
	census simd.Census
	chunks []chunkNotes
	band   []K
	places []uint16 // of the band's keys, within their chunks
}

// chunkNotes is a chunk's census, and where its keys start in the band.
type chunkNotes struct {
	start                        int
	above, onHigh, inside, onLow uint16
}

// sample returns bounds that most likely enclose the cut, and a band that fits the room.
func (f *cutFinder[K, E]) sample(round int) bounds[K] {
	defer f.Scratch.Release(f.Scratch.Mark())
	n, share := float64(f.length), float64(f.k)/float64(f.length)
	// The first size balances the sample's cache misses against the work on the band.
	balanced := math.Pow(n, 2.0/3) / 2
	needed := share * (1 - share) * math.Pow(2*cutDeviations*n/(0.8*float64(f.room)), 2)
	keys, b := arena.Make[K](f.Scratch, simd.RoundUp(min(int(max(balanced, needed))+1, f.room), sampleBatch)), allKeys[K]()
	together := 1
	if round == 0 {
		together = sampledTogether
	}
	sampler := NewSampler(len(keys)/together, f.length, uint32(round))
	places, elements := arena.Make[int](f.Scratch, sampleBatch), arena.Make[E](f.Scratch, sampleBatch)
	for first := 0; first < len(keys); first += sampleBatch {
		for i := 0; i < sampleBatch; i += together {
			place := sampler.Place((first + i) / together)
			for j := range together {
				places[i+j] = min(place+j, f.length-1)
			}
		}
		f.row.Pick(elements, places)
		simd.Encode(keys[first:], elements, &f.codec, []simd.Run{{}}, sampleBatch)
	}
	first, last := likelyRanks(f.k, f.length, len(keys), cutDeviations)
	if first >= 0 {
		b.high, _ = KthKey(f.Scratch, keys, first+1)
	}
	if last < len(keys) {
		b.low, _ = KthKey(f.Scratch, keys, last+1)
	}
	return b
}

// eachChunk shares the row out among the threads. It keeps them far apart, or they would wait for
// the same fresh pages of the mask.
func (f *cutFinder[K, E]) eachChunk(visit func(chunk int, scratch *arena.Arena)) {
	const together = 32
	stretch := array.CeilDiv(len(f.chunks), together*f.Threads)
	f.Split(stretch*f.Threads, func(part int, task array.Task) {
		first, mark := (part%f.Threads*stretch+part/f.Threads)*together, task.Scratch.Mark()
		for chunk := first; chunk < min(first+together, len(f.chunks)); chunk++ {
			visit(chunk, task.Scratch)
			task.Scratch.Release(mark)
		}
	})
}

func (f *cutFinder[K, E]) read(scratch *arena.Arena, chunk int) []E {
	return f.row.Read(scratch, chunk*cutChunk, min(cutChunk, f.length-chunk*cutChunk))
}

func (f *cutFinder[K, E]) mark(scratch *arena.Arena, chunk int, elements []E, cut Cut[K]) {
	mask, count := f.mask.From(0, chunk*cutChunk), len(elements)
	cut.Place -= chunk * cutChunk
	if mask.Step == 1 {
		markBest(array.RowOf[bool](mask, 0, count), elements, &f.codec, cut)
		return
	}
	dense := arena.Make[bool](scratch, count)
	markBest(dense, elements, &f.codec, cut)
	array.Copy[bool](mask, array.PlaneOf(dense, 0), 1, count)
}

// survey takes the census, notes the band if it fits, and marks the elements that reach high.
func (f *cutFinder[K, E]) survey() simd.Census {
	f.band, f.places = arena.Make[K](f.Scratch, f.room), arena.Make[uint16](f.Scratch, f.room)
	var noted atomic.Int64
	f.eachChunk(func(chunk int, scratch *arena.Arena) {
		elements := f.read(scratch, chunk)
		band := simd.MakeTagged[K](scratch, len(elements))
		n := simd.Bracket(band, elements, &f.codec, f.low, f.high)
		start := int(noted.Add(int64(n.Inside))) - n.Inside
		f.chunks[chunk] = chunkNotes{start, uint16(n.Above), uint16(n.OnHigh), uint16(n.Inside), uint16(n.OnLow)}
		if start+n.Inside <= f.room {
			for i, place := range band.Tags[:n.Inside] {
				f.band[start+i], f.places[start+i] = band.Keys[i], uint16(place)
			}
		}
		if f.mask.Data != nil {
			f.mark(scratch, chunk, elements, Cut[K]{f.high, f.length})
		}
	})
	f.census = simd.Census{Inside: int(noted.Load())}
	for _, notes := range f.chunks {
		f.census.Above += int(notes.above)
		f.census.OnHigh += int(notes.onHigh)
		f.census.OnLow += int(notes.onLow)
	}
	return f.census
}

// cutInBand finds the cut, which has that rank in the band, and marks the band's winners.
func (f *cutFinder[K, E]) cutInBand(rank int) Cut[K] {
	key, ties := KthKey(f.Scratch, f.band[:f.census.Inside], rank)
	cut := Cut[K]{Key: key}
	for chunk := 0; ties > 0; chunk++ {
		keys, places := f.bandOf(chunk)
		for i := 0; i < len(keys) && ties > 0; i++ {
			if keys[i] == key {
				cut.Place, ties = chunk*cutChunk+int(places[i]), ties-1
			}
		}
	}
	if f.mask.Data != nil {
		f.eachChunk(func(chunk int, _ *arena.Arena) {
			keys, places := f.bandOf(chunk)
			for i, other := range keys {
				place, wins := chunk*cutChunk+int(places[i]), other > key
				if other == key {
					wins = place <= cut.Place
				}
				*array.At[bool](f.mask, 0, place) = wins
			}
		})
	}
	return cut
}

func (f *cutFinder[K, E]) bandOf(chunk int) (keys []K, places []uint16) {
	notes := &f.chunks[chunk]
	return f.band[notes.start:][:notes.inside], f.places[notes.start:][:notes.inside]
}

// cutOnBound finds the cut, which has that rank among the ties of a bound, and marks afresh.
func (f *cutFinder[K, E]) cutOnBound(z zone, rank int) Cut[K] {
	cut := Cut[K]{Key: f.high}
	if z == onLow {
		cut.Key = f.low
	}
	for chunk, notes := range f.chunks {
		ties := int(notes.onHigh)
		if z == onLow {
			ties = int(notes.onLow)
		}
		if rank <= ties {
			keys := tileop.Keys[K](f.Scratch, f.read(f.Scratch, chunk), &f.codec)
			cut.Place = chunk*cutChunk + placeOfTie(f.Scratch, keys, cut.Key, rank)
			break
		}
		rank -= ties
	}
	if f.mask.Data != nil {
		f.eachChunk(func(chunk int, scratch *arena.Arena) { f.mark(scratch, chunk, f.read(scratch, chunk), cut) })
	}
	return cut
}
