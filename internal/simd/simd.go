// Package simd holds the vector primitives that selection is written in.
//
// Each exported function checks its bounds and runs an assembly kernel or the portable twin
// beside it, which defines the result. gen writes the kernels for AVX-512, AVX2 and NEON from one
// description.
package simd

import "unsafe"

// Bits is an input element, whatever it means.
type Bits interface {
	uint8 | uint16 | uint32 | uint64
}

// Key is an element's place in an order: greater is better.
// 64-bit elements have int64 keys and all others int32 keys.
type Key interface{ int32 | int64 }

// RoundUp rounds n up to a multiple of unit, a power of two.
func RoundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

// Size returns the bytes of a T.
func Size[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// Lowest returns the worst key.
func Lowest[K Key]() K { return ^Highest[K]() }

// Highest returns the best key.
func Highest[K Key]() K { return K(uint64(1)<<(8*Size[K]()-1) - 1) }

func address[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }

func require(ok bool) {
	if !ok {
		panic("simd: a kernel's precondition does not hold")
	}
}

// One returns 1 for true, without a branch.
func One(b bool) int {
	if b {
		return 1
	}
	return 0
}
