package simd

import (
	"math"
	"unsafe"
)

// The arithmetic of the fused operators. Each product is rounded before it is added to, which is
// what its conversion is for, and sums take one fixed order. So results have the same bits on
// every instruction set.

// Float is a number that arithmetic is done in.
type Float interface{ float32 | float64 }

// kernelShare returns how many of count elements a kernel does. Its twin does the rest.
func kernelShare(count int) int {
	if vectorised() {
		return count &^ (Group - 1)
	}
	return 0
}

// partialSums holds element i's term in place i % Group.
type partialSums[F Float] [Group]F

func (p *partialSums[F]) total() float64 {
	var quarters [4]F
	for i := range quarters {
		quarters[i] = (p[i] + p[i+4]) + (p[i+8] + p[i+12])
	}
	return float64(quarters[0]+quarters[1]) + float64(quarters[2]+quarters[3])
}

// MassAbove returns the sum of the weights whose keys exceed cut, and how many keys equal it.
func MassAbove[K Key, F Float](keys []K, weights []F, cut K) (mass float64, ties int) {
	require(len(keys) == len(weights) && len(keys) <= math.MaxInt32)
	var sums partialSums[F]
	done := kernelShare(len(keys)) * One(Size[K]() == Size[F]())
	if done > 0 {
		ties = massAbove(Size[K](), address(keys), address(weights), address(sums[:]), done, int64(cut))
	}
	for i := done; i < len(keys); i++ {
		sums[uint(i)%Group] += [...]F{0, weights[i]}[One(keys[i] > cut)]
		ties += One(keys[i] == cut)
	}
	return sums.total(), ties
}

// ScaleAdd writes src * scale + addends. dst may be src.
func ScaleAdd[F Float](dst, src []F, scale F, addends []F) {
	require(len(dst) == len(src) && len(addends) == len(src))
	done := kernelShare(len(src))
	if done > 0 {
		scaleAdd(Size[F](), address(dst), address(src), unsafe.Pointer(&scale), address(addends), done)
	}
	for i := done; i < len(src); i++ {
		dst[i] = F(src[i]*scale) + addends[i]
	}
}

// Widen converts elements that are IEEE's float16, or else bfloat16.
func Widen(dst []float32, src []uint16, ieee bool) {
	require(len(dst) == len(src))
	done := kernelShare(len(src))
	if done > 0 {
		widen(One(ieee), address(dst), address(src), done)
	}
	for i := done; i < len(src); i++ {
		bits := uint32(src[i]) << 16
		if ieee {
			bits = widenFP16(uint32(src[i]))
		}
		dst[i] = math.Float32frombits(bits)
	}
}

func widenFP16(half uint32) uint32 {
	const infinity, leastNormal, rebias = 0x7C00, 0x0400, (127 - 15) << 23
	magnitude := half & 0x7FFF
	bits := magnitude<<13 + rebias
	if magnitude >= infinity {
		bits += rebias
	} else if magnitude < leastNormal {
		bits = math.Float32bits(float32(magnitude) * 0x1p-24)
	}
	return bits | half>>15<<31
}
