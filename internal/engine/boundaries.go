package engine

import (
	"math"
	"math/rand/v2"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// sampleSeed scatters a sample afresh each time, so that no row is slow every time. A sample decides
// only the time and the scratch that a selection takes.
var sampleSeed = rand.Uint32

// boundary admits the keys above key, and those equal to it up to lastChunk. The chunk lets a
// boundary fall among ties.
type boundary[K simd.Key] struct {
	key       K
	lastChunk int
}

func (b boundary[K]) cut(chunk int) simd.Cut[K] {
	if chunk <= b.lastChunk {
		return simd.Cut[K]{Key: b.key, Ties: simd.AllTies}
	}
	return simd.Cut[K]{Key: b.key}
}

// findBuckets samples and counts until the buckets hold the best k, and none is far too large.
// It drops the buckets after that of the k-th element.
func (p *partition[K, E, I]) findBuckets(w *worker[K, E, I]) {
	k, gap := p.output.count, sampleGap(p.length, p.output.count, p.buckets, p.unsorted)
	p.boundaries = arena.Make[boundary[K]](w.Scratch, p.buckets)
	// The last boundary lies some standard deviations past the k-th key, and further if that fails.
	for samples, margin := 1, 3.0; ; samples++ {
		p.sampleBoundaries(w, gap, margin)
		clear(p.places)
		w.runStep(p, counting, p.segments)
		for i := range p.places[1:] {
			p.places[i+1] += p.places[i]
		}
		if p.start(p.buckets) < k {
			margin *= 3
		} else if samples >= mostSamples || p.largestSorted() <= p.largestLikely(gap, margin) {
			break
		}
	}
	p.buckets = p.bucketsNeeded()
}

func (p *partition[K, E, I]) bucketsNeeded() int {
	buckets := p.buckets
	for p.start(buckets-1) >= p.output.count {
		buckets--
	}
	return buckets
}

// largestSorted returns the size of the largest bucket that would be sorted.
func (p *partition[K, E, I]) largestSorted() (largest int) {
	for bucket := p.bucketsNeeded() - 1; bucket >= 0; bucket-- {
		if largest = max(largest, p.start(bucket+1)-p.start(bucket)); p.unsorted {
			break
		}
	}
	return largest
}

// largestLikely is twice what a fair sample puts into a bucket.
func (p *partition[K, E, I]) largestLikely(gap int, margin float64) int {
	share := p.output.count / p.buckets
	if p.unsorted {
		share = 0
	}
	return 2 * (share + p.chunk + int(2*margin*(math.Sqrt(float64(p.output.count)*float64(gap))+float64(gap))))
}

// sampleBoundaries sorts the best of an even sample of the row, and reads the boundaries off it.
func (p *partition[K, E, I]) sampleBoundaries(owner *worker[K, E, I], gap int, margin float64) {
	w, sampler := owner.alone(owner.Scratch), NewSampler(p.length/gap, p.length, sampleSeed())
	defer w.Scratch.Release(w.Scratch.Mark())
	sample := arena.Make[E](w.Scratch, p.length/gap)
	for i := range sample {
		sample[i] = *array.At[E](p.input, 0, sampler.Place(i))
	}
	w.Poll()
	expected := float64(p.output.count) / float64(gap)
	spread := margin * (math.Sqrt(expected) + 1)
	last := int(min(expected+spread, float64(len(sample))))
	best := w.best(sample, min(last+1, len(sample)))

	for i := range p.boundaries {
		rank := min(int(expected)*(i+1)/p.buckets, last)
		if i == p.buckets-1 {
			rank = last
		} else if p.unsorted {
			rank = int(max(0, expected-spread))
		}
		p.boundaries[i] = boundary[K]{simd.Lowest[K](), math.MaxInt}
		if rank < len(sample) {
			p.boundaries[i] = boundary[K]{K(simd.KeyOf(&w.codec, best.values[rank])), sampler.Place(int(best.indices[rank])) / p.chunk}
		}
	}
}
