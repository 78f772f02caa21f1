package fused

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// Routing chooses K experts for each row of logits. Its numbers are float32, or float64 for such
// logits. A row with a NaN, or with no softmax, gets NaN weights.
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

var idleRouters array.Spares[tiler[Routing]]

// RunContext writes the outputs.
func (r *Routing) RunContext(ctx context.Context) error {
	if err := r.Check(); err != nil {
		return err
	}
	experts := rowLength(&r.Logits)
	cost := array.Cost{Cycles: float64(3*experts + 30*r.K), Grain: min(16, tileRows(experts))}
	return eachTile(ctx, &idleRouters, r, &r.Logits, cost)
}

// Check checks all but the values of the logits.
func (r *Routing) Check() error {
	experts, err := checkLogits(&r.Logits)
	if err != nil {
		return err
	}
	if err := r.checkCounts(experts); err != nil {
		return err
	}
	switch {
	case !finite(r.Scale) || r.Logits.DType != dtype.Double && !finite(float32(r.Scale)):
		return fault.New(fault.Parameter, "%s=%v is out of range; use a number that is finite in the weights' type",
			fault.Phrase{Go: "Scale", Python: "scale"}, r.Scale)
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

func (r Routing) do(t tile) (rows int) {
	if r.Logits.DType == dtype.Double {
		routeTile[float64](&r, &t)
	} else {
		routeTile[float32](&r, &t)
	}
	return t.rows
}

// router is a Routing at work on one tile.
type router[F simd.Float] struct {
	Routing
	scratch *arena.Arena
	experts int
	logits  []F

	// Each row's softmax is exp(logit - top) / mass, and the mass is NaN if it has none. Both are
	// nil unless the choice or the weights need the whole softmax.
	tops, masses []F
}

func routeTile[F simd.Float](routing *Routing, t *tile) {
	r := router[F]{Routing: *routing, scratch: t.Scratch, experts: t.span.Length}
	r.logits = widened[F](t.Scratch, r.Logits.DType, t.input(), t.rows, r.experts)
	var chosen results[F]
	if r.Bias.DType != 0 {
		chosen = r.chooseWithBias()
	} else {
		chosen = r.chooseByLogit()
		if !r.Sigmoid && !r.Normalize {
			r.exponentials()
		}
	}
	weights := r.unnormalized(chosen.values)
	for i := range t.rows {
		row := t.ordinal(i)
		copy(array.Slot[int64](r.Indices, row, r.K), chosen.indices[i*r.K:])
		r.write(array.Slot[F](r.Weights, row, r.K), weights[i*r.K:][:r.K], i, chosen.values[i*r.K])
	}
}

// exponentials returns the numerators of each row's softmax, and notes the tops and the masses.
func (r *router[F]) exponentials() []F {
	all := arena.Make[F](r.scratch, len(r.logits))
	r.tops = maxima(r.scratch, r.logits, r.experts)
	r.masses = arena.Make[F](r.scratch, len(r.tops))
	for i, top := range r.tops {
		r.masses[i] = F(math.NaN())
		if finite(top) {
			r.masses[i] = F(simd.Exp(all[i*r.experts:][:r.experts], r.logits[i*r.experts:][:r.experts], top, 1, simd.LeastExponent[F]()))
		}
	}
	return all
}

// unnormalized returns the scores of the chosen logits, but for a factor in each row. Scores that
// will be normalised are taken relative to the best, which keeps faint ones from underflowing.
func (r *router[F]) unnormalized(chosen []F) []F {
	scores, least := arena.Make[F](r.scratch, len(chosen)), simd.LeastExponent[F]()
	if r.Sigmoid {
		simd.Sigmoid(scores, chosen)
		if r.Normalize {
			r.liftFaint(scores, chosen)
		}
		return scores
	}
	for i := 0; i*r.K < len(chosen); i++ {
		logits, shift := chosen[i*r.K:][:r.K], F(0)
		if !r.Normalize {
			shift = r.tops[i]
		} else if top := slices.Max(logits); finite(top) {
			shift = top
		}
		for j, logit := range logits {
			scores[i*r.K+j] = logit - shift
		}
	}
	simd.Exp(scores, scores, 0, 1, least)
	return scores
}

// liftFaint scales up the rows in which a sigmoid has underflowed. A sigmoid is
// exp(x) * (1 - sigmoid(x)), of which only the first factor can be faint.
func (r *router[F]) liftFaint(scores, chosen []F) {
	if !slices.Contains(scores, 0) {
		return
	}
	powers := arena.Make[F](r.scratch, r.K)
	for first := 0; first < len(chosen); first += r.K {
		logits, row := chosen[first:][:r.K], scores[first:][:r.K]
		if top := slices.Max(logits); top < 0 && finite(top) && slices.Contains(row, 0) {
			simd.Exp(powers, logits, top, 1, simd.LeastExponent[F]())
			for j, power := range powers {
				row[j] = power * (1 - row[j])
			}
		}
	}
}

// write finishes the weights of a tile's row, whose first expert has the given logit. A NaN is
// always first, and without a bias so is the logit that leaves a row no softmax.
func (r *router[F]) write(weights, scores []F, row int, first F) {
	divisor := F(1)
	if r.masses != nil {
		divisor = r.masses[row]
	}
	if isNaN(first) || isNaN(divisor) || !r.Sigmoid && r.masses == nil && !finite(first) {
		fill(weights, F(math.NaN()))
		return
	}
	if total := sum(scores); r.Normalize && total > 0 { // it is 0 if only masked experts were left
		divisor = total
	}
	scale := F(r.Scale)
	for i, score := range scores {
		weights[i] = score / divisor * scale
	}
}
