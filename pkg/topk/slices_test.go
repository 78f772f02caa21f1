package topk

import (
	"cmp"
	"container/heap"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pypto-go/internal/fault"
)

func ExampleLargest() {
	fmt.Println(Largest([]float32{3, 9, 4, 9}, 3))
	// Output: [9 9 4] [1 3 2] <nil>
}

func checkSlices[T Number](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, length := range []int{0, 1, 33, 256, 70_000} {
		x, order := make([]T, length), make([]int, length)
		for i := range x {
			x[i], order[i] = T(random.IntN(200)-100), i
		}
		for sign, find := range map[int]func([]T, int) ([]T, []int, error){-1: Largest[T], 1: Smallest[T]} {
			slices.SortFunc(order, func(a, b int) int { return cmp.Or(sign*cmp.Compare(x[a], x[b]), a-b) })
			for _, k := range []int{0, min(8, length), length} {
				values, indices, err := find(x, k)
				isValue := func(value T, index int) bool { return value == x[index] }
				if err != nil || !slices.Equal(indices, order[:k]) || !slices.EqualFunc(values, indices, isValue) {
					t.Fatalf("%T: %d of %d in direction %d are wrong (%v)", x, k, length, sign, err)
				}
			}
		}
	}
}

func TestSlicesOfEveryKindOfNumber(t *testing.T) {
	type score float32
	for _, check := range []func(*testing.T){
		checkSlices[int], checkSlices[int8], checkSlices[int16], checkSlices[int32], checkSlices[uint],
		checkSlices[uint8], checkSlices[uint16], checkSlices[uint32], checkSlices[score], checkSlices[float64],
	} {
		check(t)
	}
}

func TestNaNIsTheLargestOfASlice(t *testing.T) {
	x := []float64{math.Inf(1), math.NaN(), 0}
	_, largest, _ := Largest(x, 3)
	_, smallest, _ := Smallest(x, 3)
	if !slices.Equal(largest, []int{1, 0, 2}) || !slices.Equal(smallest, []int{2, 0, 1}) {
		t.Fatal(largest, smallest)
	}
}

func TestSlicesAreRefusedUntouched(t *testing.T) {
	x := []int{1, 2, 3, 4}
	_, _, negative := Largest(x, -1)
	for words, err := range map[string]error{
		"k=-1":       negative,
		"k=5":        SmallestInto(make([]int, 5), make([]int, 5), x),
		"indices 1":  LargestInto(make([]int, 2), make([]int, 1), x),
		"overlap":    LargestInto(x[3:], make([]int, 1), x),
		"x overlap;": LargestInto(make([]int, 2), x[:2], x[1:]),
	} {
		if !errors.Is(err, fault.Parameter) || !strings.Contains(err.Error(), words) {
			t.Errorf("%v lacks %q", err, words)
		}
	}
	if !slices.Equal(x, []int{1, 2, 3, 4}) {
		t.Fatal(x)
	}
}

func TestSelectingIntoSlicesAllocatesNothing(t *testing.T) {
	x, values, indices := make([]float32, 256), make([]float32, 8), make([]int, 8)
	if count := testing.AllocsPerRun(100, func() { _ = LargestInto(values, indices, x) }); count > 0 {
		t.Fatalf("%v allocations", count)
	}
}

// leaders is a heap of indices into x, with the worst on top.
type leaders struct {
	x       []float32
	indices []int
}

func (l *leaders) Len() int           { return len(l.indices) }
func (l *leaders) Less(i, j int) bool { return l.x[l.indices[i]] < l.x[l.indices[j]] }
func (l *leaders) Swap(i, j int)      { l.indices[i], l.indices[j] = l.indices[j], l.indices[i] }
func (l *leaders) Push(any)           {}
func (l *leaders) Pop() any           { l.indices = l.indices[:len(l.indices)-1]; return nil }

// into is container/heap at its best: it boxes nothing, and sorts by popping in place.
func (l *leaders) into(values []float32, indices []int, x []float32) error {
	for i := range indices {
		indices[i] = i
	}
	l.x, l.indices = x, indices
	heap.Init(l)
	for i := len(indices); i < len(x); i++ {
		if x[i] > x[indices[0]] {
			indices[0] = i
			heap.Fix(l, 0)
		}
	}
	for l.Len() > 0 {
		heap.Pop(l)
	}
	for i, index := range indices {
		values[i] = x[index]
	}
	return nil
}

func BenchmarkSlices(b *testing.B) {
	const rows, length, k = 64, 256, 8
	random, x := rand.New(rand.NewPCG(1, 2)), make([]float32, rows*length)
	for i := range x {
		x[i] = random.Float32()
	}
	_, want, _ := Largest(x[:length], k)
	for name, into := range map[string]func([]float32, []int, []float32) error{"LargestInto": LargestInto[float32], "heap": new(leaders).into} {
		b.Run(name, func(b *testing.B) {
			values, indices := make([]float32, k), make([]int, k)
			if err := into(values, indices, x[:length]); err != nil || !slices.Equal(indices, want) {
				b.Fatal(indices, err)
			}
			b.ReportAllocs()
			for row := 0; b.Loop(); row = (row + 1) % rows {
				_ = into(values, indices, x[row*length:][:length])
			}
		})
	}
}
