//go:build unix

package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// logitsOf returns numbers of many magnitudes that are not above 0, and some -inf.
func logitsOf[F Float](random *rand.Rand, count int) []F {
	logits := make([]F, count)
	for i := range logits {
		logits[i] = F(-math.Exp(random.Float64()*14 - 7))
		if special := random.IntN(20); special < 2 {
			logits[i] = F([]float64{0, math.Inf(-1)}[special])
		}
	}
	return logits
}

func epsilon[F Float]() float64 { return map[int]float64{4: 0x1p-23, 8: 0x1p-52}[Size[F]()] }

// near allows for the underflow that is flushed to 0.
func near[F Float](got F, want, ulps float64) bool {
	return math.Abs(float64(got)-want) <= ulps*epsilon[F]()*want || got == 0 && want < math.Exp(float64(LeastExponent[F]()))
}

func checkExp[F Float](t *testing.T) {
	random := seeded()
	for count := range 150 {
		src, least := logitsOf[F](random, count), []F{LeastExponent[F](), -3}[count%2]
		got := agree(t, count, func(f *fence) []F {
			dst := fenced(f, src)
			sum := Exp(dst, fenced(f, src), 0.5, 0.75, least)
			return append(slices.Clone(dst), F(sum))
		})
		sum := 0.0
		for i, x := range src {
			power := F((x - 0.5) * 0.75)
			want := math.Exp(float64(power)) * float64(One(power >= least))
			if sum += want; !near(got[i], want, 2) {
				t.Fatalf("exp(%v) is %v, not %v", power, got[i], want)
			}
		}
		if !near(got[count], sum, 8) {
			t.Fatalf("%d terms sum to %v, not %v", count, got[count], sum)
		}
	}
}

func TestExp(t *testing.T) {
	checkExp[float32](t)
	checkExp[float64](t)
}

func checkSigmoid[F Float](t *testing.T) {
	random := seeded()
	for count := range 150 {
		src := logitsOf[F](random, count)
		for i := range src {
			src[i] *= F(2*random.IntN(2) - 1)
		}
		got := agree(t, count, func(f *fence) []F {
			inPlace := fenced(f, src)
			Sigmoid(inPlace, inPlace)
			return inPlace
		})
		for i, x := range src {
			if want := 1 / (1 + math.Exp(-float64(x))); !near(got[i], want, 4) {
				t.Fatalf("sigmoid(%v) is %v, not %v", x, got[i], want)
			}
		}
	}
	keptNaN := agree(t, "NaN", func(*fence) []bool {
		numbers := slices.Repeat([]F{F(math.NaN())}, Group+1)
		Sigmoid(numbers, numbers)
		return []bool{!slices.ContainsFunc(numbers, func(x F) bool { return !math.IsNaN(float64(x)) })}
	})
	if !keptNaN[0] {
		t.Fatal("a NaN was lost")
	}
}

func TestSigmoid(t *testing.T) {
	checkSigmoid[float32](t)
	checkSigmoid[float64](t)
}

func checkMassAbove[K Key, F Float](t *testing.T) {
	random := seeded()
	for count := 1; count < 150; count++ {
		keys, weights := awkward[K](random, count), make([]F, count)
		cut, mass, ties := keys[random.IntN(count)], 0.0, 0
		for i, key := range keys {
			weights[i] = F(random.Float64())
			mass, ties = mass+float64(weights[i])*float64(One(key > cut)), ties+One(key == cut)
		}
		got := agree(t, count, func(f *fence) []float64 {
			mass, ties := MassAbove(fenced(f, keys), fenced(f, weights), cut)
			return []float64{mass, float64(ties)}
		})
		if !near(F(got[0]), mass, 8) || int(got[1]) != ties {
			t.Fatalf("%d keys give %v, not %v and %d", count, got, mass, ties)
		}
	}
}

func TestMassAbove(t *testing.T) {
	checkMassAbove[int32, float32](t)
	checkMassAbove[int64, float32](t)
	checkMassAbove[int64, float64](t)
}

func checkScaleAdd[F Float](t *testing.T) {
	random := seeded()
	for count := range 150 {
		src, addends := logitsOf[F](random, count), logitsOf[F](random, count)
		got := agree(t, count, func(f *fence) []F {
			dst := fenced(f, make([]F, count))
			ScaleAdd(dst, fenced(f, src), 0.3, fenced(f, addends))
			return dst
		})
		for i := range got {
			if got[i] != F(src[i]*0.3)+addends[i] {
				t.Fatalf("%v and %v give %v", src[i], addends[i], got[i])
			}
		}
	}
}

func TestScaleAdd(t *testing.T) {
	checkScaleAdd[float32](t)
	checkScaleAdd[float64](t)
}

// valueOfHalf reads a 16-bit float by its definition.
func valueOfHalf(half uint16, fractionBits int) float64 {
	greatest := 0x7FFF >> fractionBits
	exponent, fraction := int(half&0x7FFF)>>fractionBits, int(half)&(1<<fractionBits-1)
	value := math.Ldexp(float64(fraction|One(exponent > 0)<<fractionBits), max(exponent, 1)-greatest/2-fractionBits)
	if exponent == greatest {
		value = []float64{math.Inf(1), math.NaN()}[One(fraction > 0)]
	}
	return math.Copysign(value, float64(int16(half)))
}

func TestWidenEveryValue(t *testing.T) {
	src := make([]uint16, 1<<16+3)
	for i := range src {
		src[i] = uint16(i)
	}
	for ieee, fractionBits := range map[bool]int{true: 10, false: 7} {
		got := agree(t, ieee, func(f *fence) (bits []uint32) {
			dst := fenced(f, make([]float32, len(src)))
			Widen(dst, fenced(f, src), ieee)
			for _, value := range dst {
				bits = append(bits, math.Float32bits(value))
			}
			return bits
		})
		for i, half := range src {
			value, want := float64(math.Float32frombits(got[i])), valueOfHalf(half, fractionBits)
			if math.Float64bits(value) != math.Float64bits(want) && !(math.IsNaN(value) && math.IsNaN(want)) {
				t.Fatalf("%#x gives %v, not %v", half, value, want)
			}
		}
	}
}
