package pypto

import (
	"cmp"
	"context"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fused"
)

// SampleOptions shape the distribution that Sample draws from. They apply in this order, and the
// zero value changes nothing.
type SampleOptions struct {
	Temperature float64 // divides the logits; 0 stands for 1
	TopK        int     // keeps that many of the best tokens; 0 and -1 keep all
	TopP        float64 // keeps the fewest best tokens whose probabilities reach it; 0 keeps all
	MinP        float64 // keeps the tokens with at least this share of the best one's probability

	Greedy bool // keeps only the first best token, whatever the other options say
}

func (o SampleOptions) filters() (f fused.Filters, err error) {
	f.Temperature.All, f.TopK.All, f.TopP.All, f.MinP.All = cmp.Or(o.Temperature, 1), o.TopK, cmp.Or(o.TopP, 1), o.MinP
	err = f.Check()
	if o.Greedy {
		f.Temperature.All = 0
	}
	return f, err
}

// Sample draws a token, and returns it with the logarithm of its probability among those kept.
// uniform is a random number in [0, 1), as from rand.Float64.
func Sample[F Float](logits []F, uniform float64, options SampleOptions) (token int, logProb F, err error) {
	s := fused.Sampling{Logits: array.OfSlice(logits, len(logits)), Indices: unsafe.Pointer(&token), LogProbs: unsafe.Pointer(&logProb)}
	s.Uniform.All = uniform
	if s.Filters, err = options.filters(); err == nil {
		err = s.RunContext(context.Background())
	}
	return token, logProb, err
}

// FilterOptions are those of Sample, and one more.
type FilterOptions struct {
	SampleOptions
	MinKeep int // of the best finite tokens stay, whatever the other options say; 0 stands for 1
}

// FilterLogits returns the logits over the temperature, with -Inf for each token that Sample would
// not keep. If a quotient would overflow, the greatest logit is subtracted first.
func FilterLogits[F Float](logits []F, options FilterOptions) (filtered []F, err error) {
	filtered = make([]F, len(logits))
	f := fused.Filtering{
		Logits: array.OfSlice(logits, len(logits)), MinKeep: cmp.Or(options.MinKeep, 1), Filtered: address(filtered),
	}
	if f.Filters, err = options.filters(); err != nil {
		return nil, err
	}
	if err := f.RunContext(context.Background()); err != nil {
		return nil, err
	}
	return filtered, nil
}

// TopLogProbs returns the best k of the log-softmax of logits, best first, and their tokens. Any
// other token's log-probability is its logit less logSumExp.
func TopLogProbs[F Float](logits []F, k int) (logProbs []F, tokens []int, logSumExp F, err error) {
	l := fused.TopLogProbs{Logits: array.OfSlice(logits, len(logits)), K: k, LogSumExps: unsafe.Pointer(&logSumExp)}
	if err := l.Check(); err != nil {
		return nil, nil, 0, err
	}
	logProbs, tokens, err = selectRows[F](1, k, &l.LogProbs, &l.Indices, l.RunContext)
	return logProbs, tokens, logSumExp, err
}

// Float is a type of logits.
type Float interface{ float32 | float64 }
