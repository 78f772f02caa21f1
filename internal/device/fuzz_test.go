package device

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"

	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
)

// fuzzedNumbers turns each byte into a number that is small, or near a limit of some kind.
func fuzzedNumbers(data []byte) []int {
	edges := []int{128, 1000, 4096, widestMergeTile, 46_341, 1 << 16, 1 << 20, 1 << 30, math.MaxInt32, 1 << 32, 1 << 62, math.MaxInt}
	numbers := make([]int, len(data))
	for i, b := range data {
		if numbers[i] = int(b%64) - 1; b >= 192 {
			numbers[i] = edges[int(b)/4%len(edges)] + int(b%4) - 1 // past MaxInt lies MinInt
		}
	}
	return numbers
}

// fuzzRequests feeds check with requests and settings, legal or not.
func fuzzRequests(f *testing.F, check func(t *testing.T, r *Request, s *Settings)) {
	const maxInt32, maxInt = 225, 237
	add := func(shape, valid, tile []byte, k, dim int, element dtype.Type, algo Algo, lenient bool) {
		f.Add(shape, valid, tile, k, dim, int8(element), int8(algo), uint8(0), lenient)
	}
	add([]byte{3, 193}, nil, []byte{2, 33}, 4, -1, dtype.FP32, MergeSort, false)
	add([]byte{3, 9, 197}, []byte{1, 5, 20}, nil, 19, 2, dtype.Int64, RadixSelect, false)
	add([]byte{maxInt32}, nil, []byte{2}, 1, 0, dtype.FP32, MergeSort, false)
	add([]byte{maxInt32}, nil, nil, math.MaxInt32, 0, dtype.FP32, MergeSort, false)
	add([]byte{maxInt32, 2}, nil, []byte{maxInt32, maxInt32 + 1}, 1, 1, dtype.Int64, RadixSelect, true)
	add([]byte{maxInt, maxInt, 3}, nil, nil, math.MinInt, math.MaxInt, dtype.FP32, MergeSort, false)
	targets := append(arch.Targets(), 0)
	f.Fuzz(func(t *testing.T, shape, valid, tile []byte, k, dim int, element, algo int8, target uint8, lenient bool) {
		r := Request{Shape: fuzzedNumbers(shape), DType: dtype.Type(element), K: k, Dim: dim, Algo: Algo(algo)}
		if len(valid) > 0 {
			r.Valid = fuzzedNumbers(valid)
		}
		extents, err := NewTileShape(fuzzedNumbers(tile)...)
		if !isRefusal(t, err) {
			check(t, &r, &Settings{Target: targets[int(target)%len(targets)], Tile: extents, Lenient: lenient})
		}
	})
}

// isRefusal reports whether there is an error, which must be one that blames the call.
func isRefusal(t *testing.T, err error) bool {
	if err != nil && !errors.Is(err, fault.Parameter) && !errors.Is(err, fault.DType) {
		t.Fatalf("not a refusal: %v", err)
	}
	return err != nil
}

func FuzzCheck(f *testing.F) {
	fuzzRequests(f, func(t *testing.T, r *Request, s *Settings) {
		if isRefusal(t, Check(r, s)) {
			return
		}
		elements := big.NewInt(1)
		for _, size := range r.Shape {
			elements.Mul(elements, big.NewInt(int64(size)))
		}
		if slices.Min(r.Shape) < 1 || elements.BitLen() > 31 || r.K < 1 || r.K > r.valid()[len(r.Shape)-1] {
			t.Fatalf("%+v passed", r)
		}
	})
}

func FuzzLower(f *testing.F) {
	fuzzRequests(f, func(t *testing.T, r *Request, s *Settings) {
		plan, err := Lower(r, s)
		if refused := isRefusal(t, err); refused != (Check(r, s) != nil) {
			t.Fatalf("%+v: Check disagrees with %v", r, err)
		} else if refused {
			return
		}
		use, count := plan.BufferUse(), plan.NodeCount()
		if min(use.Input, use.Output, use.Temp, use.total(), plan.RowTiles(), count, len(plan.HostSchedule())) < 1 {
			t.Fatalf("%+v: %+v, %d row tiles, %d nodes", r, use, plan.RowTiles(), count)
		}
		for number := max(0, count-20); number < count; number++ {
			checkFuzzedNode(t, plan, number)
			checkFuzzedNode(t, plan, count-1-number)
			checkFuzzedNode(t, plan, number*7919%count)
		}
	})
}

func checkFuzzedNode(t *testing.T, plan *Plan, number int) {
	node := plan.Node(number)
	if len(node.Outputs) == 0 || slices.Min(node.Outputs[0].Shape) < 1 || len(node.Inputs) > 4 ||
		slices.ContainsFunc(node.Inputs, func(input int) bool { return input < 0 || input >= number }) {
		t.Fatalf("%+v: node %d is %+v", plan.request, number, node)
	}
}

func FuzzSuggestTile(f *testing.F) {
	fuzzRequests(f, func(t *testing.T, r *Request, s *Settings) {
		tile, err := SuggestTile(r, s.Target)
		if isRefusal(t, err) {
			if s.Lenient = false; s.Tile.rank > 0 && Check(r, s) == nil {
				t.Fatalf("%+v: %v is legal, but: %v", r, s.Tile, err)
			}
			return
		}
		if tile, err = NewTileShape(tile.Extents()...); err == nil {
			err = Check(r, &Settings{Target: s.Target, Tile: tile})
		}
		if err != nil || tile.rank != len(r.Shape) {
			t.Fatalf("%+v: the suggestion %v: %v", r, tile, err)
		}
	})
}
