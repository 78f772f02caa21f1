package ascendc_test

import (
	"fmt"

	"pypto-go/pkg/arch"
	"pypto-go/pkg/ascendc"
	"pypto-go/pkg/dtype"
)

func ExampleTopK() {
	src := make([]float32, 32)
	copy(src, []float32{3, 9, 4, 9, 1})
	call := ascendc.TopK{
		Target: arch.DAV2201, Src: ascendc.BufferOf(dtype.FP32, src),
		K: 3, Info: ascendc.TopKInfo{Outter: 1, Inner: 32, N: 5}, Largest: true,
	}
	valueWidth, indexWidth, _ := call.Widths() // Run reports the same error
	values, indices := make([]float32, valueWidth), make([]int32, indexWidth)
	err := call.Run(ascendc.BufferOf(dtype.FP32, values), ascendc.BufferOf(dtype.Int32, indices))
	fmt.Println(values, indices, err)
	// Output: [9 9 4 0 0 0 0 0] [1 3 2 0 0 0 0 0] <nil>
}

func ExampleRepeatReduceMax() {
	src := make([]float32, 100)
	src[5], src[70] = 2, 7
	scores := ascendc.BufferOf(dtype.FP32, src)
	room, _ := ascendc.RepeatReduceMax(arch.DAV2201, ascendc.Buffer{}, scores, ascendc.OnlyIndex, len(src))
	dst := make([]uint32, room.Elements)
	reduced, err := ascendc.RepeatReduceMax(arch.DAV2201, ascendc.BufferOf(dtype.Uint32, dst), scores, ascendc.OnlyIndex, len(src))
	fmt.Println(dst, reduced.Index, err)
	// Output: [5 6] 70 <nil>
}
