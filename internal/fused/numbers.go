package fused

import (
	"math"

	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// Scalar arithmetic with the same bits on every CPU. Go fuses a product into a sum on arm64 unless
// the product is converted first, so this package converts each one, and calls no function of
// package math that rounds.

func finite[F simd.Float](x F) bool { return x-x == 0 }

func isNaN[F simd.Float](x F) bool { return math.IsNaN(float64(x)) }

func minusInfinity[F simd.Float]() F { return F(math.Inf(-1)) }

// greatestFinite returns the end of the range of a type of floats.
func greatestFinite(element dtype.Type) float64 {
	switch element {
	case dtype.FP16:
		return 65504
	case dtype.BF16:
		return 0x1.fep127
	case dtype.FP32:
		return math.MaxFloat32
	}
	return math.MaxFloat64
}

// logarithm is math.Log, within 2 ulp.
func logarithm(x float64) float64 {
	if !(x > 0 && finite(x)) {
		return math.Log(x)
	}
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction+fraction, exponent-1
	}
	// log(fraction) = 2 atanh(s) = 2s + s * (2s^2/3 + 2s^4/5 + ...), and 2s = f - s*f. The series
	// is summed in two halves, which the CPU works on side by side.
	f := fraction - 1
	s := f / (2 + f)
	square := s * s
	fourth, odd, even := square*square, 2.0/19, 2.0/21
	for _, terms := range &[...][2]float64{{2.0 / 15, 2.0 / 17}, {2.0 / 11, 2.0 / 13}, {2.0 / 7, 2.0 / 9}, {2.0 / 3, 2.0 / 5}} {
		odd, even = float64(odd*fourth)+terms[0], float64(even*fourth)+terms[1]
	}
	series := float64(odd*square) + float64(even*fourth)
	return float64(float64(exponent)*math.Ln2) + (f - float64(s*(f-series)))
}

// narrow rounds numbers to the nearest float16 or bfloat16, and to the even one on a tie.
func narrow(dst []uint16, src []float32, element dtype.Type) {
	dst = dst[:len(src)]
	if element == dtype.BF16 {
		for i, bits := range cast[uint32](src) {
			dst[i] = uint16((bits + 0x7FFF + bits>>16&1) >> 16)
		}
		return
	}
	const leastNormal, infinity, rebias = (127 - 14) << 23, 0x7C00, (127 - 15) << 23
	for i, bits := range cast[uint32](src) {
		magnitude := bits &^ (1 << 31)
		half := min((magnitude-rebias+0xFFF+magnitude>>13&1)>>13, infinity)
		if magnitude < leastNormal { // the last bit of 0.5 is worth the least subnormal
			half = math.Float32bits(math.Float32frombits(magnitude)+0.5) - math.Float32bits(0.5)
		}
		dst[i] = uint16(half | bits>>31<<15)
	}
}
