package pypto

import (
	"slices"

	"pypto-go/internal/array"
	"pypto-go/internal/fused"
)

// Number is an element of a slice to select from.
type Number = array.Number

// Integer is a group's code.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Order says which elements are the best. The zero value takes the largest, with NaN above
// infinity. The lower index wins a tie.
type Order struct {
	Smallest bool
	NaNLast  bool // has NaN lose to every number, as a missing value should
}

func (o Order) of(k int) fused.Ordering {
	return fused.Ordering{K: k, Largest: !o.Smallest, NaNFirst: !o.Smallest && !o.NaNLast}
}

// SegmentTopK returns the best k of each segment x[offsets[s]:offsets[s+1]], the best first, and
// their indices in x. Both results have a row of k for each segment. A short segment's is filled up
// with the type's worst value and -1.
func SegmentTopK[T Number](x []T, offsets []int, k int, order Order) (values []T, indices []int, err error) {
	job := fused.Segments{Ordering: order.of(k), Input: array.OfSlice(x, len(x)), Offsets: offsets}
	if _, err := job.Check(); err != nil {
		return nil, nil, err
	}
	return selectRows[T](len(offsets)-1, k, &job.Values, &job.Indices, job.RunContext)
}

// GroupOptions are GroupTopK's.
type GroupOptions struct {
	Order
	Count int // the number of groups; 0 stands for one more than the highest code
}

// GroupTopK is SegmentTopK for groups whose members lie anywhere in x. groups has a code from 0 for
// each element, or -1 for one that belongs to no group.
func GroupTopK[T Number, C Integer](x []T, groups []C, k int, options GroupOptions) (values []T, indices []int, err error) {
	job := fused.Groups{Ordering: options.of(k), Input: array.OfSlice(x, len(x)), Codes: array.OfSlice(groups, len(groups)), Count: options.Count}
	if job.Count == 0 && len(groups) > 0 {
		job.Count = max(int(slices.Max(groups))+1, 0)
		if err := job.CheckInferredCount(); err != nil {
			return nil, nil, err
		}
	}
	if err := job.Check(); err != nil {
		return nil, nil, err
	}
	return selectRows[T](job.Count, k, &job.Values, &job.Indices, job.RunContext)
}
