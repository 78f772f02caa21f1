package search

import (
	"math"

	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// The bound.
//
// In the frame, let y be an item and v the query: q/unit for Dot, q/unit - centre for distances, and
// q/|q| - centre for Cosine. Each metric rises with a linear score L, and
//
//	L = base + v·y + a
//
//	            L                       base          a
//	Dot         score / unit²           v·centre      bias / unit²
//	distances   -distance² / 2 unit²    -|v|² / 2     -|y|² / 2
//	Cosine      score - 1               -|v|² / 2     -|y|² / 2, less 1/2 for an item that is 0
//
// Round the item to y = s(c + e) and the query to v = t(p + f), where c and p are integers and no
// element of e or f is above 1/2 in size. Then v·y = t(s p·c + s p·e + f·y). Split p into a part p'
// that is clipped at any size, and the excess p". By the inequalities of Cauchy and of Hölder,
//
//	v·y / t  ≤  s (p·c + g),   g = |p'| E + |p"|₁ / 2 + |f| N,
//
// where E ≥ |e| and N ≥ |y|/s for all items of a block. simd.Screen finds p·c exactly, and gives
// u = s(p·c + g) + a/t. An item is dropped only if u < (L* - base)/t, where any linear score below
// L* rounds to less than the k-th best score. So it can neither beat that score nor tie with it.
//
// Rounding. Below, d ≤ longestScreened and ε = 2⁻²⁴.
//
//  1. y, y/s and s are each rounded, to float32. That moves an element of c + e, at most 127.5, by
//     less than 2⁻¹⁴. u is rounded three times, by less than 2⁻¹⁵|p|₁ + 4εg in all, in steps of s.
//     The float64 roundings of v, and of the exact score's share from y, are far smaller.
//     g gains 2⁻¹²|p|₁.
//  2. E and N come from float32 sums, wrong by at most (d + 4)ε < 0.004 of themselves. g gains 1%.
//  3. a, 1/t and their product are rounded, and |y|² is such a sum. a gains 2⁻²⁰|a|, and for
//     |y|² another (d + 16)ε|a|.
//  4. s ≥ 2⁻⁴⁷, |y|² ≤ 2⁶⁰, |a| ≤ 2⁷⁶, and 1/t ≤ 2⁴⁰ unless a is 0. So nothing overflows, and all
//     that underflows is less than one step of s. g gains 2. A lower a is raised to -2⁷⁶, and any
//     other item out of range is wild: its a is NaN, which is never dropped.
//  5. |p|₁ ≤ 2²² + d/2, so p·c + g fits an int32. No load is above 128, so nothing saturates.
//  6. The exact score is a float64 sum, wrong by less than 2⁻³⁸ of its terms' sizes: of the distance,
//     or of |v||centre| beyond what 1 and 3 cover. It is rounded once more, and may underflow.
//     Cosine's unit vectors are each wrong by 2ε. L* gives way to all these; see floorOf.
const (
	longestScreened = 1 << 16
	mostSquares     = 0x1p60
	mostAddend      = 0x1p76
	leastStep       = 0x1p-40
	mostTotal       = 1 << 22
	mostLoad        = 126  // before rounding
	mostCoarseLoad  = 8000 // so that the coarse digits' load is at most 128
)

// describe completes a panel's header. It reports whether an item is wild, as a flawed one is.
func (q *quantiser) describe(panel *simd.Header, ids []int) (wild bool) {
	var residual, length float32
	half, perBias := float32(-0.5*(1-0x1p-20-float64(q.width+16)*0x1p-24)), 1 / *q.unit / *q.unit
	if q.metric == Dot {
		half = 0
	}
	for i, id := range ids {
		squares := q.measures.Squares[i]
		addend, tame := half*squares, squares <= mostSquares
		if q.bias != nil {
			a := q.bias[id] * perBias
			tame, a = tame && a <= mostAddend && finite(q.bias[id]), max(a, -mostAddend)
			addend = float32(a + math.Abs(a)*0x1p-20)
		} else if q.metric == Cosine && q.squares[i] == 0 {
			addend += half
		} else if q.metric == Cosine { // whose factor must be a normal number
			tame = tame && (q.doubles() || q.squares[i] > 0x1p-200 && q.squares[i] < 0x1p200)
		}
		if panel.Addends[i] = addend; !tame {
			panel.Addends[i], wild = float32(math.NaN()), true
			continue
		}
		residual, length = greater(residual, q.measures.Residuals[i]), greater(length, squares/(panel.Scales[i]*panel.Scales[i]))
	}
	panel.Residual, panel.Length = math.Sqrt(float64(residual)), math.Sqrt(float64(length))
	return wild
}

// greater is max for numbers that are not negative, at a third of the cost.
func greater(a, b float32) float32 {
	return math.Float32frombits(max(math.Float32bits(a), math.Float32bits(b)))
}

// bound is what the screen knows of a query.
type bound struct {
	step, base float64 // t and base
	weight     float32 // 1/t, or 0 where a is
	give       float64 // what L* gives way by, beyond a share of its own size
	// g is fixed + perResidual*E + perLength*N.
	fixed, perResidual, perLength float64
	// The true error is hardly ever above spread + spreadPerLength*N. That is no proof, and serves
	// only for guesses.
	spread, spreadPerLength float64
}

// start returns g, rounded up.
func (b *bound) start(residual, length float64) int32 {
	return int32(b.fixed+b.perResidual*residual+b.perLength*length) + 1
}

// enter brings a query into the frame, in place, unless its size is beyond the bound's reach.
func (j *job) enter(b *bound, v []float64, f frame) (ok bool) {
	factor, squares := 1 / *f.unit, dot(v, v)
	if j.Metric == Cosine {
		factor = 1 / math.Sqrt(squares)
	}
	if size := math.Sqrt(squares) * factor; !(size < 0x1p200 && (size > 0x1p-200 || squares == 0)) {
		return false
	}
	b.give = 0x1p-1040 / *f.unit / *f.unit
	if j.scoreType == dtype.FP32 && j.Metric != Euclidean {
		b.give = 0x1p-148 / *f.unit / *f.unit
	}
	if j.Metric == Dot {
		for i := range v {
			v[i] *= factor
		}
		b.base = -dot(v, f.negated)
		b.give += 0x1p-37 * math.Sqrt(squares) * factor * math.Sqrt(dot(f.negated, f.negated))
		return true
	}
	simd.ScaleAdd(v, v, factor, f.negated)
	b.base = -dot(v, v) / 2
	if b.give -= 0x1p-36 * b.base; j.Metric == Cosine {
		b.give += 0x1p-20
	}
	return true
}

func dot(a, b []float64) float64 {
	var w, x, y, z float64
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		w, x, y, z = w+a[0]*b[0], x+a[1]*b[1], y+a[2]*b[2], z+a[3]*b[3]
	}
	return w + x + y + z
}

// floorOf returns the least u of an item that may still reach a score. It is NaN if the score is.
func (j *job) floorOf(b *bound, f frame, score float64) float32 {
	linear := min(score, math.MaxFloat64)
	if j.scoreType == dtype.FP32 {
		linear = min(score, math.MaxFloat32)
	}
	switch linear -= math.Abs(linear) * j.roundoff(); j.Metric {
	case Cosine:
		linear--
	case SquaredEuclidean:
		linear /= 2
	case Euclidean:
		if j.scoreType == dtype.FP32 {
			linear -= 0x1p-148
		}
		linear *= -linear / 2
	}
	floor := (linear / *f.unit / *f.unit - b.give - b.base) / b.step
	return float32(floor*(1-math.Copysign(0x1p-22, floor)) - 0x1p-100)
}

// roundoff is the share of a score that its roundings may take.
func (j *job) roundoff() float64 {
	if j.scoreType == dtype.FP32 {
		return 0x1p-23
	}
	return 0x1p-37
}

// leeway is more than floorOf and the addends give way by, near some u.
func (j *job) leeway(b *bound, u float32) float32 {
	share := 4 * j.roundoff()
	if j.Metric != Dot {
		share += float64(j.items.length+32) * 0x1p-22
	}
	return float32((2*b.give+share*math.Abs(b.base))/b.step + (share+0x1p-18)*math.Abs(float64(u)))
}

// round makes a query, which is in the frame, one of a tile's rows. loads is scratch for its strides.
//
// A few huge elements, as a language model's states have, would leave the others no digits. So the
// step suits the usual strides, and those that it overloads get coarse digits as well.
func (j *job) round(b *bound, t *simd.Tile, row int, v, loads []float64) {
	narrow, peak, total := simd.NarrowSums(), 0.0, 0.0
	for i := range loads {
		x := (*[8]float64)(v[8*i:])
		loads[i] = simd.Load(x, narrow)
		total += math.Abs(x[0]) + math.Abs(x[1]) + math.Abs(x[2]) + math.Abs(x[3]) + (math.Abs(x[4]) + math.Abs(x[5]) + math.Abs(x[6]) + math.Abs(x[7]))
		peak = max(peak, loads[i])
	}
	b.step = max(usualPeak(loads, peak)/mostLoad, peak/mostCoarseLoad, total/mostTotal, 0x1p-300)
	if j.Metric != Dot || j.Bias != nil {
		b.step = max(b.step, leastStep)
		b.weight = float32(1 / b.step)
	}
	var sums digitSums
	clip := int32(5*total/b.step/float64(j.items.length+1)) + 1
	for i, load := range loads {
		var p [8]int32
		sums.round(&p, (*[8]float64)(v[8*i:]), 1/b.step, clip)
		fine, coarse := &t.Fine[i][row], &t.Coarse[i][row]
		if load/b.step <= mostLoad+0.001 {
			*fine = [8]int8{int8(p[0]), int8(p[1]), int8(p[2]), int8(p[3]), int8(p[4]), int8(p[5]), int8(p[6]), int8(p[7])}
			continue
		}
		for at, digit := range p {
			high := (digit + 1<<(simd.CoarseShift-1)) >> simd.CoarseShift
			coarse[at], fine[at] = int8(high), int8(digit-high<<simd.CoarseShift)
		}
	}
	t.Totals[row] = sums.total
	b.fixed = 1.01*float64(sums.excess)/2 + 0x1p-12*(total/b.step+float64(len(v))) + 2
	b.perResidual, b.perLength = 1.01*math.Sqrt(float64(sums.clipped)), 1.01*math.Sqrt(sums.residuals)
	b.spread, b.spreadPerLength = 1.6*b.perResidual+b.fixed, 5*b.perLength/math.Sqrt(float64(j.items.length+1))
}

// usualPeak returns the peak of the loads, or a lower figure if only outliers are above that.
func usualPeak(loads []float64, peak float64) float64 {
	const outlying = 2.5 // times the mean, which the peak of normal elements hardly ever reaches
	for range 3 {
		sum, count := 0.0, 0.0
		for _, load := range loads {
			if load <= peak {
				sum, count = sum+load, count+1
			}
		}
		if outlying*sum >= peak*count {
			break
		}
		peak = outlying * sum / count
	}
	return peak
}

// digitSums are sums over a query's elements: of p, |p"|, p'² and f².
type digitSums struct {
	total, excess int32
	clipped       int64
	residuals     float64
}

func (s *digitSums) round(p *[8]int32, v *[8]float64, inverse float64, clip int32) {
	const magic = 0x1.8p52 // Adding this leaves the nearest integer in the low bits.
	own := *s
	for i, x := range v {
		z := float64(x * inverse)
		rounded := z + magic
		p[i] = int32(math.Float64bits(rounded))
		residual, size := z-(rounded-magic), max(p[i], -p[i])
		kept := min(size, clip)
		own = digitSums{own.total + p[i], own.excess + size - kept, own.clipped + int64(kept*kept), own.residuals + residual*residual}
	}
	*s = own
}
