package simd

import "unsafe"

// Evens copies every second element from src on to the front of dst, and returns how many. That is
// none where no kernel is faster, and else all but the last, which may have no neighbour to read.
func Evens[T any](dst []T, src *T) int {
	count := len(dst) - 1
	if !vectorised() || count*Size[T]() < 64 || Size[T]() > 4 {
		return 0
	}
	evens(Size[T](), address(dst), unsafe.Pointer(src), count*Size[T]())
	return count
}
