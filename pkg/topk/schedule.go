package topk

import (
	"fmt"
	"math"

	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// Every tuning choice of the host schedule is in this file. None changes a result.
//
// The algorithm is always the same. The best k blocks of a row, by maximum and then by position,
// hold its best k elements, ties included. So one pass takes each block's maximum, and only the
// best blocks are read again. The routes differ in how they find the best k of some keys.

type method int

const (
	// byNetwork uses a sorting network in registers, whose time does not depend on the data.
	byNetwork method = iota
	// byPruning filters by sampled cuts, and sorts the survivors.
	byPruning
	// byPartition first deals the result out to buckets, and sorts each byPruning.
	byPartition
)

type route struct {
	method  method
	block   int // elements in a block, or 0 if k is too large a share of the row for blocks to help
	buckets int
}

const (
	// scratchBudget bounds all threads' scratch together while k is a small share of the row.
	scratchBudget = 24 << 20
	// scratchPerResult is the bytes that sorting takes for each result: keys, tags and two records.
	scratchPerResult = 32
	// largestSort is the k above which a merge sort falls out of the cache and buckets pay.
	largestSort = 1 << 20
	// tasksPerThread evens out threads that start late or run slowly.
	tasksPerThread = 8
)

// chooseRoute picks the route for rows of n elements of size bytes. The call has threads threads,
// and share of them work on each row.
func chooseRoute(n, k, size, threads, share int) route {
	if k <= simd.WidestBest && size <= 4 && n <= paddingTag {
		return route{method: byNetwork, block: chooseBlock(n, k, size)}
	}
	block := chooseBlock(n, k, size)
	if k < 2048 {
		return route{method: byPruning, block: block}
	}
	keys := n
	if block > 0 {
		keys = n/block + blockLimit(k)*block
	}
	budget := max(scratchBudget/threads, 1<<20)
	tooBig := k > largestSort || keys > 16*largestSort ||
		k <= n/64 && keys*max(4, size)+k*scratchPerResult > budget*share
	// Threads can share the pass over the blocks, but that helps only while it is most of the work.
	tooSerial := share > 1 && 8*keys > n
	if !tooBig && !tooSerial {
		return route{method: byPruning, block: block}
	}
	// Each bucket costs a pass over the results, so there are only as many as threads and memory need.
	buckets := min(max(2*share, ceilDiv(k*scratchPerResult, budget)), 256)
	return route{byPartition, min(block, chunkLength/32), buckets}
}

// chooseBlock balances the n/block maxima against the k*block elements that are read again.
func chooseBlock(n, k, size int) int {
	block := max(simd.SmallestBlock(size), 1<<log2(int(math.Sqrt(2*float64(n)/float64(k)))))
	if blocks := n / block; blocks < simd.Group || blocks <= 2*k || 4*(blocks+k*block+n%block) > 3*n {
		return 0
	}
	return block
}

// blockLimit is how many blocks Prune may leave: one more round costs more than a few more blocks.
func blockLimit(k int) int { return k + k/4 + 1 }

// survivorLimit is how many keys Prune may leave. Sorting a key costs some 30 times as much as
// filtering it, but a sample cannot place a cut much closer than this.
func survivorLimit(k int) int { return tileop.Padded(k + k/8 + 8) }

// sampleGap spaces a partition's sample so that about 256 fall in each bucket, as long as reading
// the sample stays cheap beside reading the row.
func sampleGap(n, k, buckets int) int { return min(max(k/(256*buckets), 32, n>>19), n) }

// networkTile is the rows whose elements and keys fit in the L1 cache together.
func networkTile(n, size int) int { return max(1, 16<<10/(max(n, 32)*max(size, 4))) }

// stagingTile sizes the copy of rows that are not contiguous. The rows of a tile are often
// neighbouring columns, so it takes enough for whole cache lines, and it fits in the L2 cache.
func stagingTile(n, k, size int) (rows, segment int) {
	segment = min(n, max(4096, 16*k))
	return max(16<<10/(segment*size), min(128/size, 4<<20/(segment*size)), 1), segment
}

// rowShare is how a call's rows are shared among threads.
type rowShare struct {
	threads, rowsPerTask int
	splitRows            int // the last rows, too few to go round, which all threads do together
}

const (
	// workPerThread is the cycles of work that repay waking a thread.
	workPerThread = 60_000
	// longestTask, in cycles, keeps a call quick to interrupt.
	longestTask = 4_000_000
)

func shareRows(rows int, along dimension, k, size, threads int) rowShare {
	n := along.size
	// Rough cycles for a row: the pass over it, the keys that are ranked, and the results.
	cycles := float64(n*size)/24 + 3*math.Sqrt(float64(n)*float64(k)) + 16*float64(k)
	contiguous := along.strides[ofInput] == size
	if !contiguous {
		cycles += 2 * float64(n)
	}
	share := rowShare{threads: int(min(float64(threads), max(1, cycles*float64(rows)/workPerThread)))}
	if share.threads > 1 && contiguous && rows < 4*share.threads && cycles >= 2*workPerThread {
		share.splitRows = rows % share.threads
	}
	share.rowsPerTask = max(1, int(longestTask/cycles))
	if share.threads > 1 {
		share.rowsPerTask = min(share.rowsPerTask, max(1, rows/(share.threads*tasksPerThread)))
	}
	if !contiguous {
		tile, _ := stagingTile(n, k, size)
		share.rowsPerTask = max(share.rowsPerTask, min(tile, ceilDiv(rows, share.threads)))
	}
	return share
}

// describeRoute says in a sentence what the host does with a row instead of the literal graph.
func describeRoute(n, k, size int, algo Algo) string {
	route := chooseRoute(n, k, size, 1, 1)
	text, operators := "", "OP_BITSORT, OP_TILEDMRGSORT and OP_EXTRACT"
	if algo == RadixSelect {
		operators = "OP_RADIX_SELECT"
	}
	if route.block > 0 {
		text = fmt.Sprintf("prunes each row to its best blocks of %d, then ", route.block)
	}
	switch {
	case route.method == byNetwork:
		return text + "fuses " + operators + " into one sorting network"
	case route.method == byPartition:
		return text + fmt.Sprintf("deals the best keys out to %d buckets and runs %s on each", route.buckets, operators)
	case n <= survivorLimit(k):
		return "runs " + operators + " on each whole row"
	}
	return text + fmt.Sprintf("prunes to at most %d keys and runs %s on those", survivorLimit(k), operators)
}
