package engine

import (
	"fmt"
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// This file and costs.go hold every tuning choice of the engine. None changes a result.

type method int

const (
	// byPruning filters a row by sampled cuts, and sorts the survivors.
	byPruning method = iota
	// byPartition first deals a row's result out to buckets, and sorts each.
	byPartition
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

	// Only for columns that fill no tile: the last places, at which a whole line would overhang them.
	overread int
	// Only for a partition: its buckets, the elements that it reads at a time, and its room for notes.
	buckets, chunk, noteRoom int
}

const (
	// scratchBudget bounds all threads' scratch together while k is a small share of the row.
	scratchBudget = 24 << 20
	// scratchPerResult is the bytes that sorting takes for each result: keys, tags and two records.
	scratchPerResult = 32
	// cachedScratch is the scratch beyond which page faults and cache misses dominate.
	cachedScratch = 4 << 20
	// bucketLength is the results whose sort fits in the L2 cache. More buckets than 64 cost more
	// in calls on a chunk's few members than they save, unless memory demands them.
	bucketLength = 32 << 10
	// smallestPartition is the least k that repays a partition's sample and three jobs.
	smallestPartition = 8192
	// fewElements is a call so small that working out its cost would be a good part of it.
	fewElements = 2048
	// smallestTask is the fewest elements worth handing to another thread.
	smallestTask = 8 << 10
	// mostLines keeps a tile within a few megabytes, and mostLaneResults its network, whose time
	// grows as k squared, within reason.
	mostLines, mostLaneResults = 32 << 10, 512
	// longestAnyhow is the longest row that lanes read whole, rather than staged and then by blocks.
	longestAnyhow = 96
	// longestStaged is the most bytes of a row that are copied at once, where a partition could serve.
	longestStaged = 1 << 20
)

// chooseRoute picks the cheapest route for a batch, where share threads work on each row.
func chooseRoute(b *Batch, share int) route {
	size := b.Element.Size()
	denseInput, denseOutputs := b.Input.Step == size || b.Length == 1, b.Values.Step == size && b.Indices.Step == b.Index.Size() || b.K == 1
	loneDenseRow := b.Rows == 1 && denseInput
	if b.K <= mostLaneResults && b.Length <= math.MaxInt32 && share == 1 && !loneDenseRow {
		if r, cycles := laneRouteFor(b); cycles < rowByRowCycles(b) {
			return r
		}
	}
	if b.Lengths.Data != nil {
		return route{method: byLengths}
	}
	r := rowRoute(&b.Goal, b.Length, share)
	if denseInput && denseOutputs || r.method == byPartition && stagedSegment(b.Length, b.K)*size > longestStaged {
		return r
	}
	return route{method: byStaging}
}

// laneRouteFor returns the lane route that suits a batch's layout, and its cycles for all rows.
func laneRouteFor(b *Batch) (route, float64) {
	size, n, input := b.Element.Size(), b.Length, b.Input
	r, block := route{method: byLanesAnyhow}, 0
	switch sideBySide := input.Row == size; {
	case sideBySide && b.Rows >= simd.Group:
		r.method, block = byLanesOfColumns, balancedBlock(n, b.K, columnBalance, 2)
	case input.Step == size && n >= 4 && max(input.Row*(min(b.Rows, simd.Group)-1), 0)+n*size <= math.MaxInt32:
		r.method, block = byLanesOfRows, balancedBlock(n, b.K, rowBalance(b.K), simd.SmallestBlock(size))
	case sideBySide && 0 < input.Step && input.Step <= simd.Group*size && n >= 1024:
		// The lanes without a row read the memory between the elements, and so must stop early.
		r = route{method: byLanesOfColumns, block: balancedBlock(n, b.K, 1, 2), overread: array.CeilDiv(simd.Group*size, input.Step)}
		if n-r.overread < 2*(b.K+1)*r.block {
			return r, math.Inf(1)
		}
		return r, laneCycles(b, r)
	}
	if r.method == byLanesAnyhow && n > longestAnyhow && b.Lengths.Data == nil {
		return r, math.Inf(1)
	}
	cycles := laneCycles(b, r)
	if block > 0 && n/block >= max(simd.Group, 2*(b.K+1)) {
		blocked := route{method: r.method, block: block}
		if fewer := laneCycles(b, blocked); fewer < cycles {
			return blocked, fewer
		}
	}
	return r, cycles
}

// balancedBlock balances the n/block maxima against the k*block elements that are read again, if a
// maximum costs so many times as much as an element.
func balancedBlock(n, k int, maximumCost float64, smallest int) int {
	return max(smallest, 1<<log2(max(1, int(math.Sqrt(2*maximumCost*float64(n)/float64(k))))))
}

// rowRoute picks between the routes that take one row at a time.
func rowRoute(goal *Goal, n, share int) route {
	k, size := goal.K, goal.Element.Size()
	// Pruning twice pays only if blocks drop most of the row. A narrow element is cheap in the first
	// pass but not in the second, so its blocks are shorter.
	block := 0
	if n >= max(48*k, 2048) {
		block = min(balancedBlock(n, k, float64(1+min(size/4, 1)), simd.Group), 1<<log2(n/simd.Group))
	}
	if k < 256 && n <= math.MaxInt32 {
		return route{method: byPruning, block: block}
	}
	keys := n
	if block > 0 {
		keys = n/block + (blockLimit(k)+1)*block
	}
	threads, _ := pool.Threads()
	scratch, budget := keys*max(4, size)+k*scratchPerResult, max(scratchBudget/max(threads, 1), 512<<10)
	// Pruning shares only its passes over blocks among threads, and needs much scratch for a large k.
	// A partition has neither fault, but costs a sample and some more work for each result.
	mostlyOnePass := n >= 1024*k
	pays := k >= smallestPartition && !mostlyOnePass && (scratch > cachedScratch || share > 1)
	needed := scratch > budget*share && k <= n/64 || keys > 1<<30 || n > math.MaxInt32
	if !pays && !needed {
		return route{method: byPruning, block: block}
	}
	return partitionRoute(goal, n, block, share, budget)
}

// partitionRoute sizes a partition, for threads that may each take budget bytes of scratch.
func partitionRoute(goal *Goal, n, block, share, budget int) route {
	k, size := goal.K, goal.Element.Size()
	r := route{method: byPartition, block: min(block, 256)}
	r.buckets = min(max(2*share, min(k/bucketLength, 64), array.CeilDiv(2*k*scratchPerResult, budget)), 1024)
	if goal.Unsorted {
		r.buckets = 2
	}
	// A chunk should have some 64 members for each bucket, or the calls to divide them dominate. But
	// its keys should stay in the L2 cache, and every task needs a chunk.
	longest := 32 << 10
	if block > 0 {
		longest = 256 << 10
		// Few elements pass, so notes of them are small beside a second read. They have 2/3 of the budget.
		r.noteRoom = min(k+k/4+1<<16, 2*budget*share/3/(max(4, size)+4))
	}
	r.chunk = 1 << log2(max(min(64*r.buckets*(n/k), longest, n/(share*array.TasksPerThread)), 4<<10))
	return r
}

// blockLimit is how many blocks Prune may leave: one more round costs more than a few more blocks.
func blockLimit(k int) int { return k + k/4 + min(k/4, 16) + 1 }

// survivorLimit is how many keys Prune may leave. Sorting a key costs some 30 times as much as
// filtering it, but a sample cannot place a cut much closer than this.
func survivorLimit(k int) int { return simd.RoundUp(k+k/8+40, simd.RunLength) }

// sampleGap spaces a partition's sample. 64 samples in each bucket are plenty. A sparser sample
// saves n/gap cache misses, and lets some 3*sqrt(k*gap) elements too many pass; the power balances
// the two.
func sampleGap(n, k, buckets int, unsorted bool) int {
	balanced := math.Pow(0.2*float64(n)/math.Sqrt(float64(k)), 2.0/3)
	if unsorted {
		return min(max(int(2*balanced), 16), n)
	}
	return min(max(k/(64*buckets), int(balanced), 16), n)
}

// stripTiles is how many tiles of columns are read together: enough for whole pages, if the L2
// cache holds them.
func stripTiles(tileBytes, size int) int {
	return max(1, min(4096/(simd.Group*size), 256<<10/tileBytes))
}

// columnsAhead is the distance to prefetch in a strip of width bytes: in a short strip that to the
// next one, and otherwise some kilobytes further down.
func columnsAhead(width, block, blocks, step int) int {
	if block*blocks*width <= 16<<10 {
		return width
	}
	return step * max(block, 4096/width)
}

// stagingTile is how many rows that are not dense are copied together. It fills the lanes if the L2
// cache allows, and for neighbouring columns spans several cache lines.
func stagingTile(n, k, size int, columns bool) int {
	bytes := stagedSegment(n, k) * size
	if columns {
		return max(16<<10/bytes, min(512/size, 4<<20/bytes), 1)
	}
	return max(16<<10/bytes, min(simd.Group, 256<<10/bytes), 1)
}

// stagedSegment is long enough that the best k so far are a small part of it.
func stagedSegment(n, k int) int { return min(n, max(4096, 16*k)) }

// outputTile is the rows whose results are staged together.
func outputTile(k int) int { return max(1, min(4*simd.Group, 32<<10/k)) }

// Describe says in a sentence what the host does with many dense rows of n elements, in place of
// the named operators.
func Describe(n, k, size int, operators string) string {
	element := [...]dtype.Type{dtype.Int8, dtype.Int16, dtype.Int32, dtype.Int64}[log2(size)]
	b := denseBatch(&Goal{Element: element, Index: dtype.Int32, K: k}, n, size)
	route, text := chooseRoute(&b, 1), ""
	if route.block > 0 {
		text = fmt.Sprintf("prunes each row to its best blocks of %d, then ", route.block)
	}
	switch {
	case route.method == byPartition:
		return text + fmt.Sprintf("deals the best keys out to %d buckets and sorts each, in place of %s", route.buckets, operators)
	case route.method != byPruning:
		return text + fmt.Sprintf("fuses %s into one sorting network, for %d rows at a time", operators, simd.Group)
	case n <= survivorLimit(k):
		return "sorts each whole row, in place of " + operators
	}
	return text + fmt.Sprintf("prunes to at most %d keys and sorts those, in place of %s", survivorLimit(k), operators)
}
