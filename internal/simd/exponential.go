package simd

import (
	"math"
	"unsafe"
)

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
	done, table := kernelShare(len(src)), expTableOf[F]()
	options := [...]F{shift, scale, least}
	if done > 0 {
		exponentials(Size[F](), address(dst), address(src), address(sums[:]), address(options[:]), unsafe.Pointer(table), done)
	}
	if padsTail(len(src) - done) {
		var tail, unused [Group]F
		for i := copy(tail[:], src[done:]); i < Group; i++ {
			tail[i] = shift
		}
		exponentials(Size[F](), address(tail[:]), address(tail[:]), address(unused[:]), address(options[:]), unsafe.Pointer(table), Group)
		for i, weight := range tail[:len(src)-done] {
			dst[done+i] = weight
			sums[i] += weight
		}
		return sums.total()
	}
	for i := done; i < len(src); i++ {
		dst[i] = table.exp(F((src[i]-shift)*scale), least)
		sums[i%Group] += dst[i]
	}
	return sums.total()
}

// Sigmoid writes 1 / (1 + exp(-src)). dst may be src.
func Sigmoid[F Float](dst, src []F) {
	require(len(dst) == len(src))
	done, table, least := kernelShare(len(src)), expTableOf[F](), LeastExponent[F]()
	if done > 0 {
		sigmoids(Size[F](), address(dst), address(src), unsafe.Pointer(&least), unsafe.Pointer(table), done)
	}
	if padsTail(len(src) - done) {
		var tail [Group]F
		copy(tail[:], src[done:])
		sigmoids(Size[F](), address(tail[:]), address(tail[:]), unsafe.Pointer(&least), unsafe.Pointer(table), Group)
		copy(dst[done:], tail[:])
		return
	}
	for i := done; i < len(src); i++ {
		small := table.exp(-F(math.Abs(float64(src[i]))), least)
		dst[i] = [...]F{1, small}[One(src[i] < 0)] / (1 + small)
	}
}

// padsTail reports whether the elements after the last whole group are quicker as a group of their own.
func padsTail(count int) bool { return count > 2 && vectorised() }

// expTable holds the constants of the exponential. The kernels read its fields by offset.
type expTable[F Float] struct {
	log2E F
	// A sum with rounder is whole, and its low bits are the exponent field of a power of two.
	rounder F
	// ln(2) in two parts, of which the first is short enough for exact products.
	ln2High, ln2Low F
	// e^r for |r| up to ln(2)/2, from the highest power down: minimax for float32, else Taylor's.
	series [14]F
	terms  int
}

var (
	expTable32 = expTable[float32]{math.Log2E, 3<<22 + 127, 0x1.63p-1, math.Ln2 - 0x1.63p-1,
		[14]float32{0.0013814599, 0.008368717, 0.04166839, 0.16666521, 0.49999994, 1, 1}, 7}
	expTable64 = expTable[float64]{math.Log2E, 3<<51 + 1023, 0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1,
		[14]float64{
			1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
			1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
		}, 14}
)

func expTableOf[F Float]() *expTable[F] {
	if Size[F]() == 4 {
		return (*expTable[F])(unsafe.Pointer(&expTable32))
	}
	return (*expTable[F])(unsafe.Pointer(&expTable64))
}

// exp is 2^n * e^r, where power = n*ln(2) + r and n is whole. It is within 2 ulp.
func (t *expTable[F]) exp(power, least F) F {
	if power < least {
		return 0
	}
	shifted := F(power*t.log2E) + t.rounder
	n := shifted - t.rounder
	r, series := power-F(n*t.ln2High)-F(n*t.ln2Low), t.series[0]
	for _, coefficient := range t.series[1:t.terms] {
		series = F(series*r) + coefficient
	}
	if Size[F]() == 4 {
		return F(series * F(math.Float32frombits(math.Float32bits(float32(shifted))<<23)))
	}
	return F(series * F(math.Float64frombits(math.Float64bits(float64(shifted))<<52)))
}
