package pypto

import (
	"cmp"
	"context"
	"math"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/fused"
)

// The whole jobs on memory that the caller describes, as the bindings need them. Their types are
// internal and may change; Sample and Route are the stable way in.
type (
	// Sampling draws a token from each row of logits.
	Sampling = fused.Sampling
	// Routing chooses experts for each row of logits.
	Routing = fused.Routing
	// Segments selects from each stretch of a vector.
	Segments = fused.Segments
	// RunningStep is one call on the best items of a stream.
	RunningStep = fused.Step
)

// Float is a type of logits.
type Float interface{ float32 | float64 }

// SampleOptions shape the distribution that Sample draws from. They apply in this order.
type SampleOptions struct {
	Temperature float64 // divides the logits; 0 takes the first best token
	TopK        int     // keeps that many of the best tokens; 0 keeps all
	TopP        float64 // keeps the fewest best tokens whose probabilities reach it; 0 keeps all
	MinP        float64 // keeps the tokens with at least this share of the best one's probability
}

// Sample draws a token, and returns it with the logarithm of its probability among those kept.
// uniform is a random number in [0, 1), as from rand.Float64.
func Sample[F Float](logits []F, uniform float64, options SampleOptions) (token int, logProb F, err error) {
	var index int64
	s := Sampling{Logits: arrayOf(logits, len(logits)), Indices: unsafe.Pointer(&index), LogProbs: unsafe.Pointer(&logProb)}
	s.Temperature.All, s.MinP.All, s.Uniform.All = options.Temperature, options.MinP, uniform
	s.TopK.All, s.TopP.All = cmp.Or(options.TopK, math.MaxInt), cmp.Or(options.TopP, 1)
	err = s.RunContext(context.Background())
	return int(index), logProb, err
}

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
// each token, and both results a row of k.
func Route[F Float](logits []F, experts, k int, options RouteOptions[F]) (weights []F, indices []int, err error) {
	if experts < 1 || len(logits)%experts != 0 {
		return nil, nil, fault.New(fault.Parameter,
			"%d logits are no whole rows of %d experts; pass one row for each token", len(logits), experts)
	}
	tokens, groups := len(logits)/experts, cmp.Or(options.Groups, 1)
	r := Routing{
		Logits: arrayOf(logits, tokens, experts), K: k, Sigmoid: options.Sigmoid,
		Groups: groups, KeepGroups: cmp.Or(options.KeepGroups, groups), GroupTop: cmp.Or(options.GroupTop, 2),
		Normalize: !options.Unnormalized, Scale: cmp.Or(options.Scale, 1),
	}
	if options.Bias != nil {
		r.Bias = arrayOf(options.Bias, len(options.Bias))
	}
	if err := r.Check(); err != nil {
		return nil, nil, err
	}
	weights, indices = make([]F, tokens*k), make([]int, tokens*k)
	r.Weights, r.Indices = unsafe.Pointer(unsafe.SliceData(weights)), unsafe.Pointer(unsafe.SliceData(indices))
	if err := r.RunContext(context.Background()); err != nil {
		return nil, nil, err
	}
	return weights, indices, nil
}

func arrayOf[F Float](numbers []F, shape ...int) Array {
	element := FP32
	if unsafe.Sizeof(F(0)) == 8 {
		element = Double
	}
	return array.Contiguous(unsafe.Pointer(unsafe.SliceData(numbers)), element, shape...)
}
