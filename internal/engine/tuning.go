package engine

import (
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
)

// This file and costs.go hold every tuning constant of the engine. None changes a result.

const (
	// scratchBudget bounds all threads' scratch together while k is a small share of the row.
	scratchBudget = 24 << 20
	// scratchPerResult is the bytes that sorting takes for each result: keys, tags and two records.
	scratchPerResult = 32
	// A thread may sort in its share of the budget, but in cachedScratch at least. Beyond keptScratch,
	// page faults and cache misses dominate.
	cachedScratch, keptScratch = 4 << 20, 12 << 20
	// bucketLength is the results whose sort fits in the L2 cache. More buckets than 64 cost more
	// in calls on a chunk's few members than they save, unless memory demands them.
	bucketLength = 32 << 10
	// smallestPartition is the least k that repays a partition's sample and three jobs.
	smallestPartition = 8192
	// smallestTask is the fewest elements worth handing to another thread.
	smallestTask = 8 << 10
	// mostLines keeps a tile within a few megabytes, and mostLaneResults its network, whose time
	// grows as k squared, within reason.
	mostLines, mostLaneResults = 32 << 10, 512
	// Lanes consider blocks for rows of shortestBlocked times k+4, and none up to longestUnblocked times.
	shortestBlocked, longestUnblocked = 4, 16
	// longestUnblockedColumns is the same for columns, whose blocks are dearer to read again.
	longestUnblockedColumns = 96
	// longestAnyhow is the longest row that lanes read whole, rather than staged and then by blocks.
	longestAnyhow = 128
	// quicklyChosen is a batch so small that weighing several sizes of block would cost more than it saves.
	quicklyChosen = 32 << 10
	// longestStaged is the most bytes of a row that are copied at once, where a partition could serve.
	longestStaged = 1 << 20
)

// Of the lane routes.
const (
	// alwaysInserted is the largest k whose positions are carried along in every tile.
	alwaysInserted = 2
	// fewLines is a tile so short that a check would cost more than carrying positions along.
	fewLines = 12
	// lanesPerRepair says how few lanes of a guess are quicker to mend than to rank again: one in so many.
	lanesPerRepair = 8
	// mostMoves is the steps, beyond one for every other word, after which mending a lane gives way to a sort.
	mostMoves = 8
	// mostCaution is the tiles or rows that are ranked exactly before a guess is tried again.
	mostCaution = 63
	// longResult is the k from which results are written row by row, as the CPU's prefetcher expects.
	longResult = 24
	// prefetchedResult is the k from which a row of results is long enough to repay asking for it.
	prefetchedResult = 64
	// tileBytes is a tile's keys with the rows that they come from: about the L1 cache.
	tileBytes = 48 << 10
	// mostAcross is the blocks or Groups, and longestAcross the bytes of keys, of a row whose maxima go straight to a tile.
	mostAcross, longestAcross = 26, 1600
	// mostStreams is the lines of columns that memory serves well at once, however short their stretches.
	mostStreams = 24
	// stripBytes keeps the keys of a strip of columns in the L2 cache.
	stripBytes = 640 << 10
	// leastPrefetched is how far ahead the next rows are asked for.
	leastPrefetched = 4 << 10
)

// Of a running maximum down the columns.
const (
	// furthestColumns is the most bytes between rows. Idle lanes read among those, so it must stay below a page.
	furthestColumns = 256
	// mostIdleSteps is the vectors' worth of idle lanes that a bundle may have.
	mostIdleSteps = 400
	// longestPairs is the longest bundle of two, as vectors can copy every second element.
	longestPairs = 40
)

// Of the routes that take a row at a time.
const (
	// leastSqueezed is the fewest bytes of keys whose sort repays a sample. Wider floats waste more bits.
	leastSqueezed = 3 << 10
	// longestNarrowSort is the most keys worth sorting as int32 words that drop some of their bits.
	longestNarrowSort = 32 << 10
	// keysPerMended says how few keys narrow words may leave in long runs, and still beat wide ones.
	keysPerMended = 3
	// longestInsertion is the most close keys that are put right one by one.
	longestInsertion = 12
	// shortestSplit is the fewest keys that are probed for order or a common one, and probes how many of them.
	shortestSplit, probes = 192, 9
	// longestFolded is the most lanes of a fold: those that AVX2's registers sort. mostFolded is the
	// largest k whose safe fold has no more.
	longestFolded, mostFolded = 128, 85
	// shortestBold is the fewest keys that Prune folds, rather than samples.
	shortestBold = 1024
	// rowsPerMistake is how seldom bold folds must fail to stay in use.
	rowsPerMistake = 16
	// longestRevisited is the bytes of rows that are still in the L2 cache when their maxima are placed.
	longestRevisited = 192 << 10
	// keysPerTie is how rare ties must be in rising keys, as each costs a wrong branch.
	keysPerTie = 16
	// mostSamples is how often a partition samples before it makes do with uneven buckets.
	mostSamples = 4
)

// Of shortlists.
const (
	// shortlistStretch is the bytes of columns whose lists' ends stay in the L1 cache, and
	// shortlistChunk the elements that are read before they are listed.
	shortlistStretch, shortlistChunk = 256, 1024
	// mostListed is the bytes of a strip's lists.
	mostListed = 4 << 20
)

// Of finding only the cut.
const (
	// cutChunk is the elements that are read at a time. They stay in the L1 cache for the mask.
	cutChunk = 4096
	// bandShare is the input's bytes over those of the keys that are noted near a cut, and
	// leastBand the keys that may be noted anyhow.
	bandShare, leastBand = 48, 96 << 10
	// sampleBatch is the elements of a sample whose cache misses overlap.
	sampleBatch = 128
	// A first sample takes sampledTogether neighbours for each cache miss. Where neighbours are
	// alike it misses the cut more often, so a second one does not.
	sampledTogether = 4
	// cutDeviations makes a sample miss the cut in about one row of 400.
	cutDeviations = 3
	// mostGuesses is the rounds after which a search stops trusting samples, and halves the keys' range.
	mostGuesses = 16
)

// tileLanes is how many rows share a tile: the more, the fewer calls, but the L1 cache should hold them.
func tileLanes(b *Batch, r route) int {
	size, lines, room := b.Element.Size(), b.Length, tileBytes
	if r.block > 0 { // Few of the elements are read twice, so the L2 cache may do for them.
		lines, room = b.Length>>log2(r.block)+b.K*r.block, tileBytes<<(2*simd.One(simd.Tuned().WideTiles))
	}
	bytes := lines * max(4, size)
	switch r.method {
	case byLanesOfRows:
		bytes += max(b.Length*size, b.Input.Row>>10) // The offsets of rows far apart must fit their lanes.
		bytes += 6 * b.K * b.K                       // Long results are better prefetched a few rows at a time.
	case byLanesAnyhow:
		bytes += b.Length*min(abs(b.Input.Step), 64) + 2*b.K*min(abs(b.Indices.Step), 64)
	}
	lanes := simd.MostLanes
	for lanes > simd.Group && lanes*bytes > room {
		lanes /= 2
	}
	return lanes
}

// acrossRows reports whether a tile's maxima are taken a line at a time.
func acrossRows(b *Batch, block int) bool {
	size := b.Element.Size()
	return block >= simd.SmallestSpacedBlock(size) && b.Rows >= simd.Group && b.Length*size <= b.Input.Row &&
		b.Input.Row <= 2*b.Length*size && b.Length <= mostAcross*max(block, simd.Group) && b.Length*max(size, 4) <= longestAcross
}

// phasesOf returns the fewest elements of each of a few dense columns that fill whole groups, or 1
// if the columns are not such or blocks are too short to gain by it.
func phasesOf(b *Batch, block int) int {
	phases := simd.Group / (b.Rows & -b.Rows)
	if b.Rows >= simd.Group || b.Input.Step != b.Rows*b.Element.Size() || block < 2*phases {
		return 1
	}
	return phases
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

// stripTiles is how many tiles of columns are read together. A few lines are as many streams, which
// memory serves well. More need whole pages, if the L2 cache holds their keys.
func stripTiles(lines, lanes, size, block int) int {
	if lines*max(1, block) <= mostStreams {
		return 1
	}
	room := stripBytes
	if block == 0 { // The keys are as many as the elements, and may be ranked thrice.
		room /= 3
	}
	return max(1, min(4096/size, room/(lines*max(4, size)))/lanes)
}

// columnsBeforeLine is how many columns are best served apart, so that the others start with a cache
// line. A line that two Groups share may have left the cache between their reads.
func columnsBeforeLine(b *Batch) int {
	size := b.Element.Size()
	if b.Input.Step%64 != 0 || b.Rows*size < 2048 {
		return 0
	}
	return int(-uintptr(b.Input.Data)%64) / size
}

// columnsAhead is the distance to prefetch in a strip of width bytes: in a short strip that to the
// next one, and otherwise some kilobytes further down.
func columnsAhead(width, block, blocks, step int) int {
	if block*blocks*width <= 16<<10 {
		return width
	}
	return step * max(block, 4096/width)
}

// stagingTile is how many rows of so many bytes are copied together. It fills the lanes if the L2
// cache allows, and for neighbouring columns spans several cache lines.
func stagingTile(bytes, size int, columns bool) int {
	rows := max(48<<10/bytes, min(simd.Group, 256<<10/bytes), 1)
	if columns {
		rows = max(16<<10/bytes, min(512/size, 4<<20/bytes), 1)
	}
	if rows > simd.Group {
		return simd.RoundUp(rows, simd.Group)
	}
	return rows
}

// stagedSegment is long enough that the best k so far are a small part of it, and for a few rows as
// long as the L2 cache allows.
func stagedSegment(n, k, rows, size int) int {
	return min(n, max(4096, 16*k, min(1024*k, 192<<10/(rows*size))))
}

// shortlistsColumns reports whether so few elements of columns are wanted that listing them beats
// transposing all. Columns that would need several segments gain sooner.
func shortlistsColumns(b *Batch) bool {
	n, k := b.Length, b.K
	fillsGroups := 2*simd.RoundUp(b.Rows, simd.Group) <= 3*b.Rows
	return b.Input.Row == b.Element.Size() && fillsGroups && k > 2*simd.Group && n <= math.MaxInt32 &&
		(n >= 40*k || n >= 24*k && n > 4096) && shortlistStrip(b) > 0
}

// shortlistRoom is some five standard deviations above a list's length. It is an odd number of
// cache lines, or of pairs for 8-byte elements, so that lists do not compete for cache sets.
func shortlistRoom(k int) int { return simd.RoundUp(2*k+min(k, 400)+300, 8) | 8 }

// shortlistStrip is how many columns are listed together: whole groups, or none.
func shortlistStrip(b *Batch) int {
	size := b.Element.Size()
	return min(b.Rows, shortlistStretch/size, mostListed/(shortlistRoom(b.K)*2*max(4, size))) &^ (simd.Group - 1)
}

// tooLongToStage reports whether a partition should read a strided row itself.
func tooLongToStage(n, k, size int) bool { return min(n, 16*k)*size > longestStaged }

// outputTile is the rows whose results are staged together.
func outputTile(k int) int { return max(1, min(4*simd.Group, 32<<10/k)) }

// maximumCost is the cost of a block's maximum in a lane, over that of an element that is read again.
func maximumCost(b *Batch) float64 {
	if b.Input.Row == b.Element.Size() {
		return 0.2
	}
	return 0.6 + 1/float64(b.K)
}

// prunesBlocks reports whether pruning twice pays, as blocks drop most of a row.
func prunesBlocks(n, k int) bool { return n >= max(48*k, 2048) }

// sortsWhole reports whether pruning a row would cost more than sorting what it drops.
func sortsWhole(n, k int) bool {
	limit := survivorLimit(k)
	return n <= limit+min(limit/2, limit/4+96)
}

// foldsRow reports whether a row's floor comes from a safe fold, rather than a guess.
func foldsRow(n, k int) bool { return k <= mostFolded && n >= 6*k }

// runsMaximum reports whether byMaximum can serve a row. On longer ones pruning is as fast, and polls.
// Its pass over bytes is twice as fast, which soon repays setting it up.
func runsMaximum(n, k, size int) bool {
	return k == 1 && n*size >= simd.ShortestBest && n <= array.PollGap>>(5*simd.One(size == 1))
}

// runsColumnMaxima reports whether byColumnMaxima serves a batch. It spares short rows the lanes' several
// passes, but reads short stretches of every line in turn.
func runsColumnMaxima(b *Batch) bool {
	n, size, input := b.Length, b.Element.Size(), b.Input
	switch {
	case b.width > 0:
		return true
	case b.K > 1 || n == 1 || b.Rows < simd.Group || input.Row < size || input.Row > furthestColumns:
		return false
	case input.Row == size:
		return n <= mostStreams || n*max(abs(input.Step), simd.Group*size) <= tileBytes/2
	}
	return n < 4 || n*input.Row <= 2*simd.VectorLanes(size)*size
}

// repaysBundles reports whether so many columns of n elements, side by side, stay in the L1 cache,
// and leave lanes idle for less time than a lane route takes to set up.
func repaysBundles(goal *Goal, n, width int) bool {
	size := goal.Element.Size()
	lanes := simd.VectorLanes(size)
	idle := n * (simd.RoundUp(width, lanes) - width) / lanes
	return goal.K == 1 && n > 1 && width > 1 && n*width*size <= tileBytes && idle <= mostIdleSteps && (width > 2 || n <= longestPairs)
}

// columnTile is how many rows or bundles of byColumnMaxima, with their results, fill a third of the L1 cache.
func columnTile(b *Batch) int {
	return max(1, tileBytes/3/(max(b.Input.Row, b.Length*b.Element.Size())+24*max(1, b.width)))
}

// rowRoute picks between the routes that take one row at a time.
func rowRoute(goal *Goal, n, share int) route {
	k, size := goal.K, goal.Element.Size()
	if share == 1 && runsMaximum(n, k, size) {
		return route{method: byMaximum}
	}
	// A narrow element is cheap in the first pass but not in the second, so its blocks are shorter.
	block := 0
	if prunesBlocks(n, k) {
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
	pays := k >= smallestPartition && !mostlyOnePass && (scratch > min(max(budget, cachedScratch), keptScratch) || share > 1 && n < 32*share*k)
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

// isWorthCosting reports whether a call might repay a second thread. For a smaller one, working out
// its cost would be a good part of it.
func isWorthCosting(elements, k int) bool { return elements > 2048 && (k > 16 || elements > 8192) }

// plainlyForLanes reports whether no other route is worth costing.
func plainlyForLanes(b *Batch) bool {
	return b.Rows >= simd.Group && b.Length <= 31 && b.K <= 4 && !b.hasEvenElements() && !runsMaximum(b.Length, b.K, b.Element.Size())
}

// hasEvenElements reports whether the rows are every second element of memory, and vectors copy those
// faster than plain loads do.
func (b *Batch) hasEvenElements() bool {
	size := b.Element.Size()
	return b.Input.Step == 2*size && size < 8 && (b.Input.Row == b.Length*b.Input.Step || b.Length*size > 128) && simd.Tuned().Pass < 4
}
