// Package topk finds the k largest or smallest elements on the CPU: of a slice with Largest and its
// kin, and along any axis of an array with a Selection. Package pypto has the same operator under
// the rules of the NPU.
package topk

import (
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
)

// Number is an element of a slice to select from.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Largest returns the k largest elements of x, the largest first, and their indices.
// The lower index wins a tie, and NaN counts as larger than infinity.
func Largest[T Number](x []T, k int) (values []T, indices []int, err error) {
	return selectNew(x, k, true)
}

// Smallest is Largest from the other end, where NaN comes last.
func Smallest[T Number](x []T, k int) (values []T, indices []int, err error) {
	return selectNew(x, k, false)
}

// LargestInto is Largest into two slices of length k. It allocates nothing.
func LargestInto[T Number](values []T, indices []int, x []T) error {
	return selectInto(values, indices, x, true)
}

// SmallestInto is Smallest into two slices of length k. It allocates nothing.
func SmallestInto[T Number](values []T, indices []int, x []T) error {
	return selectInto(values, indices, x, false)
}

// Leads reports whether NaN comes first in a selection of the largest, or else of the smallest.
func (o NaNOrder) Leads(largest bool) bool { return o == NaNFirst || o == NaNLargest && largest }

func selectNew[T Number](x []T, k int, largest bool) ([]T, []int, error) {
	if err := checkCount(k, len(x)); err != nil {
		return nil, nil, err
	}
	values, indices := make([]T, k), make([]int, k)
	if err := selectInto(values, indices, x, largest); err != nil {
		return nil, nil, err
	}
	return values, indices, nil
}

func checkCount(k, length int) error {
	if k < 0 || k > length {
		return fault.New(fault.Parameter, "k=%d is out of range for a slice of %d elements; use 0 to %d", k, length, length)
	}
	return nil
}

func selectInto[T Number](values []T, indices []int, x []T, largest bool) error {
	k := len(values)
	if len(indices) != k {
		return fault.New(fault.Parameter, "values has the length %d and indices %d; slice both to k", k, len(indices))
	}
	if err := checkCount(k, len(x)); err != nil || k == 0 {
		return err
	}
	if overlap(values, x) || overlap(indices, x) || overlap(values, indices) {
		return fault.New(fault.Parameter, "values, indices and x overlap; make a slice for each")
	}
	layouts := idleLayouts.Take()
	defer idleLayouts.Put(layouts)
	s := Selection{
		Input: vector(x, &layouts[0]), Values: vector(values, &layouts[1]), Indices: vector(indices, &layouts[2]),
		K: k, Largest: largest, NaN: NaNLargest,
	}
	return s.Run()
}

// layout is a vector's shape and strides. They escape, so they are kept between calls.
type layout [2]int

var idleLayouts array.Spares[[3]layout]

func vector[T Number](elements []T, l *layout) array.Array {
	*l = layout{len(elements), simd.Size[T]()}
	return array.Array{Data: unsafe.Pointer(&elements[0]), DType: array.TypeOf[T](), Shape: l[:1], Strides: l[1:]}
}

// overlap takes slices that are not empty.
func overlap[A, B any](a []A, b []B) bool {
	first, second := uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&b[0]))
	return first < second+uintptr(len(b)*simd.Size[B]()) && second < first+uintptr(len(a)*simd.Size[A]())
}
