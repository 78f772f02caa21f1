//go:build unix

package simd

import (
	"fmt"
	"testing"

	"pypto-go/pkg/arch"
)

// benchmarkKeys is few enough for the L1 or L2 cache, so that the kernel is what is measured.
const benchmarkKeys = 4096

// measure times each implementation of a kernel that handles count elements a call.
func measure(b *testing.B, name string, count int, kernel func()) {
	EachImplementation(func(isa arch.ISA) {
		b.Run(fmt.Sprint(name, "/", isa), func(b *testing.B) {
			for b.Loop() {
				kernel()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/element")
		})
	})
}

func BenchmarkStream(b *testing.B) {
	benchmarkStream[int32, uint8](b, "int8", IntegerCodec(1, true, true))
	benchmarkStream[int32, uint16](b, "int16", IntegerCodec(2, true, true))
	benchmarkStream[int32, uint32](b, "int32", IntegerCodec(4, true, true))
	benchmarkStream[int64, uint64](b, "int64", IntegerCodec(8, true, true))
	benchmarkStream[int32, uint16](b, "float16", FloatCodec(2, 0x7C00, true, true))
	benchmarkStream[int32, uint32](b, "float32", FloatCodec(4, 0x7F8<<20, true, true))
	benchmarkStream[int64, uint64](b, "float64", FloatCodec(8, 0x7FF<<52, true, true))
}

func benchmarkStream[K Key, E Bits](b *testing.B, name string, c Codec) {
	src, dst := awkward[E](seeded(), benchmarkKeys), make([]K, benchmarkKeys)
	for _, block := range []int{SmallestBlock(Size[E]()), 256} {
		measure(b, fmt.Sprint("Maxima/", name, "/", block), len(src), func() {
			Maxima(dst, src, &c, Grid{Rows: 1, Blocks: len(src) / block, Block: block})
		})
	}
	measure(b, "Encode/"+name, len(src), func() { Encode(dst, src, &c, []Run{{}}, len(src)) })
}

func BenchmarkKeys(b *testing.B) {
	benchmarkKeyKernels[int32](b, "32")
	benchmarkKeyKernels[int64](b, "64")
}

func benchmarkKeyKernels[K Key](b *testing.B, bits string) {
	keys, records := awkward[K](seeded(), benchmarkKeys), make([]Record, benchmarkKeys)
	dst := Tagged[K]{make([]K, len(keys)), make([]int32, len(keys))}
	measure(b, "Filter"+bits, len(keys), func() { Filter(dst, Tagged[K]{Keys: keys}, Cut[K]{5, 9}, Highest[K]()) })
	measure(b, "Span"+bits, len(keys), func() { Span(keys) })
	measure(b, "Nth"+bits, SampleSize, func() { Nth((*[SampleSize]K)(keys), 5) })
	measure(b, "Pack"+bits, len(keys), func() { Pack(records, keys, Layout{0, 14, 12}, 0) })
}

func BenchmarkRecords(b *testing.B) {
	records, dst := randomRecords(seeded(), benchmarkKeys), make([]Record, benchmarkKeys)
	first, second := bestFirst(records[:benchmarkKeys/2]), bestFirst(records[benchmarkKeys/2:])
	measure(b, "SortRuns", len(records), func() { SortRuns(records) })
	measure(b, "Merge", len(dst), func() { Merge(dst, first, second) })

	const length = 64
	keys, tags := awkward[int32](seeded(), benchmarkKeys), []int32{0, 8, 16, 24, 32, 40, 48, 56}
	wide, narrow := awkward[int64](seeded(), benchmarkKeys), make([]int32, benchmarkKeys)
	measure(b, "Ranks", len(wide), func() { Ranks(narrow, wide, len(wide)/length, length, length) })
	for width := 1; width <= WidestBest; width *= 2 {
		measure(b, fmt.Sprint("Best", width), len(keys), func() { Best(dst, keys, tags, len(keys)/length, length, width, 0) })
	}
}
