package engine

import (
	"fmt"
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// Every tuning choice of the host schedule is in this file. None changes a result.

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
	method method
	block  int // elements in a block, or 0 if k is too large a share of the row for blocks to help

	// Only for a partition: its buckets, the elements that it reads at a time, and its room for notes.
	buckets, chunk, noteRoom int
}

const (
	// mostRanked is the 64-bit keys at which ranking them for a network, in quadratic time, costs as
	// much as pruning.
	mostRanked = 56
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
	// smallestTask is the fewest elements worth handing to another thread.
	smallestTask = 8 << 10
)

// chooseRoute picks the route for rows of n elements of size bytes. The call has threads threads,
// and share of them work on each row.
func chooseRoute(n, k, size, share int) route {
	if k <= simd.WidestBest && n <= paddingTag {
		block := chooseBlock(n, k, size, 1)
		if maxima, keys := rankedKeys(n, k, block); size <= 4 || maxima*maxima+keys*keys <= mostRanked*mostRanked {
			return route{method: byNetwork, block: block}
		}
	}
	// Pruning twice pays only if blocks drop most of the row. The blocks' cut is a floor for the
	// elements, which makes those cheaper than the maxima.
	block := 0
	if n >= 32*k {
		block = chooseBlock(n, k, size, 2)
	}
	maxima, keys := rankedKeys(n, blockLimit(k), block)
	keys += maxima
	threads, _ := pool.Threads()
	scratch, budget := keys*max(4, size)+k*scratchPerResult, max(scratchBudget/max(threads, 1), 512<<10)
	// Pruning shares only its passes over blocks among threads, and needs much scratch for a large k.
	// A partition has neither fault, but costs a sample and some more work for each result.
	mostlyOnePass := n >= 1024*k
	pays := k >= smallestPartition && !mostlyOnePass && (scratch > cachedScratch || share > 1)
	needed := scratch > budget*share && k >= 256 && k <= n/64 || keys > 1<<30
	if !pays && !needed {
		return route{method: byPruning, block: block}
	}
	return partitionRoute(n, k, size, block, share, budget)
}

// partitionRoute sizes a partition, for threads that may each take budget bytes of scratch.
func partitionRoute(n, k, size, block, share, budget int) route {
	r := route{method: byPartition, block: min(block, 256)}
	r.buckets = min(max(2*share, min(k/bucketLength, 64), array.CeilDiv(2*k*scratchPerResult, budget)), 1024)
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

// rankedKeys returns the number of a row's maxima, and of its keys that are read from blocks.
func rankedKeys(n, blocks, block int) (maxima, keys int) {
	if block == 0 {
		return 0, n
	}
	return n / block, blocks*block + n%block
}

// chooseBlock balances the n/block maxima against the k*block elements that are read again,
// if ranking a maximum costs maximumCost times as much as ranking an element.
func chooseBlock(n, k, size int, maximumCost float64) int {
	block := max(simd.SmallestBlock(size), 1<<log2(int(math.Sqrt(2*maximumCost*float64(n)/float64(k)))))
	if maxima, keys := rankedKeys(n, k, block); maxima < simd.Group || maxima <= 2*k || 4*(maxima+keys) > 3*n {
		return 0
	}
	return block
}

// blockLimit is how many blocks Prune may leave: one more round costs more than a few more blocks.
func blockLimit(k int) int { return k + k/4 + 1 }

// survivorLimit is how many keys Prune may leave. Sorting a key costs some 30 times as much as
// filtering it, but a sample cannot place a cut much closer than this.
func survivorLimit(k int) int { return tileop.Padded(k + k/8 + 40) }

// sampleGap spaces a partition's sample. 64 samples in each bucket are plenty. A sparser sample
// saves n/gap cache misses, and lets some 3*sqrt(k*gap) elements too many pass; the power balances
// the two.
func sampleGap(n, k, buckets int) int {
	balanced := math.Pow(0.2*float64(n)/math.Sqrt(float64(k)), 2.0/3)
	return min(max(k/(64*buckets), int(balanced), 16), n)
}

// networkTile is the rows whose elements and keys fit in the L1 cache together.
func networkTile(n, size int) int { return max(1, 16<<10/(max(n, 32)*max(size, 4))) }

// stagingTile sizes the copy of rows that are not contiguous. The rows of a tile are often
// neighbouring columns, so it takes enough for whole cache lines, and it fits in the L2 cache.
func stagingTile(n, k, size int) (rows, segment int) {
	segment = min(n, max(4096, 16*k))
	return max(16<<10/(segment*size), min(128/size, 4<<20/(segment*size)), 1), segment
}

// Cost returns the cost of selecting from a row of n elements that lie step bytes apart.
func Cost(goal *Goal, n, step int) array.Cost {
	k, size := goal.K, goal.Element.Size()
	// The pass over the row, the keys that are ranked, and the results.
	cost := array.Cost{Cycles: float64(n*size)/24 + 3*math.Sqrt(float64(n)*float64(k)) + 16*float64(k), Divisible: step == size}
	if step != size {
		cost.Cycles += 2 * float64(n)
		cost.Grain, _ = stagingTile(n, k, size)
	}
	return cost
}

// Describe says in a sentence what the host does with a row instead of the literal graph.
func Describe(n, k, size int, operators string) string {
	route := chooseRoute(n, k, size, 1)
	text := ""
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
