package pypto_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unsafe"

	"pypto-go/pkg/arch"
	"pypto-go/pkg/pypto"
)

func expect[T pypto.Element](t *testing.T, tensor *pypto.Tensor, want ...T) {
	t.Helper()
	if got := must(pypto.Elements[T](tensor)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func scores() *pypto.Tensor { return must(pypto.FromSlice([]float32{8, 3, 9, 4, 1, 7, 5, 6}, 2, 4)) }

func TestAViewThatOverhangs(t *testing.T) {
	view := must(scores().View([]int{2, 5}, []int{1, 1}, nil))
	expect[float32](t, must(view.Clone()), 7, 5, 6, 0, 0, 0, 0, 0, 0, 0)
	if _, err := pypto.Elements[float32](view); !errors.Is(err, pypto.ErrParameter) {
		t.Errorf("the elements of a view: %v", err)
	}
	plan := must(pypto.Explain(view, 4, -1, true, pypto.MergeSort))
	for _, run := range []func() (values, indices *pypto.Tensor, err error){
		plan.Run, func() (_, _ *pypto.Tensor, _ error) { return view.TopK(4, -1, true) },
	} {
		values, indices, err := run()
		if err != nil || !reflect.DeepEqual(values.ValidShape(), []int{1, 4}) {
			t.Fatal(values, err)
		}
		expect(t, values, 7, 6, 5, float32(math.Inf(-1)), 0, 0, 0, 0)
		expect[int32](t, indices, 0, 2, 1, -1, 0, 0, 0, 0)
	}
	trace := must(plan.Trace(0))
	expect[int32](t, trace[len(trace)-1][0], 0, 2, 1, -1)
}

func TestAViewMayWidenItsValidShapeAgain(t *testing.T) {
	narrow := must(scores().View([]int{1, 4}, []int{0, 0}, []int{1, 1}))
	expect[float32](t, must(narrow.View([]int{1, 3}, []int{0, 1}, []int{1, 3})), 3, 9, 4)
}

func TestBorrowedMemoryWithAnyStrides(t *testing.T) {
	data, places := []float32{8, 3, 9, 4, 1, 7}, make([]int32, 2)
	call := pypto.TopKCall{K: 1, Dim: -1, Largest: true, Settings: pypto.Settings{Target: arch.DAV2201}}
	if err := errors.Join(
		call.Input.Borrow(&pypto.Array{Data: unsafe.Pointer(&data[0]), DType: pypto.FP32, Shape: []int{2, 3}, Strides: []int{4, 8}}),
		call.Indices.Borrow(&pypto.Array{Data: unsafe.Pointer(&places[0]), DType: pypto.Int32, Shape: []int{2, 1}, Strides: []int{4, 4}}),
		call.RunContext(t.Context()),
	); err != nil || !reflect.DeepEqual(places, []int32{1, 2}) {
		t.Fatal(places, err)
	}
	expect[float32](t, &call.Values, 9, 7)
	expect[float32](t, must(call.Input.Clone()), 8, 9, 1, 3, 4, 7)
}

func TestCompanionsAndTheHostSelection(t *testing.T) {
	order := must(pypto.Argsort(scores(), -1, true))
	expect[int32](t, order, 2, 0, 3, 1, 1, 3, 2, 0)
	expect[float32](t, must(pypto.Gather(scores(), 1, order)), 9, 8, 4, 3, 7, 6, 5, 1)
	row := must(pypto.FromSlice([]float32{2, 5}))
	bits := math.Float32frombits
	expect(t, must(pypto.MrgSort(must(pypto.Sort32(row, 10)), 32)), 5, bits(11), 2, bits(10))
	values, indices, err := pypto.HostTopK(scores(), 1, 0, false)
	if err != nil {
		t.Fatal(err)
	}
	expect[float32](t, values, 1, 3, 5, 4)
	expect[int64](t, indices, 1, 0, 1, 0)
}

func TestLenientSettingsWarn(t *testing.T) {
	call := pypto.TopKCall{Input: *scores(), K: 1, Dim: -1}
	call.Settings = pypto.Settings{Target: arch.DAV3510, Tile: must(pypto.NewTileShape(1, 8192))}
	if err := call.Check(); !errors.Is(err, pypto.ErrTileShape) || call.Warning() != nil {
		t.Errorf("strict: %v, %v", err, call.Warning())
	}
	call.Settings.Lenient = true
	if err := call.RunContext(t.Context()); err != nil || !errors.Is(call.Warning(), pypto.ErrCapacity) {
		t.Errorf("lenient: %v, %v", err, call.Warning())
	}
	call.Settings.Tile = must(pypto.SuggestTileShape([]int{2, 4}, pypto.FP32, 1, pypto.MergeSort, arch.DAV3510))
	if plan := must(call.Explain()); plan.Warning() != nil || !plan.Fits() {
		t.Errorf("the suggested tile: %v", plan.Warning())
	}
}

func TestAnEndedContextStopsACall(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	call := pypto.TopKCall{Input: *scores(), K: 1, Dim: -1, Settings: pypto.Settings{Target: arch.DAV3510}}
	for _, err := range []error{call.RunContext(ended), must(call.Explain()).RunInto(ended, &call.Values, &call.Indices)} {
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	}
}

func TestRefusalsNameGoRemedies(t *testing.T) {
	last := func(_ any, err error) error { return err }
	check := func(element pypto.DataType, algo pypto.TopKAlgo, target arch.Target, k int, shape []int, tile ...int) error {
		call := pypto.TopKCall{Input: *must(pypto.NewTensor(element, shape...)), K: k, Dim: -1, Algo: algo}
		call.Settings = pypto.Settings{Target: target, Tile: must(pypto.NewTileShape(tile...))}
		return call.Check()
	}
	row, long, bytes := []int{64}, []int{50_000}, must(pypto.NewTensor(pypto.Int8, 4))
	python := regexp.MustCompile(`np\.|astype|pypto\.[a-z]|set_vec|algo=`)
	for _, c := range []struct {
		err    error
		remedy string
	}{
		{check(pypto.FP16, pypto.MergeSort, arch.DAV3510, 1, row), "RadixSelect"},
		{check(pypto.FP16, pypto.MergeSort, arch.DAV2201, 1, row), "cast to FP32"},
		{check(pypto.Double, pypto.RadixSelect, arch.DAV3510, 1, row), "pypto.HostTopK"},
		{check(pypto.FP32, pypto.MergeSort, arch.DAV3510, 1, []int{1, 1, 1, 1, 1}), "pypto.HostTopK"},
		{check(pypto.FP32, pypto.RadixSelect, arch.DAV2201, 1, row), `SetNPUArch("DAV_3510"), or use MergeSort`},
		{check(pypto.FP32, pypto.MergeSort, arch.DAV1001, 1, row), "SetNPUArch"},
		{check(pypto.FP32, pypto.MergeSort, arch.DAV3510, 40, row, 32), "SetVecTileShapes(64)"},
		{check(pypto.FP32, pypto.MergeSort, arch.DAV3510, 6000, long, 32), "SetVecTileShapes(5631)"},
		{check(pypto.FP32, pypto.RadixSelect, arch.DAV3510, 1, long, 32), "SetVecTileShapes()"},
		{last(pypto.Argsort(bytes, 0, true)), "pypto.HostTopK"},
		{last(pypto.Sort32(bytes, 0)), "cast to FP32"},
		{last(scores().View([]int{2}, []int{0}, nil)), "give 2 entries"},
		{last(scores().View([]int{2, 4}, []int{0, 1}, []int{2, 4})), "at most [2 3]"},
		{scores().Declare(pypto.FormatND, []int{2, 3}), "at least its valid length"},
		{new(pypto.Tensor).Borrow(&pypto.Array{DType: pypto.FP32, Shape: []int{2}}), "give each axis a stride"},
		{new(pypto.Tensor).Borrow(&pypto.Array{DType: pypto.FP32, Shape: []int{2}, Strides: []int{3}}), "use a copy"},
		{(&pypto.Sort32Call{Input: *scores(), Output: *scores()}).RunContext(t.Context()), "use DT_FP32 of [2 8]"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.remedy) || python.MatchString(c.err.Error()) {
			t.Errorf("got %v, want the remedy %s", c.err, c.remedy)
		}
	}
}
