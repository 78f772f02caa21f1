//go:build !amd64

package simd

const hasSortKernels = false

// Never called: the constant above removes the calls.

func nthVector[K Key](*[SampleSize]K, int) (key K)        { return }
func spanVector[K Key]([]K) (low, high K)                 { return }
func packVector[K Key]([]Record, []K, Layout, int)        {}
func ranks(*int32, *int64, int, int, int, int)            {}
func sortRuns(*Record, int)                               {}
func mergeVector(_, _, _ []Record)                        {}
func bestVector(_ []Record, _, _ []int32, _, _, _, _ int) {}
