package pypto_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"pypto-go/pkg/pypto"
)

func ExampleSample() {
	logits := []float64{math.Log(0.3), math.Log(0.1), math.Log(0.6)}
	token, logProb, err := pypto.Sample(logits, 0.5, pypto.SampleOptions{TopP: 0.8})
	fmt.Printf("%d %.3f %v\n", token, math.Exp(logProb), err)
	// Output: 2 0.667 <nil>
}

func ExampleFilterLogits() {
	options := pypto.SampleOptions{Temperature: 0.5, TopK: 2}
	fmt.Println(pypto.FilterLogits([]float32{1, 3, 2, 2}, pypto.FilterOptions{SampleOptions: options}))
	// Output: [-Inf 6 4 -Inf] <nil>
}

func ExampleTopLogProbs() {
	logProbs, tokens, logSumExp, err := pypto.TopLogProbs([]float64{math.Log(3), 0, math.Log(6)}, 2)
	fmt.Printf("%.1f %.1f %v %.1f %v\n", math.Exp(logProbs[0]), math.Exp(logProbs[1]), tokens, math.Exp(logSumExp), err)
	// Output: 0.6 0.3 [2 0] 10.0 <nil>
}

func TestSampleIsGreedyOnlyIfAsked(t *testing.T) {
	for options, want := range map[pypto.SampleOptions]int{
		{}: 0, {TopK: 3}: 1, {TopK: -1}: 0, {Greedy: true}: 3, {Greedy: true, Temperature: 9}: 3,
	} {
		if token, _, err := pypto.Sample([]float32{0, 1, 2, 3}, 0.01, options); token != want || err != nil {
			t.Errorf("%+v gives %d and %v, not %d", options, token, err, want)
		}
	}
}

func ExampleRoute() {
	logits := []float32{
		0, 2, 1, 2,
		9, 0, 5, 5,
	}
	weights, experts, err := pypto.Route(logits, 4, 2, pypto.RouteOptions[float32]{Sigmoid: true, Groups: 2, KeepGroups: 1})
	fmt.Printf("%.2f %v %v\n", weights, experts, err)
	// Output: [0.55 0.45 0.50 0.50] [3 2 2 3] <nil>
}

func TestJobsRefuseInGosWords(t *testing.T) {
	sample := func(logits []float32, options pypto.SampleOptions) error {
		_, _, err := pypto.Sample(logits, 0, options)
		return err
	}
	route := func(experts, k int, options pypto.RouteOptions[float32]) error {
		_, _, err := pypto.Route(make([]float32, 8), experts, k, options)
		return err
	}
	_, tooFew := pypto.FilterLogits([]float32{1}, pypto.FilterOptions{MinKeep: -1})
	_, _, _, tooMany := pypto.TopLogProbs([]float32{1}, 2)
	for words, err := range map[string]error{
		"MinKeep=-1":     tooFew,
		"k=2":            tooMany,
		"Temperature=-1": sample([]float32{1}, pypto.SampleOptions{Temperature: -1, Greedy: true}),
		"TopP=2":         sample([]float32{1}, pypto.SampleOptions{TopP: 2}),
		"shape [0]":      sample(nil, pypto.SampleOptions{}),
		"NaN":            sample([]float32{float32(math.NaN())}, pypto.SampleOptions{}),
		"of 3 experts":   route(3, 1, pypto.RouteOptions[float32]{}),
		"k=-1":           route(4, -1, pypto.RouteOptions[float32]{}),
		"KeepGroups=3":   route(4, 1, pypto.RouteOptions[float32]{Groups: 2, KeepGroups: 3}),
		"the shape [1]":  route(4, 1, pypto.RouteOptions[float32]{Bias: []float32{0}}),
	} {
		if !errors.Is(err, pypto.ErrParameter) || !strings.Contains(err.Error(), words) {
			t.Errorf("%v lacks %q", err, words)
		}
	}
}
