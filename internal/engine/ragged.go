package engine

import (
	"slices"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// raggedRoute picks the route for rows with lengths of their own. Lanes read as much of every row,
// so where a few rows are far longer than most, they read less and leave those rows for later.
func raggedRoute(b *Batch, mayUseLanes bool) route {
	best := route{method: byLengths}
	if !mayUseLanes {
		return best
	}
	var room [simd.Group]int
	sample := room[:min(b.Rows, len(room))]
	least, rowsEach := 0.0, float64(b.Rows)/float64(len(sample))
	for i := range sample {
		sample[i] = b.validLength(NewSampler(len(sample), b.Rows, 0).Place(i))
		least += rowsEach * raggedRowCycles(b, sample[i])
	}
	slices.Sort(sample)
	front := *b
	for front.Length = b.neededLength(); ; front.Length /= 2 {
		r, cycles := laneRouteFor(&front)
		for _, length := range sample {
			if length > front.Length {
				cycles += rowsEach * raggedRowCycles(b, length)
			}
		}
		if front.Length < b.Length {
			// Long rows that the sample missed are likely, and each must be looked for.
			r.length, cycles = front.Length, cycles+float64(b.Rows)*(4+raggedRowCycles(b, front.Length)/(2*simd.Group))
		}
		if cycles < least {
			best, least = r, cycles
		}
		if front.Length/2 < max(sample[len(sample)*2/3], 4) {
			return best
		}
	}
}

// neededLength returns the longest valid length, at least 1, or Length if that would save little.
func (b *Batch) neededLength() int {
	longest := 1
	for row := range b.Rows {
		if longest = max(longest, b.validLength(row)); longest > b.Length-b.Length/4 {
			return b.Length
		}
	}
	return longest
}

// validLength clamps the length, which was checked, because the caller may be writing to it.
func (b *Batch) validLength(row int) int {
	return int(min(max(*array.At[int64](b.Lengths, row, 0), 0), int64(b.Length)))
}

// selectRagged serves the rows that are longer than done, and neighbours of one length together.
func (w *worker[K, E, I]) selectRagged(b *Batch, done int) {
	var part Batch // Inside the loop, it would move to the heap.
	for first, end := 0, 1; first < b.Rows; first, end = end, end+1 {
		length := b.validLength(first)
		if length <= done {
			continue
		}
		for end < b.Rows && b.validLength(end) == length {
			end++
		}
		part = b.part(first, end-first)
		part.Length, part.K, part.Lengths = length, min(b.K, length), array.Plane{}
		if part.K > 0 {
			w.selectBatch(&part)
		}
		for row := first; row < end; row++ {
			w.fillUp(b, row, part.K)
		}
	}
}

// fillUp completes a short row's results with the worst value and the index -1.
func (w *worker[K, E, I]) fillUp(b *Batch, row, found int) {
	worst := b.Worst()
	for i := found; i < b.K; i++ {
		if i&(array.PollGap-1) == array.PollGap-1 {
			w.Poll()
		}
		*array.At[E](b.Values, row, i), *array.At[I](b.Indices, row, i) = E(worst), -1
	}
}
