package pypto

import (
	"cmp"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/fused"
)

// RouteOptions describe a router. The zero value is Mixtral's.
type RouteOptions[F Float] struct {
	Sigmoid bool // scores the logits by their sigmoid instead of their softmax
	Bias    []F  // one for each expert, added to the scores for the choice but not to the weights

	// The experts form Groups equal runs, of which the best KeepGroups stay, by the sum of their
	// best GroupTop biased scores. 0 stands for one group, for all groups, and for 2.
	Groups, KeepGroups, GroupTop int

	Unnormalized bool    // leaves the weights undivided by their sum
	Scale        float64 // multiplies the weights; 0 stands for 1
}

// Route chooses k experts for each token, best first. logits holds a row of experts numbers for
// each token, and both results a row of k. A token with a NaN logit, or with no softmax, gets NaN
// weights.
func Route[F Float](logits []F, experts, k int, options RouteOptions[F]) (weights []F, indices []int, err error) {
	if experts < 1 || len(logits)%experts != 0 {
		return nil, nil, fault.New(fault.Parameter,
			"%d logits are no whole rows of %d experts; pass one row for each token", len(logits), experts)
	}
	tokens, groups := len(logits)/experts, cmp.Or(options.Groups, 1)
	r := fused.Routing{
		Logits: array.OfSlice(logits, tokens, experts), K: k, Sigmoid: options.Sigmoid,
		Groups: groups, KeepGroups: cmp.Or(options.KeepGroups, groups), GroupTop: cmp.Or(options.GroupTop, 2),
		Normalize: !options.Unnormalized, Scale: cmp.Or(options.Scale, 1),
	}
	if options.Bias != nil {
		r.Bias = array.OfSlice(options.Bias, len(options.Bias))
	}
	if err := r.Check(); err != nil {
		return nil, nil, err
	}
	return selectRows[F](tokens, k, &r.Weights, &r.Indices, r.RunContext)
}
