package pypto_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"pypto-go/pkg/pypto"
)

func ExampleSearch() {
	items := []float32{0, 0, 3, 4, 1, 0}
	options := pypto.SearchOptions{Scoring: pypto.Scoring{Metric: pypto.Euclidean}, Filter: pypto.Filter{Exclude: [][]int{{0}}}}
	fmt.Println(pypto.Search([]float32{0, 0}, items, 2, 3, options))
	fmt.Println(pypto.Search([]uint8{7}, []uint8{0, 3}, 1, 2, pypto.SearchOptions{Scoring: pypto.Scoring{Metric: pypto.Hamming}}))
	// Output:
	// [1 5 +Inf] [2 1 -1] <nil>
	// [1 3] [1 0] <nil>
}

func TestAGrowingIndexAgreesWithSearch(t *testing.T) {
	const d, k, n = 12, 5, 4000
	r, items, bias := rand.New(rand.NewPCG(1, 2)), make([]float32, n*d), make([]float64, n)
	for i := range items {
		items[i] = float32(r.NormFloat64())
	}
	index, err := pypto.NewIndex(items[:0], d, pypto.Scoring{})
	if err != nil {
		t.Fatal(err)
	}
	for step, end := range []int{1, 40, 2500, 2600, 2700, n} {
		first, added := index.Len(), []float64(nil)
		if step == 3 {
			added = bias[first:end]
			copy(added, slices.Repeat([]float64{4}, len(added)))
		}
		flawed := append(slices.Repeat([]float32{99}, 65*d-1), float32(math.NaN()))
		if err := index.Add(flawed, nil); err == nil || !strings.Contains(err.Error(), "row 64 ") || index.Len() != first {
			t.Fatalf("a NaN gives %v, and leaves %d of %d items", err, index.Len(), first)
		}
		if err := index.Add(items[first*d:end*d], added); err != nil {
			t.Fatal(err)
		}
		scores, ids, err := index.Search(items[:3*d], k, pypto.Filter{})
		wantScores, wantIDs, _ := pypto.Search(items[:3*d], items[:end*d], d, k, pypto.SearchOptions{Scoring: pypto.Scoring{Bias: bias[:end]}})
		if err != nil || !slices.Equal(scores, wantScores) || !slices.Equal(ids, wantIDs) {
			t.Fatalf("%d items give %v %v (%v), not %v %v", end, scores, ids, err, wantScores, wantIDs)
		}
	}
}

func TestGoroutinesSearchBesideAdds(t *testing.T) {
	index, err := pypto.NewIndex([]int8{9, 9}, 2, pypto.Scoring{})
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			for range 30 {
				added := index.Add(slices.Repeat([]int8{1, 2}, 50), nil)
				if _, ids, err := index.Search([]int8{1, 1}, 2, pypto.Filter{}); added != nil || !slices.Equal(ids, []int{0, 1}) {
					t.Error(ids, added, err)
				}
			}
		})
	}
	if all.Wait(); index.Len() != 1+4*30*50 {
		t.Errorf("the index has %d items", index.Len())
	}
}

func TestSearchRefusals(t *testing.T) {
	for words, filter := range map[string]pypto.Filter{
		"1 entries for 2": {Allowed: []bool{true}}, "holds 2": {Exclude: [][]int{{2}}}, "2 lists": {Exclude: [][]int{{}, {}}},
	} {
		if _, _, err := pypto.Search([]int8{1}, []int8{1, 2}, 1, 1, pypto.SearchOptions{Filter: filter}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%+v gives %v", filter, err)
		}
	}
	if _, _, err := pypto.Search([]int8{1, 2, 3, 4}, []int8{1}, 1, 1<<62, pypto.SearchOptions{}); err == nil {
		t.Error("no memory holds that k")
	}
	if _, err := pypto.NewIndex([]int8{1, 2, 3}, 2, pypto.Scoring{}); err == nil {
		t.Error("three elements make rows of two")
	}
}
