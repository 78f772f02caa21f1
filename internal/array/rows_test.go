package array

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"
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

func walkMarking(shape, strides []int, axis int, cost Cost, part Instalment) (marks []int32, visits int64, err error) {
	reduced, rows := slices.Clone(shape), 1
	reduced[axis] = 1
	for _, size := range reduced {
		rows *= size
	}
	marks = make([]int32, rows)
	input := Array{unsafe.Pointer(&make([]byte, 1<<20)[0]), dtype.Int8, shape, strides}
	output := Contiguous(unsafe.Pointer(&marks[0]), dtype.Int32, reduced...)
	w := TakeWalker()
	defer w.Release()
	w.Reset(axis, &input, &output)
	var m marker
	for more := true; more; more = part.Row > 0 && err == nil {
		part.Row, err = w.Walk(&m, cost, part)
	}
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
		part := Instalment{Budget: time.Duration(random.IntN(2))}
		marks, _, err := walkMarking(shape, strides, random.IntN(len(shape)), cost, part)
		for i, mark := range marks {
			if err != nil || int(mark) != i+1 {
				t.Fatalf("shape %v, strides %v: row %d has the mark %d (%v)", shape, strides, i, mark, err)
			}
		}
	}
}

func TestShortInnerAxesMakeLongSpans(t *testing.T) {
	_, visits, err := walkMarking([]int{10 * longSpan, 2, 2}, []int{4, 2, 1}, 1, Cost{}, Instalment{})
	if visits != 20 || err != nil {
		t.Fatalf("%d visits, %v", visits, err)
	}
}

func TestAnEndedContextAbandonsTheWalk(t *testing.T) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_, visits, err := walkMarking([]int{9, 2}, []int{2, 1}, 1, Cost{}, Instalment{Context: ended})
	if visits != 0 || !errors.Is(err, context.Canceled) {
		t.Fatalf("%d visits, %v", visits, err)
	}
}
