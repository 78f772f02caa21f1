package engine

import (
	"fmt"
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

type method int

const (
	// byPruning filters a row by sampled cuts, and sorts the survivors.
	byPruning method = iota
	// byPartition first deals a row's result out to buckets, and sorts each.
	byPartition
	// byMaximum serves a k of 1 with a running maximum.
	byMaximum
	// byColumnMaxima does so for a vector of short rows at a time.
	byColumnMaxima
	// The next three put many rows into the lanes of a sorting network. They differ in the layout
	// that they read: dense rows, rows that lie side by side, or any.
	byLanesOfRows
	byLanesOfColumns
	byLanesAnyhow
	// byStaging copies what is not dense, and chooses again.
	byStaging
	// byLengths takes ragged rows a length at a time, and chooses again.
	byLengths
)

type route struct {
	method method
	block  int // elements in a block, or 0 if k is too large a share of the row for blocks to help

	// Only for lanes of ragged rows: the length that they read, if longer rows are then done again.
	length int
	// Only for columns that fill no tile: the last places, at which a whole line would overhang them.
	overread int
	// Only for a partition: its buckets, the elements that it reads at a time, and its room for notes.
	buckets, chunk, noteRoom int
}

// chooseRoute picks the cheapest route for a batch, where share threads work on each row.
func chooseRoute(b *Batch, share int) route {
	size := b.Element.Size()
	denseInput, denseOutputs := b.Input.Step == size || b.Length == 1, b.hasDenseOutputs()
	mayUseLanes := share == 1 && !(b.Rows == 1 && denseInput)
	if b.Lengths.Data != nil {
		return raggedRoute(b, mayUseLanes)
	}
	if runsColumnMaxima(b) {
		return route{method: byColumnMaxima}
	}
	if mayUseLanes {
		if r, cycles := laneRouteFor(b); !math.IsInf(cycles, 1) && (plainlyForLanes(b) || cycles < rowByRowCycles(b)) {
			return r
		}
	}
	r := rowRoute(&b.Goal, b.Length, share)
	if denseInput && denseOutputs || r.method == byPartition && tooLongToStage(b.Length, b.K, size) {
		return r
	}
	return route{method: byStaging}
}

// laneRouteFor returns the cheapest lane route of a batch, and its cycles for all rows.
func laneRouteFor(b *Batch) (best route, least float64) {
	if least = math.Inf(1); b.K > mostLaneResults || b.Length > math.MaxInt32 {
		return best, least
	}
	try := func(block int) {
		if r, fits := laneRouteWith(b, block); fits {
			if cycles := laneCycles(b, r); cycles < least {
				best, least = r, cycles
			}
		}
	}
	if b.Length >= shortestBlocked*(b.K+4) {
		smallest := 4
		if size := b.Element.Size(); b.Input.Step == size {
			smallest = simd.SmallestBlock(size)
		}
		balanced := balancedBlock(b.Length, b.K, maximumCost(b), smallest)
		if try(balanced); b.Rows*b.Length > quicklyChosen || math.IsInf(least, 1) {
			try(balanced / 2)
			try(balanced * 2)
		}
	}
	longest := longestUnblocked
	if best.method == byLanesOfColumns {
		longest = longestUnblockedColumns
	}
	if b.Length <= longest*(b.K+4) || math.IsInf(least, 1) {
		try(0)
	}
	return best, least
}

// laneRouteWith returns the lane route for a batch's layout, and whether it can use such blocks.
func laneRouteWith(b *Batch, block int) (r route, fits bool) {
	size, n, input := b.Element.Size(), b.Length, b.Input
	r, fits = route{method: byLanesAnyhow, block: block}, block == 0 && (n <= longestAnyhow || b.Lengths.Data != nil)
	switch sideBySide := input.Row == size; {
	case sideBySide && b.Rows >= simd.Group:
		r.method, fits = byLanesOfColumns, block != 1
	case input.Step == size && n >= 4 && max(input.Row*(min(b.Rows, simd.Group)-1), 0)+n*size <= math.MaxInt32:
		r.method = byLanesOfRows
		fits = block == 0 || block >= simd.SmallestBlock(size) && (n >= simd.Group*block || acrossRows(b, block))
	case sideBySide && 0 < input.Step && input.Step <= simd.Group*size && block > 1:
		// The lanes without a row read the memory between the elements, and so must stop early.
		r.method, r.overread, fits = byLanesOfColumns, array.CeilDiv(simd.Group*size, input.Step), true
	}
	blocks, lines := r.lines(b)
	return r, fits && (block == 0 || blocks >= 2*chosenBlocks(b)) && max(blocks, lines) <= mostLines && (size < 4 || canMend(b.K, lines))
}

// lines returns how many maxima, and then elements, a lane route ranks in each row.
func (r route) lines(b *Batch) (blocks, elements int) {
	if r.block == 0 {
		return 0, b.Length
	}
	blocks = (b.Length - r.overread) >> log2(r.block)
	return blocks, b.Length - (blocks-chosenBlocks(b))*r.block
}

// balancedBlock balances the n/block maxima against the k*block elements that are read again, if a
// maximum costs so many times as much as an element.
func balancedBlock(n, k int, maximumCost float64, smallest int) int {
	return max(smallest, 1<<log2(max(1, int(math.Sqrt(2*maximumCost*float64(n)/float64(k))))))
}

// Describe says in a sentence what the host does with many dense rows of n elements, in place of
// the named operators.
func Describe(n, k, size int, operators string) string {
	element := [...]dtype.Type{dtype.Int8, dtype.Int16, dtype.Int32, dtype.Int64}[log2(size)]
	b := denseBatch(&Goal{Element: element, Index: dtype.Int32, K: k}, simd.MostLanes, n, size)
	route, text := chooseRoute(&b, 1), ""
	if route.block > 0 {
		text = fmt.Sprintf("prunes each row to its best blocks of %d, then ", route.block)
	}
	switch {
	case route.method == byPartition:
		return text + fmt.Sprintf("deals the best keys out to %d buckets and sorts each, in place of %s", route.buckets, operators)
	case route.method == byMaximum || route.method == byColumnMaxima:
		return "keeps a running maximum of each row, in place of " + operators
	case route.method != byPruning:
		return text + fmt.Sprintf("fuses %s into one sorting network, for %d rows at a time", operators, simd.Group)
	case sortsWhole(n, k):
		return "sorts each whole row, in place of " + operators
	}
	return text + fmt.Sprintf("prunes to at most %d keys and sorts those, in place of %s", survivorLimit(k), operators)
}
