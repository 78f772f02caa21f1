package topk

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"pypto-go/pkg/dtype"
)

var shapes = flag.String("shapes",
	"8192x32/4,4096x256/8,1024x1000/5,1024x1000/50,256x4096/1,256x4096/512,64x4257/4006,8x151936/50,8x131072/2048",
	"the rows x length / k that BenchmarkSelection runs")

// BenchmarkSelection is for profiling the host schedule: one thread, normal FP32 data.
func BenchmarkSelection(b *testing.B) {
	useThreads(b, 1)
	random := seeded()
	for shape := range strings.SplitSeq(*shapes, ",") {
		c := trial{Type: dtype.FP32, Inner: 1, Largest: true}
		if _, err := fmt.Sscanf(shape, "%dx%d/%d", &c.Outer, &c.N, &c.K); err != nil {
			b.Fatal(shape, err)
		}
		s, input, _, _, _ := c.selection(random)
		for i := range input.len() {
			input.set(i, uint64(math.Float32bits(float32(random.NormFloat64()))))
		}
		b.Run(shape, func(b *testing.B) {
			b.SetBytes(int64(len(input.bytes)))
			for b.Loop() {
				if err := s.Run(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*c.Outer), "ns/row")
		})
	}
}
