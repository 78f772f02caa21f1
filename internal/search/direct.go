package search

import (
	"math"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// scorer makes exact scores, some items at a time, on one thread.
type scorer struct {
	*job
	array.Task
	reader, queryReader *reader
	most                int

	// For each item at hand: what score takes as its own, and the product and addend that bring
	// a sum close to its score.
	owns, factors, addends []float64
	sums, vector           []float64
	rows                   simd.Rows
	ids                    []int
}

func (j *job) newScorer(task array.Task, most int) *scorer {
	s := &scorer{job: j, Task: task, most: most, reader: newReader(task.Scratch, &j.items, most), queryReader: newReader(task.Scratch, &j.queries, 1)}
	s.owns, s.factors, s.addends = arena.Make[float64](s.Scratch, most), arena.Make[float64](s.Scratch, most), arena.Make[float64](s.Scratch, most)
	s.sums, s.vector = arena.Make[float64](s.Scratch, simd.ExactTile*most), arena.Make[float64](s.Scratch, max(j.items.length, simd.PartialSums))
	factor := 1.0
	if j.Metric.isDistance() {
		factor = -1
	}
	for i := range most {
		s.owns[i], s.factors[i], s.addends[i] = 0, factor, 0
	}
	return s
}

// exactTile is some queries as simd.Exact takes them.
type exactTile struct {
	elements    []float64
	count, rows int
	lengths     [simd.ExactTile]float64 // for Cosine
}

func (s *scorer) makeTile(queries []int) exactTile {
	t := exactTile{count: len(queries), rows: simd.ExactRows(len(queries))}
	t.elements = arena.Make[float64](s.Scratch, t.rows*simd.RoundUp(len(s.vector), simd.PartialSums))
	clear(t.elements)
	for row, query := range queries {
		s.queryReader.read(s.vector, query)
		simd.PutQuery(t.elements, row, t.rows, s.vector)
		if s.Metric == Cosine {
			rows := s.queryReader.rows(queries[row:][:1], 1)
			t.lengths[row] = math.Sqrt(s.queryReader.squares(s.sums, &rows, 1)[0])
		}
	}
	return t
}

// take brings the first count of some items to hand. If it is to check them, it reports whether
// they are sound, but for what sumUp will show.
func (s *scorer) take(ids []int, count int, check bool) (sound bool) {
	s.rows, s.ids, sound = s.reader.rows(ids, count), ids[:count], true
	if s.Metric == Cosine || check && s.reader.doubles() {
		squares := s.reader.squares(s.sums, &s.rows, count)
		sound = !check || s.items.flawed(ids, squares) < 0
		if s.Metric == Cosine {
			for i, square := range squares {
				s.owns[i] = math.Sqrt(square)
				s.factors[i] = 1 / max(s.owns[i], leastLargest/2)
			}
		}
	}
	if s.Bias != nil {
		for i, id := range s.ids {
			s.owns[i], s.addends[i] = s.Bias[id], s.Bias[id]
			sound = sound && finite(s.owns[i])
		}
	}
	return sound
}

// sumUp fills sums, with a row of the scorer's most for each query.
func (s *scorer) sumUp(t *exactTile) {
	simd.Exact(s.sums[:t.rows*s.most], t.elements, t.rows, &s.rows, simd.RoundUp(len(s.ids), simd.ExactItems), s.reader.ahead, s.Metric.isDistance())
}

// offer hands a keeper the items at hand that beat its floor.
func (s *scorer) offer(k *keeper, t *exactTile, row int, filtered bool) {
	sums, length := s.sums[row*s.most:][:len(s.ids)], t.lengths[row]
	factors, addends, hurdle := s.factors[:len(sums)], s.addends[:len(sums)], s.hurdle(k.floor, length)
	for i := 0; ; i++ {
		if i = firstReaching(sums, factors, addends, i, hurdle); i == len(sums) {
			return
		}
		score := s.score(sums[i], s.owns[i], length)
		if !(score <= k.floor) && (filtered || !k.excludes(s.ids[i])) && k.add(score, s.ids[i]) {
			s.cut(s.Task, k)
			hurdle = s.hurdle(k.floor, length)
		}
	}
}

//go:noinline
func firstReaching(sums, factors, addends []float64, i int, hurdle float64) int {
	factors, addends = factors[:len(sums)], addends[:len(sums)]
	for uint(i) < uint(len(sums)) && float64(sums[i]*factors[i])+addends[i] < hurdle {
		i++
	}
	return i
}

// hurdle returns what a sum times its factor, plus its addend, must reach for its score to beat a
// floor. It is NaN while there is no floor.
func (j *job) hurdle(floor, queryLength float64) float64 {
	if j.scoreType == dtype.FP32 { // Scores up to halfway round down to the floor.
		floor = (floor + float64(math.Nextafter32(float32(floor), math.MaxFloat32))) / 2
	}
	switch j.Metric {
	case Cosine:
		floor = (floor - 0x1p-60) * queryLength
	case Euclidean:
		floor = -floor * floor
	}
	return floor - math.Abs(floor)*0x1p-48 - 0x1p-1060
}

func (j *job) directPlan(scratch *arena.Arena) plan {
	p := plan{catalogue: j.catalogue.listed(scratch), tile: simd.ExactTile, finish: j.writeRound}
	p.cycles, p.reading = j.cycles(direct)
	p.scan = func(task array.Task, s share) { j.scanDirectly(task, p.catalogue, s) }
	return p
}

func (j *job) scanDirectly(task array.Task, c *catalogue, own share) {
	s := j.newScorer(task, blockItems(4*widthOf(j.items.length)))
	tiles := make([]exactTile, array.CeilDiv(own.count, simd.ExactTile))
	for i := range tiles {
		tiles[i] = s.makeTile(own.queries[own.firstQuery:][i*simd.ExactTile : min((i+1)*simd.ExactTile, own.count)])
	}
	room := arena.Make[int](task.Scratch, s.most+s.reader.ahead)
	for first, check := own.first, j.Prepared == nil; first < own.end; first += s.most {
		sound := s.take(c.ids(room, first), min(s.most, own.end-first), check)
		for i := range tiles {
			task.Poll()
			if s.sumUp(&tiles[i]); i == 0 && check && !(sound && allFinite(s.sums[:len(s.ids)])) {
				j.items.refuse(task, c)
				check = false // It was an overflow, which matters only if it is returned.
			}
			for row := range tiles[i].count {
				s.offer(own.keeper(i*simd.ExactTile+row), &tiles[i], row, false)
			}
		}
	}
}

// allFinite is false for any query's sums with items that hold a NaN or an infinity.
func allFinite(sums []float64) bool {
	for _, sum := range sums {
		if !finite(sum) {
			return false
		}
	}
	return true
}
