package bindings

import (
	"slices"
	"testing"
	"unsafe"

	"pypto-go/pkg/arch"
	"pypto-go/pkg/pypto"
	"pypto-go/pkg/topk"
)

// headers keeps what the ids stand for alive, and on the heap.
var headers []*arrayHeader

// idOf plays NumPy, for an array with an empty PyObject before its header.
func idOf[T any](elements []T, t pypto.DataType, shape ...int) int {
	a := topk.Contiguous(unsafe.Pointer(&elements[0]), t, shape...)
	header := &arrayHeader{a.Data, int32(len(shape)), &a.Shape[0], &a.Strides[0]}
	headers = append(headers, header)
	return int(uintptr(unsafe.Pointer(header)))
}

// smallCall selects from a view with a tile set, which takes every check.
func smallCall(indices []int32) func() error {
	scores := make([]float32, 32)
	scores[7], scores[30] = 2, 1
	input, declared := idOf(scores, pypto.FP32, 1, 32), idOf([]int{0, 2, 64}, pypto.Int64, 3)
	settings := idOf([]int{int(arch.DAV3510), 1, 1, 64}, pypto.Int64, 4)
	best, places := idOf(make([]float32, 2), pypto.FP32, 1, 2), idOf(indices, pypto.Int32, 1, 2)
	return func() error { return TopK(input, declared, int(pypto.FP32), 2, -1, true, 0, settings, best, places) }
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
