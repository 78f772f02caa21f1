package simd

import "math"

// The arithmetic of the fused operators. Each product is rounded before it is added to, and sums
// take one fixed order, so float32 results have the same bits on every instruction set.

// Float is a number that arithmetic is done in.
type Float interface{ float32 | float64 }

// Stride is the number of elements that the arithmetic kernels take at a time. They leave the rest
// to their twins.
const Stride = 16

// partialSums holds element i's term in place i % Stride.
type partialSums[F Float] [Stride]F

func (p *partialSums[F]) total() float64 {
	quarter := func(i int) F { return (p[i] + p[i+4]) + (p[i+8] + p[i+12]) }
	return float64(quarter(0)+quarter(1)) + float64(quarter(2)+quarter(3))
}

// LeastExponent returns the least power of e that is computed. Below it would come subnormals.
func LeastExponent[F Float]() F {
	if Size[F]() == 4 {
		return -87
	}
	return -708
}

// Exp writes e to the power of (src - shift) * scale, which is not above 0, and returns the sum.
// A power below least, which is LeastExponent or more, gives 0. dst may be src.
func Exp[F Float](dst, src []F, shift, scale, least F) float64 {
	require(len(dst) == len(src))
	var sums partialSums[F]
	for i := 0; i < len(src); i++ {
		dst[i] = exp((src[i]-shift)*scale, least)
		sums[i%Stride] += dst[i]
	}
	return sums.total()
}

// Sigmoid writes 1 / (1 + exp(-src)). dst may be src.
func Sigmoid[F Float](dst, src []F) {
	require(len(dst) == len(src))
	for i := 0; i < len(src); i++ {
		small := exp(-F(math.Abs(float64(src[i]))), LeastExponent[F]())
		if src[i] < 0 {
			dst[i] = small / (1 + small)
		} else {
			dst[i] = 1 / (1 + small)
		}
	}
}

func exp[F Float](power, least F) F {
	switch {
	case power < least:
		return 0
	case Size[F]() == 8:
		return F(math.Exp(float64(power)))
	}
	return F(exp32(float32(power)))
}

// exp32 is 2^n * e^r, where power = n*ln(2) + r and n is whole. It is within 1 ulp or so.
func exp32(power float32) float32 {
	shifted := float32(power*math.Log2E) + expRounder
	n := shifted - expRounder
	r := power - float32(n*ln2High) - float32(n*ln2Low)
	series := expSeries[0]
	for _, coefficient := range expSeries[1:] {
		series = float32(series*r) + coefficient
	}
	return series * math.Float32frombits(math.Float32bits(shifted)<<23)
}

const (
	expRounder = 3<<22 + 127
	ln2High    = 355.0 / 512
	ln2Low     = math.Ln2 - ln2High
)

var expSeries = [...]float32{0.0013814599, 0.008368717, 0.04166839, 0.16666521, 0.49999994, 1, 1}
