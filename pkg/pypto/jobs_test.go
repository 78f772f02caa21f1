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
	token, logProb, err := pypto.Sample(logits, 0.5, pypto.SampleOptions{Temperature: 1, TopP: 0.8})
	fmt.Printf("%d %.3f %v\n", token, math.Exp(logProb), err)
	// Output: 2 0.667 <nil>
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
	for words, err := range map[string]error{
		"TopP=2":        sample([]float32{1}, pypto.SampleOptions{TopP: 2}),
		"shape [0]":     sample(nil, pypto.SampleOptions{}),
		"NaN":           sample([]float32{float32(math.NaN())}, pypto.SampleOptions{}),
		"of 3 experts":  route(3, 1, pypto.RouteOptions[float32]{}),
		"k=-1":          route(4, -1, pypto.RouteOptions[float32]{}),
		"KeepGroups=3":  route(4, 1, pypto.RouteOptions[float32]{Groups: 2, KeepGroups: 3}),
		"the shape [1]": route(4, 1, pypto.RouteOptions[float32]{Bias: []float32{0}}),
	} {
		if !errors.Is(err, pypto.ErrParameter) || !strings.Contains(err.Error(), words) {
			t.Errorf("%v lacks %q", err, words)
		}
	}
}
