package engine

import (
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// Rough cycles of the routes, for choosing among them and for sharing rows among threads. They were
// fitted to the times that BenchmarkCostModel prints, and leave out the wait for a stream of memory,
// which is the same for all.

// prices is the cycles of one step on a line of keys, for one width of element.
type prices struct {
	exchange, pass float64
	read           float64 // a pass over as many elements, which may be narrower
}

func pricesOf(size int) prices {
	tuned := simd.Tuned()
	if size == 8 {
		return prices{tuned.WideExchange, 2.4 * tuned.Pass, 2.4 * tuned.Pass}
	}
	return prices{tuned.Exchange, tuned.Pass, tuned.Pass * float64(size) / 4}
}

// laneCycles returns the cost of a batch on a lane route.
func laneCycles(b *Batch, r route) float64 {
	k, size := min(b.K, b.Length), b.Element.Size()
	p, lanes := pricesOf(size), float64(min(b.Rows, simd.Group))
	blocks, lines := r.lines(b)

	calls, line, result := 600.0, 6.5*p.pass, 6.6
	switch {
	case r.method == byLanesOfRows:
		line = 8.7 * p.pass
		if blocks > 0 && lanes*float64(b.Length*size) >= 1<<20 { // The best blocks have left the cache again.
			line += 3 * lanes
		}
	case r.method == byLanesAnyhow:
		line = 4*p.pass + (0.6+0.25*float64(size))*lanes
	case blocks > 0: // The longer the strip, the more elements have left the caches again.
		line += lanes * min(max(4.5, float64(b.Length*min(b.Rows*size, 4096))/(80<<10)), 24)
	case lines > mostStreams: // The keys of a strip do not stay in the L1 cache.
		line += 2 * p.pass
	}
	if b.Indices.Step == b.Index.Size() && r.method == byLanesOfRows {
		result = 3.8
	}
	group := float64(lines)*line + rankerExchanges(lines, k, size)*p.exchange + float64(k)*lanes*result
	if blocks > 0 {
		calls *= 2
		group += maximaCycles(b, r, blocks, p) + (rankerExchanges(blocks, k, size)+networkExchanges(k, k))*p.exchange + 1.7*p.pass*float64(k*k)
	}
	return 600 + group*float64(array.CeilDiv(b.Rows, simd.Group)) + calls*float64(1+(b.Rows-1)>>log2(tileLanes(b, r)))
}

// maximaCycles returns the cost of a tile of maxima, for a Group of rows.
func maximaCycles(b *Batch, r route, blocks int, p prices) float64 {
	if r.method == byLanesOfColumns {
		groups := b.Length
		if phases := phasesOf(b, r.block); phases > 1 {
			groups = b.Length*b.Rows/simd.Group + blocks*(phases+b.Rows/2)
		}
		cycles, size := 2.2*max(p.read, p.pass/2)*float64(groups)+7*p.pass*float64(blocks), b.Element.Size()
		return cycles + stretchCycles(b, simd.Group*stripTiles(blocks, simd.Group, size, r.block))
	}
	taken, transposed := blocks+blocks/4, 0.0 // Reads that jump about are slower.
	if !acrossRows(b, r.block) {
		taken, transposed = simd.RoundUp(blocks, simd.Group), 8.5*p.pass*float64(blocks)
	}
	folded := min(1, float64(r.block)/float64(simd.SmallestSpacedBlock(b.Element.Size())))
	return transposed + float64(taken*min(b.Rows, simd.Group))/simd.Group*(2.1*p.read*float64(r.block)+15*p.pass*folded)
}

// stretchCycles is what a Group of columns waits, as memory is slow to serve a narrow strip of them.
func stretchCycles(b *Batch, strip int) float64 {
	return float64(simd.One(strip < b.Rows)*b.Length) * 20 * simd.Group / float64(strip)
}

// rankerExchanges counts the exchanges of a ranker. With many lines and results, its guesses fail
// on random 32-bit keys, and on some 64-bit ones.
func rankerExchanges(count, k, size int) float64 {
	again := min(1, float64(count*k)/20000)
	if size < 4 || k <= alwaysInserted {
		again = 0
	} else if size == 8 {
		again /= 2
	}
	return networkExchanges(count, k) * (1 + 0.8*again*(1+float64(k)/80))
}

// networkExchanges counts the comparisons of a network, with two for each line to tag and check it.
func networkExchanges(count, k int) float64 {
	lines, unit := simd.TopLines(k)
	count = simd.RoundUp(count, unit)
	if lines <= 2*simd.Group {
		return float64(count) * [...]float64{1: 1.5, 2: 3.5, 4: 4.8, 8: 6.4, 12: 7.6, 16: 8.4, 24: 11.5, 32: 13.5}[lines]
	}
	// Each column passes down the others, once they are there. With few registers, that spills.
	depth, columns := float64(lines/simd.Group), float64(count/simd.Group)
	return 8*float64(count) + 96*min(simd.Tuned().Exchange, 1.5)*(depth-1)*(columns-depth/2)
}

// rowCycles returns the cost of one dense row on a route that takes one at a time.
func rowCycles(n, k, size int) float64 {
	p := pricesOf(size)
	if runsMaximum(n, k, size) {
		return 18 + 7*simd.Tuned().Pass + 0.11*p.read*float64(n)
	}
	pruning := 0.95 * p.pass * float64(n)
	if prunesBlocks(n, k) {
		pruning = 1300 + 0.18*p.read*float64(n) + 3.8*p.pass*math.Sqrt(float64(n)*float64(k))
	} else if sortsWhole(n, k) {
		// The losers are sorted too. For other widths, the lanes' price is as much too low.
		pruning += 2 * p.pass * float64((n-k)*simd.One(size == 4))
	} else if !foldsRow(n, k) {
		pruning += 200
	}
	result := 6.6 + 0.8*p.pass*float64(min(log2(k|1)+1, 12))
	if size < 4 { // Their words hold all of a key, so none needs mending.
		result *= 0.6
	}
	return 750 + pruning + float64(k)*result
}

// rowByRowCycles returns the cost of a batch that lanes do not read as it is.
func rowByRowCycles(b *Batch) float64 {
	n, size := b.Length, b.Element.Size()
	if b.Input.Step == size || n == 1 {
		return rowCycles(n, b.K, size) * float64(b.Rows)
	}
	if shortlistsColumns(b) {
		column := 0.5*pricesOf(size).pass*float64(n) + 30*float64(b.K) + rowCycles(2*b.K, b.K, size)
		return (simd.Group*column + stretchCycles(b, shortlistStrip(b))) * float64(array.CeilDiv(b.Rows, simd.Group))
	}
	segment := stagedSegment(n, b.K, b.rowsStagedTogether(), size)
	staged := denseBatch(&b.Goal, b.Rows, segment, size)
	cycles := rowCycles(segment, b.K, size) * float64(b.Rows)
	if b.K <= mostLaneResults && b.Rows >= simd.Group/2 {
		_, inLanes := laneRouteFor(&staged)
		cycles = min(cycles, inLanes)
	}
	element, result := 1+0.25*float64(size), 0.0
	if b.Input.Row == size && size >= 4 && b.Rows >= 4 {
		element = 0.3 * float64(size)
	} else if b.hasEvenElements() {
		element = 0.1 * float64(size)
	}
	if b.Indices.Step != b.Index.Size() || segment < n {
		result = 7.8
	}
	return 1800 + cycles*float64(n)/float64(segment) + float64(b.Rows)*(element*float64(n)+result*float64(b.K))
}

// raggedRowCycles returns the cost of one row of a ragged batch, on its own.
func raggedRowCycles(b *Batch, length int) float64 {
	cycles := 100 + rowCycles(length, min(b.K, length), b.Element.Size())
	if b.Input.Step != b.Element.Size() {
		cycles += 1000 + 2*float64(length)
	}
	return cycles
}

// denseBatch returns rows, without data, whose elements lie step bytes apart. Rows that are not
// dense are taken to lie side by side.
func denseBatch(goal *Goal, rows, n, step int) Batch {
	size := goal.Element.Size()
	b := Batch{Goal: *goal, Rows: rows, Length: n, Input: array.Plane{Row: size, Step: step}}
	if b.Values.Step, b.Indices.Step = size, goal.Index.Size(); step == size {
		b.Input.Row = n * size
	}
	return b
}

// Cost returns the cost of selecting from one of many rows of n elements that lie step bytes apart.
func Cost(goal *Goal, n, step int) array.Cost {
	b, size := denseBatch(goal, simd.MostLanes, max(n, 1), step), goal.Element.Size()
	cycles := rowByRowCycles(&b)
	cost := array.Cost{Divisible: step == size || tooLongToStage(n, goal.K, size)}
	if r, inLanes := laneRouteFor(&b); inLanes < cycles {
		cycles, cost.Grain = inLanes, tileLanes(&b, r)
	}
	if step != size {
		// Neighbouring columns share cache lines, and long stretches of them prefetch well.
		cost.Grain = 1024 / size
	}
	cost.Cycles = cycles/float64(b.Rows) + float64(n*size)/32
	return cost
}
