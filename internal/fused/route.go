package fused

import (
	"context"
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// Routing chooses K experts for each row of logits. Its numbers are float32, or float64 for such
// logits.
type Routing struct {
	Logits array.Array
	K      int

	Sigmoid bool        // instead of softmax
	Bias    array.Array // a number for each expert; or the zero Array

	// The best KeepGroups of Groups equal runs of experts stay, by the sum of their best GroupTop.
	Groups, KeepGroups, GroupTop int

	Normalize bool
	Scale     float64

	Weights, Indices unsafe.Pointer // K numbers and K int64 for each row
}

var idleRouters array.Spares[visitor[Routing]]

// RunContext writes the outputs.
func (r *Routing) RunContext(ctx context.Context) error {
	if err := r.Check(); err != nil {
		return err
	}
	experts := r.Logits.Shape[len(r.Logits.Shape)-1]
	cost := array.Cost{Cycles: float64(3*experts + 30*r.K), Grain: min(16, tileRows(experts))}
	return walk(ctx, &idleRouters, r, &r.Logits, cost)
}

// Check checks all but the values of the logits.
func (r *Routing) Check() error {
	_, experts, err := checkLogits(&r.Logits)
	if err != nil {
		return err
	}
	if err := r.checkCounts(experts); err != nil {
		return err
	}
	switch {
	case !finite(r.Scale):
		return fault.New(fault.Parameter, "%s=%v is out of range; use a finite number", fault.Phrase{Go: "Scale", Python: "scale"}, r.Scale)
	case r.Bias.DType == 0:
		return nil
	case len(r.Bias.Shape) != 1 || r.Bias.Shape[0] != experts:
		return fault.New(fault.Parameter,
			"the bias has the shape [%s]; give one number for each expert, in the shape [%d]", fault.List(r.Bias.Shape), experts)
	case r.Logits.DType == dtype.Double:
		return checkBias[float64](r.bias(), experts)
	}
	return checkBias[float32](r.bias(), experts)
}

func (r *Routing) checkCounts(experts int) error {
	if r.Groups < 1 || experts%r.Groups != 0 {
		return fault.New(fault.Parameter, "%s=%d does not divide the %d experts; use a number that does",
			fault.Phrase{Go: "Groups", Python: "groups"}, r.Groups, experts)
	}
	outside := func(name fault.Phrase, value, most int, of string) error {
		return fault.New(fault.Parameter, "%s=%d is out of range for %d %s; use 1 to %d", name, value, most, of, most)
	}
	switch size := experts / r.Groups; {
	case r.KeepGroups < 1 || r.KeepGroups > r.Groups:
		return outside(fault.Phrase{Go: "KeepGroups", Python: "keep_groups"}, r.KeepGroups, r.Groups, "groups")
	case r.GroupTop < 1 || r.GroupTop > size && r.KeepGroups < r.Groups:
		return outside(fault.Phrase{Go: "GroupTop", Python: "group_top"}, r.GroupTop, size, "experts in a group")
	case r.K < 1 || r.K > r.KeepGroups*size:
		return outside(fault.Phrase{Go: "k", Python: "k"}, r.K, r.KeepGroups*size, "experts to choose from")
	}
	return nil
}

func (r *Routing) bias() array.Plane { return array.Plane{Data: r.Bias.Data, Step: r.Bias.Strides[0]} }

func checkBias[F simd.Float](bias array.Plane, experts int) error {
	infinity := F(math.Inf(1))
	for expert := range experts {
		if value := *array.At[F](bias, 0, expert); !(value < infinity) {
			return fault.New(fault.Parameter,
				"the bias holds %v for expert %d; use a finite number, or -inf to put the expert last", value, expert)
		}
	}
	return nil
}

func (r Routing) visit(span array.Span, task array.Task, c *common) {
	mark, rows := task.Scratch.Mark(), tileRows(span.Length)
	for first := 0; first < span.Count; first += rows {
		t := tile{&span, first, min(rows, span.Count-first), task, c}
		if r.Logits.DType == dtype.Double {
			routeTile[float64](&r, &t)
		} else {
			routeTile[float32](&r, &t)
		}
		task.Scratch.Release(mark)
	}
}

func routeTile[F simd.Float](r *Routing, t *tile) {
	experts := t.span.Length
	scores, divisors := score[F](r, t)
	choices := scores
	if r.Bias.DType != 0 {
		choices = arena.Make[F](t.Scratch, len(scores))
		bias := packed[F](t.Scratch, r.bias(), 1, experts)
		for i, divisor := range divisors {
			simd.ScaleAdd(choices[i*experts:][:experts], scores[i*experts:][:experts], 1/divisor, bias)
		}
	}
	chosen := choose(r, t.Scratch, choices, experts)
	for i, divisor := range divisors {
		row, indices := t.ordinal(i), chosen.indices[i*r.K:][:r.K]
		if top := float64(chosen.values[i*r.K]); math.IsNaN(top) {
			t.bad.report(row, top)
		}
		writeRoute(r, row, indices, scores[i*experts:][:experts], divisor)
	}
}

// score returns the scores of a tile's rows, each row's still to be divided by its divisor.
func score[F simd.Float](r *Routing, t *tile) (scores, divisors []F) {
	experts := t.span.Length
	logits := widened[F](t.Scratch, r.Logits.DType, t.input(), t.rows, experts)
	scores, divisors = arena.Make[F](t.Scratch, len(logits)), arena.Make[F](t.Scratch, t.rows)
	if r.Sigmoid {
		simd.Sigmoid(scores, logits)
		for i := range divisors {
			divisors[i] = 1
		}
		return scores, divisors
	}
	for i, top := range maxima(t.Scratch, logits, experts) {
		row := scores[i*experts:][:experts]
		if finite(top) {
			divisors[i] = F(simd.Exp(row, logits[i*experts:][:experts], top, 1, simd.LeastExponent[F]()))
		} else {
			t.bad.report(t.ordinal(i), float64(top))
			clear(row)
			divisors[i] = 1
		}
	}
	return scores, divisors
}

// choose returns each row's best experts. Those of dropped groups are left out rather than masked,
// so that no value can bring them back.
func choose[F simd.Float](r *Routing, scratch *arena.Arena, choices []F, experts int) results[F] {
	if r.KeepGroups == r.Groups {
		return best(scratch, greatest[F](r.K), choices, experts)
	}
	size := experts / r.Groups
	groups := bestGroups(r, scratch, choices, size)
	kept := arena.Make[F](scratch, len(groups)*size)
	for row := 0; row*experts < len(choices); row++ {
		for i := row * r.KeepGroups; i < (row+1)*r.KeepGroups; i++ {
			copy(kept[i*size:][:size], choices[row*experts+int(groups[i])*size:])
		}
	}
	chosen := best(scratch, greatest[F](r.K), kept, r.KeepGroups*size)
	for row := 0; row*experts < len(choices); row++ {
		toExperts(chosen.indices[row*r.K:][:r.K], groups[row*r.KeepGroups:], size)
	}
	return chosen
}

// bestGroups returns the groups that stay in each row, in their own order.
func bestGroups[F simd.Float](r *Routing, scratch *arena.Arena, choices []F, size int) []int64 {
	tops := best(scratch, greatest[F](r.GroupTop), choices, size).values
	merits := tops[:len(tops)/r.GroupTop]
	for i := range merits {
		merits[i] = sum(tops[i*r.GroupTop:][:r.GroupTop])
	}
	goal := greatest[F](r.KeepGroups)
	goal.Unsorted = true
	return best(scratch, goal, merits, r.Groups).indices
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

func writeRoute[F simd.Float](r *Routing, row int, experts []int64, scores []F, divisor F) {
	weights, indices := slot[F](r.Weights, row, len(experts)), slot[int64](r.Indices, row, len(experts))
	var total F
	for i, expert := range experts {
		weights[i], indices[i] = scores[expert], expert
		total += weights[i]
	}
	if r.Normalize && total > 0 {
		divisor = total
	}
	for i := range weights {
		weights[i] = weights[i] / divisor * F(r.Scale)
	}
}
