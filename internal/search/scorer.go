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
	lengths     [simd.ExactTile]float64 // for Cosine and distances
}

func (s *scorer) makeTile(queries []int) exactTile {
	t := exactTile{count: len(queries), rows: simd.ExactRows(len(queries))}
	t.elements = arena.Make[float64](s.Scratch, t.rows*simd.RoundUp(len(s.vector), simd.PartialSums))
	clear(t.elements)
	for row, query := range queries {
		s.queryReader.read(s.vector, query)
		simd.PutQuery(t.elements, row, t.rows, s.vector)
		if s.Metric != Dot {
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
func (s *scorer) sumUp(t *exactTile, difference bool) {
	simd.Exact(s.sums[:t.rows*s.most], t.elements, t.rows, &s.rows, simd.RoundUp(len(s.ids), simd.ExactItems), difference)
}

// offer hands a keeper those of the items at hand that may beat its floor, a run at a time.
func (s *scorer) offer(k *keeper, t *exactTile, row int) {
	sums, hurdle := s.sumsOf(row), s.hurdle(k.floor, t.lengths[row])
	for first := 0; ; first += longestRun {
		if first = simd.FirstReaching(sums, s.factors, s.addends, first, hurdle); first >= len(sums) {
			return
		}
		if s.keep(k, sums[first:min(first+longestRun, len(sums))], first, t.lengths[row]) {
			hurdle = s.hurdle(k.floor, t.lengths[row])
		}
	}
}

func (s *scorer) sumsOf(row int) []float64 { return s.sums[row*s.most:][:len(s.ids)] }

// keep scores a run of the items at hand for a keeper, and reports whether its floor has risen.
func (s *scorer) keep(k *keeper, sums []float64, first int, queryLength float64) (risen bool) {
	ids := s.ids[first:][:len(sums)]
	if s.score(sums, s.owns[first:], queryLength); len(k.excluded) > 0 && k.mayExclude(ids[0], ids[len(ids)-1]) {
		for i, id := range ids {
			if !(sums[i] <= k.floor) && !k.excludes(id) {
				k.add(sums[i], id)
			}
		}
	} else {
		k.addRun(sums, ids)
	}
	if risen = len(k.ids) >= keeperRoom(s.k); risen {
		s.cut(s.Task, k)
	}
	return risen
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
