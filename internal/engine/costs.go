package engine

import (
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// Rough cycles of the routes, for choosing among them and for sharing rows among threads. They
// leave out the wait for memory, which is the same for all. BenchmarkRoutes shows how well they do.

// columnBalance is the cost of a maximum over that of an element which is read again from a column,
// with a cache miss of its own.
const columnBalance = 0.1

// rowBalance is the same for dense rows. A wider network makes the second ranking the dearer.
func rowBalance(k int) float64 { return 0.6 + 1/float64(k) }

// laneCycles returns the cost of a batch on a lane route.
func laneCycles(b *Batch, r route) float64 {
	k, size, wide := min(b.K, b.Length), b.Element.Size(), float64(1+b.Element.Size()/8)
	exchange := simd.Tuned().Exchange
	if size == 8 {
		exchange = simd.Tuned().WideExchange
	}
	lanes := float64(min(b.Rows, simd.Group))
	transposed, copied := 4.5*wide*simd.Tuned().Exchange, 3+1.2*lanes
	first, again := transposed, transposed
	switch r.method {
	case byLanesOfColumns:
		first, again = 4*wide, 3*copied
	case byLanesAnyhow:
		first = copied
	}
	lines, tile := b.Length, 300+2*lanes*float64(k)
	if r.block > 0 {
		blocks := b.Length >> log2(r.block)
		lines = k*r.block + b.Length&(r.block-1)
		tile += 150 + 0.17*wide*lanes*float64(b.Length) + float64(k*k)/2 + float64(blocks)*first +
			(networkExchanges(blocks, k)+networkExchanges(k, k))*exchange
		lines, first = lines+r.overread, again
		if blocks > mostLines {
			return math.Inf(1)
		}
	}
	if lines > mostLines {
		return math.Inf(1)
	}
	tile += float64(lines)*first + networkExchanges(lines, k)*exchange
	return tile * float64(array.CeilDiv(b.Rows, simd.Group))
}

// networkExchanges counts the comparisons of a ranker, with two for each line to tag and check it.
func networkExchanges(count, k int) float64 {
	lines, unit := simd.TopLines(k)
	count = simd.RoundUp(count, unit)
	if lines <= simd.Group {
		return float64(count) * (2 + [...]float64{-0.5, 1.5, 2.8, 4.4, 6.4}[log2(lines)])
	}
	// Each column passes down the others, once they are there. The exact ranking is mostly needed.
	depth, columns := float64(lines/unit), float64(count/unit)
	return 1.9 * (8*float64(count) + 96*(depth-1)*(columns-depth/2))
}

// rowCycles returns the cost of one dense row on the route of pruning or of a partition.
func rowCycles(n, k, size int) float64 {
	wide := float64(1 + size/8)
	pruned := min(0.6*float64(n), 0.16*float64(n)+4*math.Sqrt(float64(n)*float64(k)))
	return 750 + simd.Tuned().Exchange*wide*(pruned+6*float64(k)) + 4*float64(k)
}

// rowByRowCycles returns the cost of a batch without lanes.
func rowByRowCycles(b *Batch) float64 {
	n, size := b.Length, b.Element.Size()
	if b.Lengths.Data != nil {
		n = typicalLength(b)
	}
	cycles := rowCycles(n, min(b.K, n), size)
	if b.Input.Step != size {
		cycles += 2 * float64(n)
	}
	return cycles * float64(b.Rows)
}

// typicalLength returns the mean of some rows' valid lengths.
func typicalLength(b *Batch) int {
	sum, samples := 0, min(b.Rows, simd.Group)
	for i := range samples {
		sum += b.validLength(NewSampler(samples, b.Rows, 0).Place(i))
	}
	return sum / samples
}

// denseBatch returns a tile's worth of rows, without data, whose elements lie step bytes apart.
// Rows that are not dense are taken to lie side by side.
func denseBatch(goal *Goal, n, step int) Batch {
	size := goal.Element.Size()
	b := Batch{Goal: *goal, Rows: simd.Group, Length: n, Input: array.Plane{Row: size, Step: step}}
	if b.Values.Step, b.Indices.Step = size, goal.Index.Size(); step == size {
		b.Input.Row = n * size
	}
	return b
}

// Cost returns the cost of selecting from one of many rows of n elements that lie step bytes apart.
func Cost(goal *Goal, n, step int) array.Cost {
	b, size := denseBatch(goal, max(n, 1), step), goal.Element.Size()
	cycles := rowByRowCycles(&b)
	cost := array.Cost{Divisible: step == size || stagedSegment(n, goal.K)*size > longestStaged}
	if goal.K <= mostLaneResults {
		if _, inLanes := laneRouteFor(&b); inLanes < cycles {
			cycles, cost.Grain = inLanes, simd.Group
		}
	}
	if step != size {
		// Neighbouring columns share cache lines, and long stretches of them prefetch well.
		cost.Grain = 1024 / size
	}
	cost.Cycles = cycles/simd.Group + float64(n*size)/32
	return cost
}
