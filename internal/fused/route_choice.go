package fused

import (
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// Both ways to choose return each row's best experts, with their logits as the values.

// chooseByLogit needs no scores, which rank as the logits do until they are rounded.
func (r *router[F]) chooseByLogit() results[F] {
	if r.KeepGroups == r.Groups {
		return r.choose(r.logits, nil)
	}
	tops := r.groupTops(r.logits)
	if r.GroupTop == 1 {
		return r.choose(r.logits, bestGroups(&r.Routing, r.scratch, tops))
	}
	wide := arena.Make[float64](r.scratch, len(tops))
	for i, logit := range tops {
		wide[i] = float64(logit)
	}
	if r.Sigmoid {
		return r.choose(r.logits, bestGroups(&r.Routing, r.scratch, sigmoidMerits(r.scratch, wide, r.GroupTop)))
	}
	return r.choose(r.logits, bestGroups(&r.Routing, r.scratch, softmaxMerits(r.scratch, wide, r.GroupTop)))
}

// softmaxMerits takes runs of count logits, best first. It returns the logarithm of the sum of each
// run's exponentials, which ranks as the sum of its scores does and never underflows.
func softmaxMerits(scratch *arena.Arena, logits []float64, count int) []float64 {
	terms, merits := arena.Make[float64](scratch, len(logits)), arena.Make[float64](scratch, len(logits)/count)
	for i := range merits {
		merits[i] = logits[i*count]
		for j := i * count; j < (i+1)*count; j++ {
			terms[j] = logits[j] - merits[i]
		}
	}
	simd.Exp(terms, terms, 0, 1, simd.LeastExponent[float64]())
	for i, top := range merits {
		if finite(top) {
			merits[i] += logarithm(sum(terms[i*count:][:count]))
		}
	}
	return merits
}

// sigmoidMerits is the same for sigmoids. It returns the odds of each run's mean score, which do
// not saturate as the mean does. Where even they leave the range, their logarithm takes over, below
// or above all the others; a sum whose terms all underflow is then stood for by its greatest.
func sigmoidMerits(scratch *arena.Arena, logits []float64, count int) []float64 {
	const greatOdds = 1e20
	scores, rests := arena.Make[float64](scratch, len(logits)), arena.Make[float64](scratch, len(logits))
	for i, logit := range logits {
		rests[i] = -logit
	}
	simd.Sigmoid(scores, logits)
	simd.Sigmoid(rests, rests)
	merits := arena.Make[float64](scratch, len(logits)/count)
	for i := range merits {
		switch score, rest := sum(scores[i*count:][:count]), sum(rests[i*count:][:count]); {
		case score == 0:
			merits[i] = logits[i*count] - logarithm(rest)
		case rest == 0:
			merits[i] = greatOdds * (logarithm(score) + logits[(i+1)*count-1])
		case score > greatOdds*rest:
			merits[i] = greatOdds * (logarithm(score) - logarithm(rest))
		default:
			merits[i] = score / rest
		}
	}
	return merits
}

func (r *router[F]) chooseWithBias() results[F] {
	choices := r.biasedScores()
	var groups []int64
	if r.KeepGroups < r.Groups {
		tops := r.groupTops(choices)
		merits := tops[:len(tops)/r.GroupTop]
		for i := range merits {
			merits[i] = sum(tops[i*r.GroupTop:][:r.GroupTop])
		}
		groups = bestGroups(&r.Routing, r.scratch, merits)
	}
	chosen := r.withLogits(r.choose(choices, groups))
	if !slices.Contains(chosen.values, minusInfinity[F]()) {
		return chosen
	}
	// A bias has lifted a masked expert. It must lose even to an expert whose bias is -inf.
	last, lastButOne := minusInfinity[F](), F(-greatestFinite(greatest[F](0).Element))
	for i, logit := range r.logits {
		if logit == last {
			choices[i] = last
		} else if choices[i] == last {
			choices[i] = lastButOne
		}
	}
	return r.withLogits(r.choose(choices, groups))
}

func (r *router[F]) biasedScores() (choices []F) {
	if r.Sigmoid {
		choices = arena.Make[F](r.scratch, len(r.logits))
		simd.Sigmoid(choices, r.logits)
	} else {
		choices = r.exponentials()
	}
	bias := packed[F](r.scratch, r.bias(), 1, r.experts)
	for i := 0; i*r.experts < len(choices); i++ {
		switch row := choices[i*r.experts:][:r.experts]; {
		case r.Sigmoid:
			simd.ScaleAdd(row, row, 1, bias)
		case isNaN(r.masses[i]):
			copy(row, bias)
		default:
			simd.ScaleAdd(row, row, 1/r.masses[i], bias)
		}
	}
	return choices
}

// withLogits replaces the values of the chosen experts by their logits.
func (r *router[F]) withLogits(chosen results[F]) results[F] {
	for row := 0; row*r.experts < len(r.logits); row++ {
		logits, values := r.logits[row*r.experts:][:r.experts], chosen.values[row*r.K:][:r.K]
		for i, expert := range chosen.indices[row*r.K:][:r.K] {
			values[i] = logits[expert]
		}
	}
	return chosen
}

// groupTops returns the best GroupTop of each group, best first.
func (r *router[F]) groupTops(choices []F) []F {
	return best(r.scratch, greatest[F](r.GroupTop), choices, r.experts/r.Groups).values
}

// bestGroups returns the groups that stay in each row, in their own order.
func bestGroups[F simd.Float](r *Routing, scratch *arena.Arena, merits []F) []int64 {
	goal := greatest[F](r.KeepGroups)
	goal.Unsorted = true
	return best(scratch, goal, merits, r.Groups).indices
}

// choose returns each row's best experts among those of some groups, or of all if that is nil. The
// others are left out rather than masked, so that no value can bring them back.
func (r *router[F]) choose(choices []F, groups []int64) results[F] {
	if groups == nil {
		return best(r.scratch, greatest[F](r.K), choices, r.experts)
	}
	size := r.experts / r.Groups
	kept := arena.Make[F](r.scratch, len(groups)*size)
	for row := 0; row*r.experts < len(choices); row++ {
		for i := row * r.KeepGroups; i < (row+1)*r.KeepGroups; i++ {
			copy(kept[i*size:][:size], choices[row*r.experts+int(groups[i])*size:])
		}
	}
	chosen := best(r.scratch, greatest[F](r.K), kept, r.KeepGroups*size)
	for row := 0; row*r.experts < len(choices); row++ {
		toExperts(chosen.indices[row*r.K:][:r.K], groups[row*r.KeepGroups:], size)
	}
	return chosen
}

func sum[F simd.Float](numbers []F) (total F) {
	for _, number := range numbers {
		total += number
	}
	return total
}

// toExperts turns places among the groups that stayed into experts.
func toExperts(places, groups []int64, size int) {
	reciprocal := 1 / float64(size) // a product is several times quicker than a quotient
	for i, place := range places {
		rank := int64((float64(place) + 0.5) * reciprocal)
		places[i] = place + (groups[rank]-rank)*int64(size)
	}
}
