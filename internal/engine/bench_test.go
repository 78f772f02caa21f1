package engine

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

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

// shape is a batch whose rows are dense, lie side by side, or take every second element.
type shape struct {
	rows, n, k       int
	columns, stepped bool
}

// Like NumPy's, this memory has huge pages.
var benchMemory, benchScratch arena.Arena

var normals = sync.OnceValue(func() []float64 {
	random, drawn := rand.New(rand.NewPCG(1, 2)), make([]float64, 1_000_003)
	for i := range drawn {
		drawn[i] = random.NormFloat64()
	}
	return drawn
})

func normalBatch[E simd.Bits](s shape, element dtype.Type) *Batch {
	step := 1
	if s.stepped {
		step = 2
	}
	skipped := 16 / simd.Size[E]() // NumPy's large arrays start this far into a cache line.
	input, drawn := arena.Make[E](&benchMemory, skipped+s.rows*s.n*step)[skipped:], normals()
	for i := range input {
		input[i] = E(floatBits(drawn[i%len(drawn)]*(1+float64(i/len(drawn))/1024), 64-8*simd.Size[E]()))
	}
	values, indices := arena.Make[E](&benchMemory, s.rows*s.k), arena.Make[int64](&benchMemory, s.rows*s.k)
	batch := &Batch{
		Goal: Goal{Element: element, Index: dtype.Int64, K: s.k, Largest: true}, Rows: s.rows, Length: s.n,
		Input: array.PlaneOf(input, s.n), Values: array.PlaneOf(values, s.k), Indices: array.PlaneOf(indices, s.k),
	}
	batch.Input.Row, batch.Input.Step = step*batch.Input.Row, step*batch.Input.Step
	if s.columns {
		batch.Input, batch.Values = array.PlaneOf(input, s.rows).Transposed(), array.PlaneOf(values, s.rows).Transposed()
		batch.Indices = array.PlaneOf(indices, s.rows).Transposed()
	}
	return batch
}

// BenchmarkShapes is for profiling: one thread, normal floats.
func BenchmarkShapes(b *testing.B) {
	for name := range strings.SplitSeq(*shapes, ",") {
		s := shape{columns: strings.HasSuffix(name, "c")}
		if _, err := fmt.Sscanf(name, "%dx%d/%d", &s.rows, &s.n, &s.k); err != nil {
			b.Fatal(name, err)
		}
		switch *elementBits {
		case 16:
			benchmarkShape[int32, uint16](b, name, s, dtype.BF16)
		case 32:
			benchmarkShape[int32, uint32](b, name, s, dtype.FP32)
		default:
			benchmarkShape[int64, uint64](b, name, s, dtype.Double)
		}
	}
}

func benchmarkShape[K simd.Key, E simd.Bits](b *testing.B, name string, s shape, element dtype.Type) {
	defer benchMemory.Release(benchMemory.Mark())
	batch := normalBatch[E](s, element)
	b.Run(name, func(b *testing.B) { timeRows(b, s.rows, func() { Select(&benchScratch, batch) }) })
	if !*allRoutes {
		return
	}
	for _, r := range candidateRoutes(batch) {
		b.Run(fmt.Sprintf("%s/method%d/block%d/chosen=%v", name, r.method, r.block, r == chooseRoute(batch, 1)), func(b *testing.B) {
			timeRows(b, s.rows, func() { workerFor[K, E](batch, &benchScratch).follow(batch, r) })
		})
	}
}

// candidateRoutes returns the routes that can serve a batch, with blocks around the balanced size.
func candidateRoutes(b *Batch) (routes []route) {
	balanced, dense := balancedBlock(b.Length, b.K, 1, 2), b.Input.Step == b.Element.Size()
	if !dense {
		routes = append(routes, route{method: byStaging})
	}
	if dense && runsMaximum(b.Length, b.K, b.Element.Size()) {
		routes = append(routes, route{method: byMaximum})
	}
	if runsColumnMaxima(b) {
		routes = append(routes, route{method: byColumnMaxima})
	}
	for _, block := range slices.Compact([]int{0, balanced / 4, balanced / 2, balanced, 2 * balanced, 4 * balanced}) {
		if r, fits := laneRouteWith(b, block); fits {
			routes = append(routes, r)
		}
		if dense && (block == 0 || block >= simd.Group && b.Length/block >= max(simd.Group, 2*b.K)) {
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

var sweepSeed = flag.Uint64("seed", 1, "of BenchmarkCostModel's shapes")

// BenchmarkCostModel draws shapes, and times every route on each. The model's error is the time of
// the route that it chooses over that of the best. With -routes it prints every time.
func BenchmarkCostModel(b *testing.B) {
	random, errors := rand.New(rand.NewPCG(*sweepSeed, 3)), []float64(nil)
	for b.Loop() {
		n := max(2, logUniform(random, 1<<14))
		k := min(n, []int{1, 2 + random.IntN(31), logUniform(random, n)}[random.IntN(3)])
		s := shape{rows: (1 << 17) / n, n: n, k: k}
		switch random.IntN(7) {
		case 0, 1:
			s.columns = true
		case 2:
			s.rows, s.columns = 2+random.IntN(11), true
			s.n = max(n, 2048/s.rows)
		case 3:
			s.stepped = true
		}
		errors = append(errors, []func(shape, dtype.Type) float64{
			modelError[int32, uint16], modelError[int32, uint32], modelError[int64, uint64],
		}[len(errors)%3](s, []dtype.Type{dtype.BF16, dtype.FP32, dtype.Double}[len(errors)%3]))
	}
	slices.Sort(errors)
	for _, percent := range []int{50, 90, 99} {
		b.ReportMetric(errors[len(errors)*percent/100], fmt.Sprint("error-p", percent))
	}
}

func modelError[K simd.Key, E simd.Bits](s shape, element dtype.Type) float64 {
	defer benchMemory.Release(benchMemory.Mark())
	batch := normalBatch[E](s, element)
	routes := append([]route{chooseRoute(batch, 1)}, candidateRoutes(batch)...)
	times := slices.Repeat([]float64{math.Inf(1)}, len(routes))
	for range 4 {
		for i, r := range routes {
			start := time.Now()
			workerFor[K, E](batch, &benchScratch).follow(batch, r)
			times[i] = min(times[i], float64(time.Since(start)))
		}
	}
	for i, r := range routes {
		if *allRoutes {
			fmt.Printf("%v %+v method %d block %d: %.0f ns\n", element, s, r.method, r.block, times[i])
		}
	}
	return times[0] / slices.Min(times)
}
