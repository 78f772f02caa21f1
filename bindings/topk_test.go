package bindings

import (
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/pypto"
)

// descriptors keeps what the operands point to alive, and on the heap.
var descriptors []*descriptor

// operandOf plays the C wrapper.
func operandOf[T any](elements []T, t pypto.DataType, shape ...int) Operand {
	a := array.Contiguous(unsafe.Pointer(&elements[0]), t, shape...)
	d := &descriptor{data: a.Data, element: t, rank: len(shape)}
	copy(d.shape[:], a.Shape)
	copy(d.strides[:], a.Strides)
	descriptors = append(descriptors, d)
	return Operand(uintptr(unsafe.Pointer(d)))
}

// smallCall selects from a view with a tile set, which takes every check.
func smallCall(indices []int32) func() error {
	scores := make([]float32, 32)
	scores[7], scores[30] = 2, 1
	input, declared := operandOf(scores, pypto.FP32, 1, 32), operandOf([]int{0, 2, 64}, pypto.Int64, 3)
	settings := operandOf([]int{int(arch.DAV3510), 1, 1, 64}, pypto.Int64, 4)
	best, places := operandOf(make([]float32, 2), pypto.FP32, 1, 2), operandOf(indices, pypto.Int32, 1, 2)
	return func() error { return TopK(input, declared, 2, -1, true, 0, settings, best, places) }
}

func TestASmallCallAllocatesNothing(t *testing.T) {
	indices := make([]int32, 2)
	call := smallCall(indices)
	if err := call(); err != nil || !slices.Equal(indices, []int32{7, 30}) {
		t.Fatal(indices, err)
	}
	if count := testing.AllocsPerRun(100, func() { call() }); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

func BenchmarkSmallCall(b *testing.B) {
	for call := smallCall(make([]int32, 2)); b.Loop(); {
		call()
	}
}
