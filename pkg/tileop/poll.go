package tileop

import (
	"iter"
	"sort"

	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// Poll is called now and then during a long operator, and may panic to abandon it. The operator's
// scratch is then not released. A nil Poll does nothing.
type Poll func()

func (poll Poll) now() {
	if poll != nil {
		poll()
	}
}

// Parts yields the first and the end of each part of count elements, and polls before each. All
// parts but the last are whole runs.
func (poll Poll) Parts(count int) iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for first := 0; first < count; first += array.PollGap {
			if poll.now(); !yield(first, min(first+array.PollGap, count)) {
				return
			}
		}
	}
}

// merge is simd.Merge, a part at a time.
func (poll Poll) merge(dst, a, b []Record) {
	for poll != nil && len(dst) > array.PollGap {
		poll()
		headA, headB := a[:min(len(a), array.PollGap)], b[:min(len(b), array.PollGap)]
		simd.Merge(dst[:array.PollGap], headA, headB)
		fewest := array.PollGap - len(headB)
		fromA := fewest + sort.Search(len(headA)-fewest, func(i int) bool { return a[fewest+i] <= headB[len(headB)-1-i] })
		dst, a, b = dst[array.PollGap:], a[fromA:], b[array.PollGap-fromA:]
	}
	simd.Merge(dst, a, b)
}
