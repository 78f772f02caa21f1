package search

import (
	"cmp"
	"math"
	"slices"

	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
)

// Metric is how a query and an item are compared.
type Metric int

// The metrics. The first two are best when largest, and the others when smallest.
const (
	Dot Metric = iota
	Cosine
	SquaredEuclidean
	Euclidean
	Hamming
)

var metricNames = []string{"dot", "cosine", "sqeuclidean", "euclidean", "hamming"}

// ParseMetric returns the metric with a name.
func ParseMetric(name string) (Metric, error) {
	if m := slices.Index(metricNames, name); m >= 0 {
		return Metric(m), nil
	}
	return 0, fault.New(fault.Parameter, "the metric %q is unknown; use one of %s", name, fault.List(metricNames))
}

func (m Metric) String() string { return metricNames[m] }

func (m Metric) isDistance() bool { return m >= SquaredEuclidean }

func isByte(t dtype.Type) bool { return t == dtype.Int8 || t == dtype.Uint8 }

func (m Metric) accepts(t dtype.Type, side string) error {
	switch {
	case m < Dot || m > Hamming:
		return fault.New(fault.Parameter, "the metric %d is unknown; use one of %s", int(m), fault.List(metricNames))
	case m == Hamming && !isByte(t):
		return fault.New(fault.DType, "the %s are %v, but the metric \"hamming\" compares packed bits; give uint8 or int8%v", side, t,
			fault.Phrase{Python: ", as np.packbits(x > 0, axis=-1) makes them"})
	case t.Infinity() == 0 && !isByte(t):
		return fault.New(fault.DType, "the %s are %v, but a search takes floats, int8 and uint8; convert them to float32 or float64", side, t)
	}
	return nil
}

// ScoreType returns the type of the scores between such vectors.
func (m Metric) ScoreType(queries, items dtype.Type) (dtype.Type, error) {
	switch err := cmp.Or(m.accepts(items, "items"), m.accepts(queries, "queries")); {
	case err != nil:
		return 0, err
	case m == Hamming && queries != items:
		return 0, fault.New(fault.DType, "the queries are %v and the items %v, which may pack their bits differently; give both one type", queries, items)
	case m == Hamming:
		return dtype.Int32, nil
	case queries == dtype.Double || items == dtype.Double || isByte(queries) && isByte(items):
		return dtype.Double, nil
	}
	return dtype.FP32, nil
}

// score turns sums of simd.Exact into scores, in place. Distances are negated, so that greater is
// always better. owns are the items' biases, or for Cosine their lengths.
func (j *job) score(sums, owns []float64, queryLength float64) {
	switch owns = owns[:len(sums)]; j.Metric {
	case Dot:
		for i, bias := range owns {
			sums[i] += bias
		}
	case Cosine:
		for i, length := range owns {
			if lengths := float64(length * queryLength); lengths > 0 {
				sums[i] = max(-1, min(1, sums[i]/lengths))
			}
		}
	case SquaredEuclidean:
		for i, sum := range sums {
			sums[i] = -sum
		}
	case Euclidean:
		for i, sum := range sums {
			sums[i] = -math.Sqrt(sum)
		}
	}
	if j.scoreType == dtype.FP32 {
		for i, sum := range sums {
			sums[i] = float64(float32(sum))
		}
	}
}
