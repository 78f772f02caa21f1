package search

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

func (j *job) directPlan(scratch *arena.Arena) plan {
	p := plan{catalogue: j.catalogue.listed(scratch), cost: j.costOf(direct), tile: simd.ExactTile, finish: j.writeRound}
	p.scan = func(task array.Task, s share) { j.scanDirectly(task, p.catalogue, s) }
	return p
}

func (j *job) scanDirectly(task array.Task, c *catalogue, own share) {
	s := j.newScorer(task, blockItems(j.items.element.Size()*widthOf(j.items.length)*max(1, 16/own.count)))
	tiles, queries := make([]exactTile, array.CeilDiv(own.count, simd.ExactTile)), own.queries[own.firstQuery:][:own.count]
	for i := range tiles {
		tiles[i] = s.makeTile(queries[i*simd.ExactTile : min((i+1)*simd.ExactTile, own.count)])
	}
	room, shortcut := arena.Make[int](task.Scratch, 2*s.most), newShortcut(s, queries)
	if c.list == nil {
		room = room[:s.most+1] // which shows the reader where to prefetch
	}
	for first, check := own.first, j.Prepared == nil; first < own.end; first += s.most {
		sound := s.take(c.ids(room, first), min(s.most, own.end-first), check)
		byProducts := shortcut.suits(first - own.first)
		for i := range tiles {
			task.Poll()
			if s.sumUp(&tiles[i], j.Metric.isDistance() && !byProducts); i == 0 && check && !(sound && s.allFinite()) {
				j.items.refuse(task, c)
				check = false // All are sound. It was an overflow, which matters only if it is returned.
			}
			for row := range tiles[i].count {
				if query := i*simd.ExactTile + row; byProducts {
					shortcut.offer(own.keeper(query), query, s.sumsOf(row))
				} else {
					s.offer(own.keeper(query), &tiles[i], row)
				}
			}
		}
	}
}

// allFinite is false, whatever the query, if an item at hand holds a NaN or an infinity.
func (s *scorer) allFinite() bool {
	return simd.FirstReaching(s.sumsOf(0), s.factors, s.addends, 0, math.Inf(1)) == len(s.ids)
}

// shortcut finds the few items that are worth a distance from their products, which cost half.
// 2q·x - |x|² - |q|² is minus the squared distance. Its float64 sums, and the distance's own, are
// wrong by less than the share slack of |x|² + |q|².
type shortcut struct {
	*scorer
	queries        []exactTile // each alone; nil if there is no shortcut
	slack          float64
	twos, negated  []float64
	scored, paused int // the runs that it has scored in this block, and the blocks that it sits out
}

func newShortcut(s *scorer, queries []int) *shortcut {
	c := &shortcut{scorer: s, slack: float64(s.items.length+64) * 0x1p-52}
	if s.Metric.isDistance() && len(queries) >= 2*simd.ExactTile {
		c.twos, c.negated = arena.Make[float64](s.Scratch, s.most), arena.Make[float64](s.Scratch, s.most)
		for i := range queries {
			c.queries = append(c.queries, s.makeTile(queries[i:][:1]))
		}
	}
	return c
}

// suits reports whether few of the items at hand are likely to beat a floor, and then prepares them.
func (c *shortcut) suits(seen int) bool {
	const pause = 16
	if c.scored*simd.ExactItems*8 > len(c.queries)*c.most {
		c.paused = pause
	}
	if c.scored, c.paused = 0, c.paused-1; c.queries == nil || c.paused > 0 || seen < 32*keeperRoom(c.k) {
		return false
	}
	for i, square := range c.reader.squares(c.negated, &c.rows, len(c.ids)) {
		c.twos[i], c.negated[i] = 2, -square*(1-c.slack)
	}
	return true
}

func (c *shortcut) offer(k *keeper, query int, products []float64) {
	var sums [simd.ExactItems]float64
	t, rows := &c.queries[query], c.rows
	hurdle := c.hurdle(k.floor, 0) + t.lengths[0]*t.lengths[0]*(1-c.slack) - 0x1p-1040
	for first := 0; ; first += len(sums) {
		if first = simd.FirstReaching(products, c.twos, c.negated, first, hurdle); first >= len(products) {
			return
		}
		first &^= len(sums) - 1
		rows.Offsets, c.scored = c.rows.Offsets[first:], c.scored+1
		simd.Exact(sums[:], t.elements, 1, &rows, len(sums), true)
		c.keep(k, sums[:min(len(sums), len(products)-first)], first, 0)
	}
}
