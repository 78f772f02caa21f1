package search

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
)

// Queries go in rounds, so that memory does not grow with their number. A round's queries are cut
// into groups and the items into parts, and a thread scans one part for one group.

// plan is a route, as the rounds see it.
type plan struct {
	catalogue *catalogue
	cost
	bytes int // for one query and part, beyond its keeper
	tile  int // the queries that are best taken together

	begin  func(r *round, scratch *arena.Arena) // may be nil
	scan   func(task array.Task, s share)
	finish func(task array.Task, r *round, first, end int) // for some of its queries
	goOn   func(r *round) bool                             // may be nil
}

// round is some queries, with a keeper for each of them and each part.
type round struct {
	queries []int
	parts   int
	keepers []keeper
}

func (r *round) keepersOf(query int) []keeper { return r.keepers[query*r.parts:][:r.parts] }

// share is what a thread scans.
type share struct {
	*round
	firstQuery, count int
	part, first, end  int // first starts a panel
}

// at returns where one of the share's queries has its keeper, and anything else of the kind.
func (s *share) at(query int) int { return (s.firstQuery+query)*s.parts + s.part }

func (s *share) keeper(query int) *keeper { return &s.keepers[s.at(query)] }
func (s *share) query(query int) int      { return s.queries[s.firstQuery+query] }

// inRounds follows a plan, and returns the queries that remain if the plan gives up.
func (j *job) inRounds(scratch *arena.Arena, queries []int, p plan) []int {
	groups, parts, perRound := j.divide(len(queries), &p)
	panels := array.CeilDiv(p.catalogue.count, simd.PanelItems)
	perPart := array.CeilDiv(panels, parts) * simd.PanelItems
	r := &round{parts: array.CeilDiv(p.catalogue.count, perPart)}
	keepers := make([]keeper, perRound*r.parts)
	for mark := scratch.Mark(); len(queries) > 0; scratch.Release(mark) {
		count := min(perRound, len(queries))
		r.queries, r.keepers, queries = queries[:count], keepers[:count*r.parts], queries[count:]
		for i := range r.keepers {
			r.keepers[i] = newKeeper(scratch, min(keeperRoom(j.k)+longestRun, perPart), j.Excluded.Of(r.queries[i/r.parts]))
		}
		if p.begin != nil {
			p.begin(r, scratch)
		}
		perGroup := array.CeilDiv(array.CeilDiv(count, groups), p.tile) * p.tile
		cycles := (p.perQuery*float64(min(count, perGroup)) + p.reading) / float64(r.parts)
		eachPart(j.context, array.CeilDiv(count, perGroup)*r.parts, cycles, func(number int, task array.Task) {
			query, part := number/r.parts*perGroup, number%r.parts
			p.scan(task, share{r, query, min(perGroup, count-query), part, part * perPart, min((part+1)*perPart, p.catalogue.count)})
		})
		eachRun(j.context, count, j.finishCycles(), func(first, end int, task array.Task) { p.finish(task, r, first, end) })
		if p.goOn != nil && !p.goOn(r) {
			break
		}
	}
	return queries
}

// divide shares the work out. Each part adds to every query's cost, and each group a reading of the
// items. The sum of those is least where they are equal.
func (j *job) divide(queries int, p *plan) (groups, parts, perRound int) {
	threads, err := pool.Threads()
	if err != nil {
		panic(err)
	}
	threads = int(min(float64(threads), 1+(p.perQuery*float64(queries)+p.reading)/cyclesPerThread))
	mostParts := max(1, p.catalogue.count/(leastPart+4*j.k))
	fit := func(parts int) int {
		bytes := parts*(p.bytes+16*min(keeperRoom(j.k), p.catalogue.count)) + 8*j.items.length
		return min(queries, mostPerRound, max(p.roundBytes()/bytes, threads*p.tile/parts))
	}
	groups = min(threads, max(1, int(math.Round(math.Sqrt(float64(threads*fit(1))*p.perPart/p.reading)))))
	parts = min(mostParts, array.CeilDiv(threads, groups))
	groups = max(1, threads/parts)
	return groups, parts, array.CeilDiv(queries, array.CeilDiv(queries, fit(parts)))
}

func (j *job) writeRound(task array.Task, r *round, first, end int) {
	for query := first; query < end; query++ {
		j.write(task, r.queries[query], r.keepersOf(query))
	}
}
