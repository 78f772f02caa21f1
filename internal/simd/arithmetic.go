package simd

import "math"

// MassAbove returns the sum of the weights whose keys exceed cut, and how many keys equal it.
func MassAbove[K Key, F Float](keys []K, weights []F, cut K) (mass float64, ties int) {
	require(len(keys) == len(weights) && len(keys) <= math.MaxInt32)
	var sums partialSums[F]
	for i := 0; i < len(keys); i++ {
		sums[i%Stride] += weights[i] * F(one(keys[i] > cut))
		ties += one(keys[i] == cut)
	}
	return sums.total(), ties
}

// ScaleAdd writes src * scale + addends. dst may be src.
func ScaleAdd[F Float](dst, src []F, scale F, addends []F) {
	require(len(dst) == len(src) && len(addends) == len(src))
	for i := 0; i < len(src); i++ {
		dst[i] = F(src[i]*scale) + addends[i]
	}
}

// WidenBF16 converts bfloat16 elements.
func WidenBF16(dst []float32, src []uint16) {
	require(len(dst) == len(src))
	for i := 0; i < len(src); i++ {
		dst[i] = math.Float32frombits(uint32(src[i]) << 16)
	}
}

// WidenFP16 converts float16 elements.
func WidenFP16(dst []float32, src []uint16) {
	require(len(dst) == len(src))
	for i := 0; i < len(src); i++ {
		dst[i] = widenFP16(uint32(src[i]))
	}
}

func widenFP16(half uint32) float32 {
	const infinity, leastNormal = 0x7C00, 0x0400
	magnitude := half & 0x7FFF
	bits := magnitude<<13 + (127-15)<<23
	if magnitude >= infinity {
		bits |= 0xFF << 23
	} else if magnitude < leastNormal {
		bits = math.Float32bits(float32(magnitude) * 0x1p-24)
	}
	return math.Float32frombits(bits | half>>15<<31)
}
