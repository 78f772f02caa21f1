package pypto_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pypto-go/pkg/pypto"
)

func ExampleSegmentTopK() {
	fmt.Println(pypto.SegmentTopK([]float64{4, 9, 7, 5}, []int{0, 3, 4}, 2, pypto.Order{}))
	// Output: [9 7 5 -Inf] [1 2 3 -1] <nil>
}

func ExampleGroupTopK() {
	prices, shops := []float64{4, math.NaN(), 7, 5, 8}, []int8{1, 0, 1, 0, -1}
	fmt.Println(pypto.GroupTopK(prices, shops, 1, pypto.GroupOptions{Order: pypto.Order{NaNLast: true}}))
	// Output: [5 7] [3 2] <nil>
}

func ExampleTopKMask() {
	weights := []int8{1, -128, 3, 3, 0, 0, 0, -1}
	fmt.Println(pypto.TopKMask(weights, 2, pypto.MaskOptions{Magnitude: true, Width: 4}))
	// Output: [false true true false true false false true] <nil>
}

func ExampleKthValue() {
	fmt.Println(pypto.KthValue([]uint16{40, 10, 30, 10}, 2, pypto.KthOptions{}))
	// Output: 10 3 <nil>
}

func ExampleRunningTopK() {
	options := pypto.RunningOptions{Exclude: [][]int{{1, 1, 0}, nil}}
	best, _ := pypto.NewRunningTopK[float32](2, 2, options)
	shard, _ := pypto.NewRunningTopK[float32](2, 2, options)
	fmt.Println(best.Update([]float32{3, 9, 1, 5, 2, 4}, 0), shard.Update([]float32{8, 4}, 3), best.Merge(shard))
	fmt.Println(best.Result())
	// Output:
	// <nil> <nil> <nil>
	// [8 1 5 4] [3 2 0 2] <nil>
}

func TestTheJobsOnSlicesNameWhatTheyRefuse(t *testing.T) {
	x := []float32{1, 2, 3}
	second := func(_ any, err error) error { return err }
	third := func(_, _ any, err error) error { return err }
	best, _ := pypto.NewRunningTopK[float32](3, 1, pypto.RunningOptions{})
	wider, _ := pypto.NewRunningTopK[float32](3, 2, pypto.RunningOptions{})
	if err := best.Update(x, 0); err != nil {
		t.Fatal(err)
	}
	for words, err := range map[string]error{
		"offsets is empty": third(pypto.SegmentTopK(x, nil, 1, pypto.Order{})),
		"smaller k":        third(pypto.SegmentTopK(x, []int{0, 1}, math.MaxInt, pypto.Order{})),
		"groups[1]=-2":     third(pypto.GroupTopK(x, []int{0, -2, 0}, 1, pypto.GroupOptions{})),
		"set Count":        third(pypto.GroupTopK(x, []int{0, 1 << 40, 0}, 1, pypto.GroupOptions{})),
		"Width=2":          second(pypto.TopKMask(x, 1, pypto.MaskOptions{Width: 2})),
		"k=0":              third(pypto.KthValue(x, 0, pypto.KthOptions{})),
		"rows=0":           second(pypto.NewRunningTopK[int](0, 1, pypto.RunningOptions{})),
		"Exclude has 1":    second(pypto.NewRunningTopK[int](2, 1, pypto.RunningOptions{Exclude: [][]int{{0}}})),
		"2 scores":         best.Update(x[:2], 1),
		"offset":           best.Update([]float32{1, 2, 4}, 0),
		"cannot merge":     best.Merge(wider),
	} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("want an error with %q, got %v", words, err)
		}
	}
}
