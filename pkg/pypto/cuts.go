package pypto

import (
	"context"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/fused"
)

// MaskOptions are TopKMask's.
type MaskOptions struct {
	Order
	Magnitude bool // ranks by absolute value
	Width     int  // the elements of a row; 0 takes all of x as one
}

// TopKMask reports for each element whether it is among the best k of its row.
func TopKMask[T Number](x []T, k int, options MaskOptions) ([]bool, error) {
	rows, width := 1, len(x)
	if options.Width != 0 {
		if width = options.Width; width < 0 || len(x)%width != 0 {
			return nil, fault.New(fault.Parameter, "%d elements are no whole rows of Width=%d; use a divisor, or 0 for one row", len(x), width)
		}
		rows = len(x) / width
	}
	mask := make([]bool, len(x))
	job := fused.Cuts{
		Ordering: options.of(k), Input: array.OfSlice(x, rows, width), Dim: 1, Magnitude: options.Magnitude,
		Masking: true, Mask: address(mask),
	}
	if err := job.RunContext(context.Background()); err != nil {
		return nil, err
	}
	return mask, nil
}

// KthOptions are KthValue's. The zero value counts from the smallest, with NaN above infinity.
type KthOptions struct {
	Largest   bool
	Magnitude bool // ranks by absolute value; the result keeps its sign
	NaNLast   bool // has NaN lose to every number
}

// KthValue returns the element of x with the rank k, from 1, and its index. The lower index wins a tie.
func KthValue[T Number](x []T, k int, options KthOptions) (value T, index int, err error) {
	job := fused.Cuts{
		Ordering: Order{!options.Largest, options.NaNLast}.of(k), Input: array.OfSlice(x, len(x)), Magnitude: options.Magnitude,
		Values: unsafe.Pointer(&value), Indices: unsafe.Pointer(&index),
	}
	err = job.RunContext(context.Background())
	return value, index, err
}
