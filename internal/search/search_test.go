package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// matrix is vectors in an element type, and the float64 values that they stand for.
type matrix struct {
	array.Array
	rows [][]float64
}

func encode[T any](rows [][]float64, d int, t dtype.Type, byColumns bool, round func(float64) (T, float64)) matrix {
	elements, size := make([]T, len(rows)*d+1), t.Size()
	m := matrix{Array: array.Contiguous(unsafe.Pointer(&elements[0]), t, len(rows), d)}
	if byColumns {
		m.Strides = []int{size, size * len(rows)}
	}
	for i, row := range rows {
		m.rows = append(m.rows, make([]float64, d))
		for j, x := range row {
			elements[(i*m.Strides[0]+j*m.Strides[1])/size], m.rows[i][j] = round(x)
		}
	}
	return m
}

func matrixOf(rows [][]float64, d int, t dtype.Type, byColumns bool) matrix {
	switch t {
	case dtype.FP32:
		return encode(rows, d, t, byColumns, func(x float64) (float32, float64) { return float32(x), float64(float32(x)) })
	case dtype.BF16:
		return encode(rows, d, t, byColumns, func(x float64) (uint16, float64) {
			high := math.Float32bits(float32(x)) >> 16
			return uint16(high), float64(math.Float32frombits(high << 16))
		})
	case dtype.Int8:
		return encode(rows, d, t, byColumns, func(x float64) (int8, float64) { return int8(int(30 * x)), float64(int8(int(30 * x))) })
	case dtype.Uint8:
		return encode(rows, d, t, byColumns, func(x float64) (uint8, float64) { return uint8(int(30 * x)), float64(uint8(int(30 * x))) })
	}
	return encode(rows, d, t, byColumns, func(x float64) (float64, float64) { return x, x })
}

func table(count, d int, element func(i, j int) float64) [][]float64 {
	rows := make([][]float64, count)
	for i := range rows {
		for j := range d {
			rows[i] = append(rows[i], element(i, j))
		}
	}
	return rows
}

// attack makes items and queries that try to break the bound.
type attack func(r *rand.Rand, n, q, d int) (items, queries [][]float64)

func both(n, q, d int, element func(i, j int) float64) (items, queries [][]float64) {
	return table(n, d, element), table(q, d, element)
}

func sign(r *rand.Rand) float64 { return float64(2*r.IntN(2) - 1) }

var attacks = map[string]attack{
	"normal": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		return both(n, q, d, func(int, int) float64 { return r.NormFloat64() })
	},
	"few values": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		return both(n, q, d, func(i, _ int) float64 { return float64(r.IntN(3) / 2 * min(1, i%9)) })
	},
	"near-duplicates": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		centres, noise := table(1+r.IntN(40), d, func(int, int) float64 { return r.NormFloat64() }), math.Exp2(-float64(r.IntN(30)))
		return both(n, q, d, func(i, j int) float64 { return centres[i%len(centres)][j] + noise*r.NormFloat64() })
	},
	"residuals along the query": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		// Items come in opposite pairs with a peak of 127, so that the centre is near 0 and a code's step 1.
		signs, side := table(1, d, func(int, int) float64 { return sign(r) })[0], 0.0
		items := table(n, d, func(_, j int) float64 {
			if j == 0 {
				side = sign(r)
				return 127 * sign(r)
			}
			return float64(r.IntN(3)-1) + 0.49*side*signs[j]
		})
		return items, table(q, d, func(i, j int) float64 { return signs[j] * float64(min(j, 1)) * (1 + float64(i%2)*r.Float64()) })
	},
	"query's residual along the items": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		return table(n, d, func(i, j int) float64 { return float64(min(j, 1)*(i%3-1)) * (1 + r.Float64()/8) }),
			table(q, d, func(_, j int) float64 { return []float64{8000, 0.49}[min(j, 1)] })
	},
	"saturating": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		return both(n, q, d, func(i, _ int) float64 { return float64(2*(i%2)-1) * (4.2 - r.Float64()/float64(1+i%50)) })
	},
	"far from the origin": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		offset := math.Exp2(float64(r.IntN(45)))
		return both(n, q, d, func(_, j int) float64 { return offset*float64(j%3) + r.NormFloat64() })
	},
	"huge coordinates": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		huge := math.Exp2(float64(r.IntN(16)))
		return table(n, d, func(_, j int) float64 { return r.NormFloat64() + float64(j%5) }),
			table(q, d, func(i, j int) float64 { return r.NormFloat64() * []float64{huge, 1}[min(1, (j+i/4)%29)] })
	},
	"rows of every size": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		spread, scale := 1+r.IntN(100), 0.0
		return both(n, q, d, func(_, j int) float64 {
			if j == 0 {
				scale = math.Exp2(float64(r.IntN(spread) - spread/2))
			}
			return scale * r.NormFloat64()
		})
	},
	"ascending": func(r *rand.Rand, n, q, d int) (_, _ [][]float64) {
		return table(n, d, func(i, _ int) float64 { return float64(i)/100 + r.Float64()/10 }), table(q, d, func(int, int) float64 { return 30 * r.Float64() })
	},
}

func scaled(rows [][]float64, exponent int) [][]float64 {
	return table(len(rows), len(rows[0]), func(i, j int) float64 { return math.Ldexp(rows[i][j], exponent) })
}

// trial is a search and what its arrays hold.
type trial struct {
	Search
	items, queries matrix
	name           string
}

func draw(r *rand.Rand, name string) *trial {
	n, q, d := 1+r.IntN(1500), 1+r.IntN(12), 1+r.IntN([]int{12, 70, 140}[r.IntN(3)])
	if d < 16 {
		n, q = 2*n, 2*q
	}
	items, queries := attacks[name](r, n, q, d)
	types := []dtype.Type{dtype.FP32, dtype.FP32, dtype.FP32, dtype.Double, dtype.Double, dtype.BF16, dtype.Int8, dtype.Uint8}
	t, itemType := &trial{}, types[r.IntN(len(types))]
	queryType := []dtype.Type{itemType, types[r.IntN(len(types))]}[r.IntN(4)/3]
	t.Metric, t.K = Metric(r.IntN(4)), 1+r.IntN([]int{1, 12, 12, 100, 2 * n}[r.IntN(5)])
	exponents := [2]int{}
	if r.IntN(3) == 0 && !isByte(itemType) && !isByte(queryType) {
		exponents[0] = r.IntN(150) - 145
		if itemType == dtype.Double && queryType == dtype.Double {
			exponents[0] = r.IntN(840) - 420
		}
		exponents[1] = []int{exponents[0], exponents[0] / 2, -exponents[0] / 16}[r.IntN(3)]
	}
	t.items, t.queries = matrixOf(scaled(items, exponents[0]), d, itemType, r.IntN(5) == 0), matrixOf(scaled(queries, exponents[1]), d, queryType, r.IntN(5) == 0)
	t.Vectors, t.Queries = t.items.Array, t.queries.Array
	if t.Metric == Dot && r.IntN(2) == 0 {
		size := math.Ldexp(1, exponents[0]+exponents[1]+r.IntN(50)-10)
		t.Bias = table(1, n, func(int, int) float64 { return []float64{size * (1 + r.NormFloat64()/1e3), size, -1e30}[r.IntN(9)/4] })[0]
	}
	t.addFilters(r)
	t.name = fmt.Sprintf("%s, %v, %d of %v by %d of %v by %d, k=%d, scales %v", name, t.Metric, q, queryType, n, itemType, d, t.K, exponents)
	return t
}

func (t *trial) addFilters(r *rand.Rand) {
	n, q := len(t.items.rows), len(t.queries.rows)
	if share := r.Float64() * 4; share < 1 {
		for range n {
			t.Allowed = append(t.Allowed, []uint8{0, 1, 128}[r.IntN(3)*int(share+r.Float64())])
		}
	}
	t.Excluded.Starts = []int{0}
	for range q {
		t.Excluded.IDs = append(t.Excluded.IDs, slices.Sorted(slices.Values(r.Perm(n)[:r.IntN(n+1)>>r.IntN(16)]))...)
		t.Excluded.Starts = append(t.Excluded.Starts, len(t.Excluded.IDs))
	}
}

// run returns the scores, as float64, and the indices.
func (t *trial) run(r route, indexed bool) (scores []float64, ids []int, err error) {
	s, n := t.Search, len(t.items.rows)
	if s.forced = r; indexed {
		s.Prepared = make([]byte, PreparedBytes(s.Metric, n, s.Vectors.Shape[1]))
		if err := (&Preparation{Items: s.Items}).RunContext(context.Background()); err != nil {
			return nil, nil, err
		}
	}
	count := len(t.queries.rows) * s.K
	scores, ids = make([]float64, count+1), make([]int, count+1)
	s.Scores, s.Indices = unsafe.Pointer(&scores[0]), unsafe.Pointer(&ids[0])
	err = s.RunContext(context.Background())
	scoreType, _ := s.Check()
	for i := count - 1; i >= 0; i-- {
		if scoreType == dtype.FP32 {
			scores[i] = float64(array.Slot[float32](s.Scores, i, 1)[0])
		} else if scoreType == dtype.Int32 {
			scores[i] = float64(array.Slot[int32](s.Scores, i, 1)[0])
		}
	}
	return scores[:count], ids[:count], err
}

// sum is the documented order, in plain Go.
func sum(q, x []float64, difference bool) float64 {
	var s [8]float64
	head := (max(8, len(q))-1)%8 + 1
	for j := range q {
		a, b, lane := q[j], x[j], j
		if j >= head {
			lane = (j - head) % 8
		}
		if difference {
			a, b = a-b, a-b
		}
		s[lane] = math.FMA(a, b, s[lane])
	}
	return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

func (t *trial) plainScore(q []float64, id int) (score float64) {
	switch x := t.items.rows[id]; t.Metric {
	case Dot:
		if score = sum(q, x, false); t.Bias != nil {
			score += t.Bias[id]
		}
	case Cosine:
		if lengths := math.Sqrt(sum(q, q, false)) * math.Sqrt(sum(x, x, false)); lengths > 0 {
			score = max(-1, min(1, sum(q, x, false)/lengths))
		}
	case SquaredEuclidean:
		score = sum(q, x, true)
	case Euclidean:
		score = math.Sqrt(sum(q, x, true))
	case Hamming:
		for j := range q {
			score += float64(strings.Count(fmt.Sprintf("%b", uint8(int(q[j]))^uint8(int(x[j]))), "1"))
		}
	}
	return score
}

// oracle scores every pair, and sorts stably.
func (t *trial) oracle() (scores []float64, ids []int) {
	scoreType, _ := t.Check()
	direction, worst := -1, math.Inf(-1)
	if t.Metric.isDistance() {
		direction, worst = 1, []float64{math.Inf(1), math.Inf(1), math.MaxInt32}[t.Metric-SquaredEuclidean]
	}
	for row, q := range t.queries.rows {
		all, order := make([]float64, len(t.items.rows)), []int(nil)
		for id := range all {
			if all[id] = t.plainScore(q, id); scoreType == dtype.FP32 {
				all[id] = float64(float32(all[id]))
			}
			if (t.Allowed == nil || t.Allowed[id] != 0) && !slices.Contains(t.Excluded.Of(row), id) {
				order = append(order, id)
			}
		}
		slices.SortStableFunc(order, func(a, b int) int { return direction * cmp.Compare(all[a], all[b]) })
		for rank := range t.K {
			if rank < len(order) {
				scores, ids = append(scores, all[order[rank]]), append(ids, order[rank])
			} else {
				scores, ids = append(scores, worst), append(ids, -1)
			}
		}
	}
	return scores, ids
}

func withThreads(t *testing.T, threads int) {
	before, _ := pool.Threads()
	t.Cleanup(func() { _ = pool.SetThreads(before) })
	if err := pool.SetThreads(threads); err != nil {
		t.Fatal(err)
	}
}

func (t *trial) compare(test *testing.T, routes ...route) {
	wantScores, wantIDs := t.oracle()
	overflows := false
	for i, score := range wantScores {
		overflows = overflows || wantIDs[i] >= 0 && math.IsInf(score, 0)
	}
	simd.EachVariant(func(isa simd.Name) {
		for _, r := range routes {
			scores, ids, err := t.run(r, r == prepared)
			if overflows != (err != nil) || !overflows && !(slices.Equal(ids, wantIDs) && slices.Equal(scores, wantScores)) {
				test.Fatalf("%s: route %d on %s gives %v\n%.20v\n%.20v, not\n%.20v\n%.20v", t.name, r, isa, err, fmt.Sprint(ids), fmt.Sprint(scores), fmt.Sprint(wantIDs), fmt.Sprint(wantScores))
			}
		}
	})
}

func rounds(short, long int) int {
	if testing.Short() {
		return short
	}
	return long
}

func TestEveryRouteGivesTheOracle(t *testing.T) {
	for name := range attacks {
		r := rand.New(rand.NewPCG(uint64(len(name)), 19))
		for i := range rounds(2, 24) {
			withThreads(t, 1+i%3)
			draw(r, name).compare(t, direct, quantising, prepared)
		}
	}
}

func TestHamming(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 19))
	for i := range rounds(12, 60) {
		withThreads(t, 1+i%3)
		n, q, d := 1+r.IntN(1200), 1+r.IntN(10), []int{r.IntN(20), 8 * r.IntN(6), 130}[i%3]
		items, queries := both(n, q, d, func(int, int) float64 { return float64(r.IntN(2+254*(i%2))) / 30 })
		element := []dtype.Type{dtype.Int8, dtype.Uint8}[r.IntN(2)]
		c := &trial{items: matrixOf(items, d, element, i%5 == 0), queries: matrixOf(queries, d, element, false), name: fmt.Sprint(n, q, d)}
		c.Vectors, c.Queries, c.Metric, c.K = c.items.Array, c.queries.Array, Hamming, 1+r.IntN(40)
		c.addFilters(r)
		c.compare(t, cheapest)
	}
}
