package search

import (
	"math"

	"pypto-go/internal/simd"
)

// The figures here choose a route and share the work out. None of them changes a result.

const (
	bytesPerCycle   = 5       // of one core, from memory
	cyclesPerThread = 100_000 // the work that is worth a share of its own
	leastPart       = 512     // items
	mostPerRound    = 1024
	// blockBytes of items stay in the second cache while all tiles of queries pass them.
	blockBytes = 128 << 10
	// windowBytes of items are prefetched at a time.
	windowBytes = 64 << 10
)

// cost is a route's cycles.
type cost struct {
	perQuery float64 // for all items
	perPart  float64 // the share of that which a query spends again on each part of the items
	reading  float64 // to bring all items in, for a group of queries
}

// roundBytes is about what a thread keeps between calls, unless mapping more afresh costs far less
// than another reading of the items.
func (c *cost) roundBytes() int { return int(min(48<<20, max(12<<20, c.reading))) }

// route is a way to search.
type route int

const (
	cheapest   route = iota
	direct           // scores every pair
	quantising       // screens, and quantises the allowed items on the way
	prepared         // screens an index
)

func (j *job) chooseRoute() route {
	if j.items.length > longestScreened || j.items.count > math.MaxInt32-simd.BlockItems {
		return direct
	}
	if j.forced != cheapest {
		return j.forced
	}
	chosen, least := direct, math.Inf(1)
	for _, r := range []route{direct, quantising, prepared} {
		c := j.costOf(r)
		work, reading := c.perQuery*float64(j.queries.count), c.reading
		if r == direct {
			reading = max(0, reading-work) // It waits for memory and computes at once.
		}
		if total := work + reading; total < least && (r != prepared || j.Prepared != nil) {
			chosen, least = r, total
		}
	}
	return chosen
}

func (j *job) costOf(r route) (c cost) {
	d, k, items := float64(widthOf(j.items.length)), float64(j.k), float64(j.catalogue.allowed)
	exact, screened := simd.ProductsPerCycle()
	fetch := d * float64(j.items.element.Size()) / bytesPerCycle
	candidates := k * (1 + math.Log2(items/k))
	switch r {
	case direct:
		if j.Metric.isDistance() {
			exact /= 1.7
		}
		perPart := 60*candidates + 4*d
		return cost{items*(d/exact+2) + perPart, perPart, items * fetch}
	case quantising:
		c.reading = items * (max(fetch, 8*d/exact) + d/4 + 30)
	default:
		items = float64(j.items.count)
		c.reading = items * (d + 10) / bytesPerCycle
	}
	c.perPart = 80*candidates + 25*d + 3000
	c.perQuery = items*(d/screened+0.25) + c.perPart + 2*k*(3*d/exact+40)
	return c
}

// finishCycles is for rescoring and sorting one query's results.
func (j *job) finishCycles() float64 { return float64(500 + j.k*(40+j.items.length)) }

// blockItems returns how many items of so many bytes to take at a time.
func blockItems(bytes int) int {
	return min(simd.BlockItems, max(simd.PanelItems, blockBytes/bytes&^(simd.PanelItems-1)))
}

// mostRescored is how many items a query may have had rescored, after it has seen some of a part,
// before scoring whole tiles is the better way. One rescoring costs as much as several pairs of a
// tile, unless the queries are so few that tiles wait for memory too.
func (j *job) mostRescored(seen, part int) int {
	return seen/min(6, 2*j.queries.count) + part/128 + 8*j.k + simd.BlockItems
}

// candidateRoom is the candidates that wait for a higher floor before they are rescored. The bound
// loosens, against the spread of the scores, with the root of the length.
func (j *job) candidateRoom() int { return j.k*min(40, 8+j.items.length/32) + 256 }
