package engine

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

var (
	shapes = flag.String("shapes", "8192x32/4,4096x256/8,1024x1000/5,256x4096/1,256x4096/512,64x4257/4006,8x151936/50,8x131072/2048",
		"rows x length / k, followed by c for rows that lie side by side")
	elementBits = flag.Int("bits", 32, "of an element")
	allRoutes   = flag.Bool("routes", false, "also run the routes that were not chosen")
)

// BenchmarkRoutes is for profiling and tuning: one thread, normal floats.
func BenchmarkRoutes(b *testing.B) {
	for shape := range strings.SplitSeq(*shapes, ",") {
		switch *elementBits {
		case 16:
			benchmarkShape[int32, uint16](b, shape, dtype.BF16)
		case 32:
			benchmarkShape[int32, uint32](b, shape, dtype.FP32)
		default:
			benchmarkShape[int64, uint64](b, shape, dtype.Double)
		}
	}
}

func benchmarkShape[K simd.Key, E simd.Bits](b *testing.B, shape string, element dtype.Type) {
	var rows, n, k int
	if _, err := fmt.Sscanf(shape, "%dx%d/%d", &rows, &n, &k); err != nil {
		b.Fatal(shape, err)
	}
	var memory, scratch arena.Arena // Like NumPy's, this memory has huge pages.
	defer memory.Free()
	defer scratch.Free()
	input, random := arena.Make[E](&memory, rows*n), rand.New(rand.NewPCG(1, 2))
	for i := range input {
		input[i] = E(normalBits(random, 64-8*simd.Size[E]()))
	}
	values, indices := arena.Make[E](&memory, rows*k), arena.Make[int64](&memory, rows*k)
	batch := &Batch{
		Goal: Goal{Element: element, Index: dtype.Int64, K: k, Largest: true}, Rows: rows, Length: n,
		Input: array.PlaneOf(input, n), Values: array.PlaneOf(values, k), Indices: array.PlaneOf(indices, k),
	}
	if strings.HasSuffix(shape, "c") {
		batch.Input, batch.Values = array.PlaneOf(input, rows).Transposed(), array.PlaneOf(values, rows).Transposed()
		batch.Indices = array.PlaneOf(indices, rows).Transposed()
	}
	b.Run(shape, func(b *testing.B) { timeRows(b, rows, func() { Select(&scratch, batch) }) })
	if !*allRoutes {
		return
	}
	for _, r := range candidateRoutes(batch) {
		b.Run(fmt.Sprintf("%s/method%d/block%d/chosen=%v", shape, r.method, r.block, r == chooseRoute(batch, 1)), func(b *testing.B) {
			timeRows(b, rows, func() { workerFor[K, E](batch, &scratch).follow(batch, r) })
		})
	}
}

// candidateRoutes returns the routes that can serve a batch, with blocks around the balanced size.
func candidateRoutes(b *Batch) (routes []route) {
	lanes, _ := laneRouteFor(b)
	balanced := balancedBlock(b.Length, b.K, 1, 1)
	for _, block := range []int{0, balanced / 4, balanced / 2, balanced, 2 * balanced, 4 * balanced} {
		fits := func(smallest int) bool {
			return block == 0 && len(routes) < 2 || block >= smallest && b.Length/block >= max(simd.Group, 2*b.K+2)
		}
		r := route{method: lanes.method, block: block, overread: lanes.overread}
		if fits(max(2, simd.SmallestBlock(b.Element.Size())*int(byLanesOfColumns-r.method))) && b.K <= mostLaneResults && !math.IsInf(laneCycles(b, r), 1) {
			routes = append(routes, r)
		}
		if fits(simd.Group) && b.Input.Step == b.Element.Size() {
			routes = append(routes, route{method: byPruning, block: block})
		}
	}
	return routes
}

// timeRows reports the best time, which a busy machine disturbs least.
func timeRows(b *testing.B, rows int, run func()) {
	best := math.Inf(1)
	for b.Loop() {
		start := b.Elapsed()
		run()
		best = min(best, float64(b.Elapsed()-start))
	}
	b.ReportMetric(best/float64(rows), "ns/row")
}
