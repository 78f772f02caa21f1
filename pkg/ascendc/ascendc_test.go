package ascendc

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/device"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
)

// stale fills destinations, to show what a call leaves alone.
const stale = 0xDEADBEEF

func dirty(count int) []uint32 { return slices.Repeat([]uint32{stale}, count) }

func fp32[T uint32 | float32](elements []T) Buffer { return BufferOf(dtype.FP32, elements) }

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func positions(count int) []uint32 {
	all := make([]uint32, count)
	for i := range all {
		all[i] = uint32(i)
	}
	return all
}

// eachRow calls test with tying scores and their stable descending order, on every implementation.
func eachRow(count int, test func(scores []float32, order []uint32)) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	pool := []float32{nan, -nan, inf, -inf, 0, -1 / inf, 1, -1, 2.5, 1e-45}
	simd.EachImplementation(func(simd.Name) {
		random := rand.New(rand.NewPCG(1, 2))
		for range 20 {
			scores, order := make([]float32, count), positions(count)
			for i := range scores {
				scores[i] = pool[random.IntN(len(pool))]
			}
			// cmp.Compare puts NaN first.
			slices.SortStableFunc(order, func(a, b uint32) int { return cmp.Compare(-scores[a], -scores[b]) })
			test(scores, order)
		}
	})
}

func TestRecordsSortAndMerge(t *testing.T) {
	eachRow(128, func(scores []float32, order []uint32) {
		runs, merged := dirty(256), dirty(256)
		must(Sort32(arch.DAV3510, fp32(runs), fp32(scores), BufferOf(dtype.Uint32, positions(128)), 4))
		must(MrgSort(arch.DAV3510, fp32(merged), []Buffer{fp32(runs)}, MrgSort4Info{[4]int{32, 32, 32, 32}, false, 15, 1}))
		for i, from := range order {
			if merged[2*i] != math.Float32bits(scores[from]) || merged[2*i+1] != from {
				t.Fatalf("record %d is %#x, want that of position %d", i, merged[2*i:2*i+2], from)
			}
		}
	})
}

func TestProposalsSortAndMerge(t *testing.T) {
	eachRow(48, func(scores []float32, order []uint32) {
		built, runs, merged, labels := fp32(dirty(384)), dirty(384), fp32(dirty(384)), dirty(48)
		must(ProposalConcat(arch.DAV2002, built, fp32(scores), 3, 4))
		must(ProposalConcat(arch.DAV2002, built, fp32(positions(48)), 3, 5))
		must(RpSort16(arch.DAV2002, fp32(runs), built, 3))
		queues := []Buffer{fp32(runs), fp32(runs[128:]), fp32(runs[256:]), {}}
		must(MrgSort4(arch.DAV2002, merged, queues, MrgSort4Info{[4]int{16, 16, 16, 9}, false, 7, 1}))
		must(ProposalExtract(arch.DAV2002, fp32(labels), merged, 3, 5))
		if !slices.Equal(labels, order) {
			t.Fatalf("got %v, want %v", labels, order)
		}
	})
}

func TestTopKClearsItsPadding(t *testing.T) {
	eachRow(64, func(scores []float32, order []uint32) {
		values, indices := dirty(9), dirty(9)
		call := TopK{Target: arch.DAV2201, Src: fp32(scores), K: 5, Info: TopKInfo{1, 64, 64}, Largest: true}
		err := call.Run(fp32(values), BufferOf(dtype.Int32, indices))
		tail := []uint32{0, 0, 0, stale}
		if err != nil || !slices.Equal(indices, slices.Concat(order[:5], tail)) || !slices.Equal(values[5:], tail) {
			t.Fatalf("got %#x, %v, %v; want the positions %v", values, indices, err, order[:5])
		}
	})
}

func TestUnsortedRadixSelectPutsTiesLast(t *testing.T) {
	src, values, indices := make([]int8, 32), make([]int8, 4), make([]int32, 4)
	copy(src, []int8{5, 7, 5, 9, 5})
	call := TopK{
		Target: arch.DAV3510, Src: BufferOf(dtype.Int8, src), K: 4, Info: TopKInfo{1, 32, 5}, Mode: TopKNSmall,
		Config: TopKConfig{device.RadixSelect, OrderLargest, true},
	}
	err := call.Run(BufferOf(dtype.Int8, values), BufferOf(dtype.Int32, indices))
	if err != nil || !slices.Equal(values, []int8{7, 9, 5, 5}) || !slices.Equal(indices, []int32{1, 3, 0, 2}) {
		t.Errorf("got %v, %v, %v", values, indices, err)
	}
}

func TestSuspensionStopsWritingAndHalfRecordsLoseTheirGap(t *testing.T) {
	first, second := []uint16{9, 0xFFFF, 1, 0}, []uint16{10, 0xFFFF, 2, 0, 8, 0xFFFF, 3, 0}
	queues, dst := []Buffer{BufferOf(dtype.FP16, first), BufferOf(dtype.FP16, second)}, dirty(6)
	info := MrgSort4Info{[4]int{1, 2}, true, 3, 1}
	room := must(MrgSort(arch.DAV2201, Buffer{}, queues, info))
	got := must(MrgSort(arch.DAV2201, BufferOf(dtype.FP16, dst), queues, info))
	if room.Elements != 12 || got != (Merged{8, [4]int{1, 1}}) || !slices.Equal(dst, []uint32{10, 2, 9, 1, stale, stale}) {
		t.Errorf("measured %v, then got %v and %#x", room, got, dst)
	}
}

func TestReductionFindsTheFirstMaximum(t *testing.T) {
	eachRow(128, func(scores []float32, order []uint32) {
		dst := dirty(6)
		got := must(RepeatReduceMaxStrided(arch.DAV2201, fp32(dst), fp32(scores), IndexValue, 2, ReduceStrides{2, 1, 8}))
		low := order[slices.IndexFunc(order, func(p uint32) bool { return p < 64 })]
		high := order[slices.IndexFunc(order, func(p uint32) bool { return p >= 64 })]
		want := []uint32{low, math.Float32bits(scores[low]), stale, stale, high - 64, math.Float32bits(scores[high])}
		if !slices.Equal(dst, want) || got != (Reduced{6, math.Float32bits(scores[order[0]]), int(order[0])}) {
			t.Fatalf("got %#x and %v, want %#x", dst, got, want)
		}
	})
}

func errorOf[T any](_ T, err error) error { return err }

func TestRefusalsWriteNothing(t *testing.T) {
	memory, zeros := dirty(256), make([]float32, 256)
	dst, src, labels := fp32(memory), fp32(zeros), BufferOf(dtype.Int32, memory)
	unsorted, twice := fp32(make([]float32, 32)), MrgSort4Info{[4]int{2, 2, 2, 2}, false, 15, 2}
	elementsOf[float32](unsorted)[18] = 1 // only the second repeat is out of order
	run := func(change func(*TopK), values, indices Buffer) error {
		call := TopK{Target: arch.DAV3510, Src: fp32(zeros[:32]), K: 1, Info: TopKInfo{1, 32, 32}}
		change(&call)
		return call.Run(values, indices)
	}
	spare := BufferOf(dtype.Int32, dirty(8))
	for name, c := range map[string]struct {
		kind fault.Kind
		err  error
	}{
		"target":           {fault.Arch, errorOf(RpSort16(arch.DAV3510, dst, src, 1))},
		"no source":        {fault.DType, errorOf(RpSort16(arch.DAV2002, dst, Buffer{}, 1))},
		"unknown type":     {fault.DType, errorOf(RepeatReduceMax(arch.DAV2201, dst, Buffer{99, src.Bytes}, OnlyValue, 1))},
		"misaligned":       {fault.Parameter, errorOf(RpSort16(arch.DAV2002, dst, Buffer{dtype.FP32, src.Bytes[1:]}, 1))},
		"in place":         {fault.Parameter, errorOf(RpSort16(arch.DAV2002, dst, dst, 1))},
		"over the index":   {fault.Parameter, errorOf(Sort32(arch.DAV2201, dst, src, labels, 1))},
		"short dst":        {fault.Parameter, errorOf(ProposalExtract(arch.DAV2002, fp32(memory[:15]), src, 1, 0))},
		"no queues":        {fault.Parameter, errorOf(MrgSort4(arch.DAV1001, dst, nil, twice))},
		"over a queue":     {fault.Parameter, errorOf(MrgSort(arch.DAV2201, dst, []Buffer{dst}, twice))},
		"unsorted":         {fault.Parameter, errorOf(MrgSort(arch.DAV2201, dst, []Buffer{unsorted}, twice))},
		"outputs overlap":  {fault.Parameter, run(func(*TopK) {}, dst, labels)},
		"no indices":       {fault.DType, run(func(*TopK) {}, dst, Buffer{})},
		"topk of nothing":  {fault.DType, run(func(c *TopK) { c.Src = Buffer{} }, dst, spare)},
		"unknown mode":     {fault.Parameter, run(func(c *TopK) { c.Mode = 2 }, dst, spare)},
		"unknown order":    {fault.Parameter, run(func(c *TopK) { c.Config.Order = 3 }, dst, spare)},
		"size under radix": {fault.Parameter, errorOf((&TopK{Config: TopKConfig{Algo: device.RadixSelect}}).TmpSize())},
	} {
		if !errors.Is(c.err, c.kind) {
			t.Errorf("%s: got %v, want a %v", name, c.err, c.kind)
		}
	}
	if !slices.Equal(memory, dirty(256)) {
		t.Errorf("a refused call wrote %#x", memory)
	}
}
