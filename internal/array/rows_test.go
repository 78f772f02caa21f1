package array

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"pypto-go/pkg/dtype"
)

// marker writes each row's ordinal, plus one, into the second array, and counts the visits.
type marker struct{ visits atomic.Int64 }

func (m *marker) Visit(span Span, _ Task) {
	m.visits.Add(1)
	for row := range span.Count {
		*At[int32](span.Planes[1], row, 0) += int32(span.Ordinal(row) + 1)
	}
}

func walkMarking(ctx context.Context, shape, strides []int, axis int, cost Cost) (marks []int32, visits int64, err error) {
	reduced, rows := slices.Clone(shape), 1
	reduced[axis] = 1
	for _, size := range reduced {
		rows *= size
	}
	marks = make([]int32, rows)
	input := Array{unsafe.Pointer(&make([]byte, 1<<20)[0]), dtype.Int8, shape, strides}
	output := Contiguous(unsafe.Pointer(&marks[0]), dtype.Int32, reduced...)
	var m marker
	err = Walk(ctx, &m, cost, axis, &input, &output)
	return marks, m.visits.Load(), err
}

func TestEveryRowIsVisitedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		shape, strides := make([]int, 1+random.IntN(4)), []int(nil)
		for i := range shape {
			shape[i], strides = 1+random.IntN(4), append(strides, random.IntN(50))
		}
		shape[random.IntN(len(shape))] = 1 + random.IntN(700)
		cost := Cost{float64(int(1) << random.IntN(22)), random.IntN(20), random.IntN(2) == 0}
		marks, _, err := walkMarking(t.Context(), shape, strides, random.IntN(len(shape)), cost)
		for i, mark := range marks {
			if err != nil || int(mark) != i+1 {
				t.Fatalf("shape %v, strides %v: row %d has the mark %d (%v)", shape, strides, i, mark, err)
			}
		}
	}
}

func TestEveryPartIsDoneOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		runs := make([]int, random.IntN(1<<random.IntN(11)))
		cost := Cost{float64(int(1) << random.IntN(22)), random.IntN(20), random.IntN(2) == 0}
		err := WalkParts(t.Context(), JobFunc(func(first, end int, _ Task) {
			for part := first; part < end; part++ {
				runs[part]++
			}
		}), cost, len(runs))
		if err != nil || slices.ContainsFunc(runs, func(n int) bool { return n != 1 }) {
			t.Fatalf("%+v: runs %v, error %v", cost, runs, err)
		}
	}
}

func TestShortInnerAxesMakeLongSpans(t *testing.T) {
	_, visits, err := walkMarking(t.Context(), []int{10 * longSpan, 2, 2}, []int{4, 2, 1}, 1, Cost{})
	if visits != 20 || err != nil {
		t.Fatalf("%d visits, %v", visits, err)
	}
}

func TestAnEndedContextAbandonsTheWalk(t *testing.T) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_, visits, err := walkMarking(ended, []int{9, 2}, []int{2, 1}, 1, Cost{})
	if visits != 0 || !errors.Is(err, context.Canceled) {
		t.Fatalf("%d visits, %v", visits, err)
	}
}

// A pointer outside its allocation kills the process if the collector meets it.
func TestAnEmptyArrayIsNeverSteppedThrough(t *testing.T) {
	full, empty := OfSlice(make([]float32, 2*30*60), 2, 30, 60), OfSlice(make([]float32, 0, 1), 0, 30, 30)
	full.Shape[2] = 30
	var rows Rows
	var span Span
	rows.Reset(0, &full, &empty)
	for first := 0; first < rows.Count; first += span.Count {
		if rows.SpanAt(&span, first, rows.Count); span.Planes[1].From(span.Count-1, 0).Data != empty.Data {
			t.Fatalf("the span from row %d leaves the empty array", first)
		}
	}
}
