package search

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// margins returns, for each pair that the screen would judge, by how much its u exceeds the floor
// of the pair's own score, as a share of the bound's width. One below 0 could lose a neighbour.
func (t *trial) margins(scratch *arena.Arena) (margins []float64) {
	j := &job{Search: &t.Search, context: context.Background(), items: vectorsOf(&t.Vectors, ""), queries: vectorsOf(&t.Queries, ""), k: 1}
	j.scoreType, _ = t.Check()
	j.items.bias = t.Bias
	task, c, strides := array.Alone(scratch), &catalogue{count: j.items.count}, stridesOf(j.items.length)
	f, first := layOut(make([]byte, PreparedBytes(t.Metric, simd.PanelItems, j.items.length)), j.items.length)
	f.fit(task, &j.items, c, t.Metric, 64)
	q, panel, verdicts := newQuantiser(task, &j.items, c, t.Metric, f, true), (*simd.Header)(first), new(simd.Verdicts)
	for _, query := range t.queries.rows[:min(3, j.queries.count)] {
		b, v := bound{}, append(append([]float64(nil), query...), make([]float64, 8*strides-len(query))...)
		tile := simd.Tile{Queries: 1, Fine: make([]simd.Stride, strides), Coarse: make([]simd.Stride, strides)}
		if !j.enter(&b, v, f) {
			continue
		}
		j.round(&b, &tile, 0, v, make([]float64, strides))
		for stride := range strides {
			tile.Listed = append(tile.Listed, int32(stride))
		}
		for at := 0; at < min(320, c.count); at += simd.PanelItems {
			count := min(simd.PanelItems, c.count-at)
			q.fill(panel, at, count)
			limits := simd.Limits{Starts: [8]int32{b.start(panel.Residual, panel.Length)}, Weights: [8]float32{b.weight}}
			simd.Screen(verdicts, &limits, &tile, &simd.Block{First: unsafe.Pointer(panel), Panels: 1})
			for i := range count {
				score := t.plainScore(query, at+i)
				if j.scoreType.Size() == 4 {
					score = float64(float32(score))
				}
				if t.Metric.isDistance() {
					score = -score
				}
				u, floor := math.Float32frombits(verdicts.Values[0][i]), j.floorOf(&b, f, score)
				margins = append(margins, (float64(u)-float64(floor))/float64(limits.Starts[0])/float64(panel.Scales[i]))
			}
		}
	}
	return margins
}

func TestTheBoundHoldsForEveryPairAndIsNearlyReached(t *testing.T) {
	scratch, least := new(arena.Arena), math.Inf(1)
	defer scratch.Free()
	for name := range attacks {
		r := rand.New(rand.NewPCG(uint64(len(name)), 7))
		for range rounds(5, 50) {
			c := draw(r, name)
			simd.EachVariant(func(isa simd.Name) {
				defer scratch.Release(scratch.Mark())
				for _, margin := range c.margins(scratch) {
					if margin < 0 {
						t.Fatalf("%s on %s: an item lies %v of the bound above it", c.name, isa, -margin)
					} else if margin < least {
						least = margin
					}
				}
			})
		}
	}
	if least > 0.1 && !testing.Short() {
		t.Errorf("no attack came within %v of the bound, so a bound that is too narrow might pass", least)
	}
}
