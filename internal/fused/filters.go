package fused

import (
	"cmp"
	"fmt"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// PerRow is a parameter that is All in every row, unless Each has an entry for each row.
type PerRow[T any] struct {
	All  T
	Each []T
}

func (p *PerRow[T]) at(row int) T {
	if p.Each != nil {
		return p.Each[row]
	}
	return p.All
}

func (p *PerRow[T]) check(name fault.Phrase, valid func(T) bool, allowed string) error {
	count := 1
	if p.Each != nil {
		count = len(p.Each)
	}
	for row := range count {
		if value := p.at(row); !valid(value) {
			where := ""
			if p.Each != nil {
				where = fmt.Sprintf(" in row %d", row)
			}
			return fault.New(fault.Parameter, "%s=%v%s is out of range; use %s", name, value, where, allowed)
		}
	}
	return nil
}

// Filters say which tokens of each row stay. They apply in this order. Rows are numbered in
// row-major order.
type Filters struct {
	Temperature PerRow[float64] // 0 keeps the first best token
	TopK        PerRow[int]     // 0 and -1 keep all
	TopP, MinP  PerRow[float64]
}

// Check checks the ranges.
func (f *Filters) Check() error {
	isShare := func(p float64) bool { return p >= 0 && p <= 1 }
	return cmp.Or(
		f.Temperature.check(fault.Phrase{Go: "Temperature", Python: "temperature"},
			func(t float64) bool { return t >= 0 && finite(t) }, "a finite number from 0 on"),
		f.TopK.check(fault.Phrase{Go: "TopK", Python: "top_k"},
			func(k int) bool { return k >= -1 }, "1 or more, or 0 to keep all"),
		f.TopP.check(fault.Phrase{Go: "TopP", Python: "top_p"}, isShare, "a number from 0 to 1"),
		f.MinP.check(fault.Phrase{Go: "MinP", Python: "min_p"}, isShare, "a number from 0 to 1"),
	)
}

// rule is the filters of one row.
type rule struct {
	temperature float64 // above 0
	topK        int     // from 1 to the row's length
	topP, minP  float64
}

// rule returns the filters of a row of that length. TopK leaves at least fewest tokens.
func (f *Filters) rule(row, length, fewest int) rule {
	r := rule{f.Temperature.at(row), f.TopK.at(row), f.TopP.at(row), f.MinP.at(row)}
	if r.temperature == 0 || r.topP == 0 {
		r = rule{cmp.Or(r.temperature, 1), 1, 1, 0}
	}
	if r.topK <= 0 {
		r.topK = length
	}
	r.topK = min(max(r.topK, fewest), length)
	return r
}

// candidates is how many of a row's best tokens are copied out to stand for it. Where top-k keeps
// much of a long row, it is quicker to leave them all in place and find the cut.
func (r rule) candidates(length int) int {
	const share, overhead = 5, 300 // a cut costs what copying one token in 5 does, and 300 more
	if r.topK > length/share+overhead {
		return length
	}
	return r.topK
}

// shorten leaves a tile the rows that have as many candidates as its first, and returns that number.
func (f *Filters) shorten(t *tile, fewest int) (candidates int) {
	of := func(row int) int { return f.rule(t.ordinal(row), t.span.Length, fewest).candidates(t.span.Length) }
	if candidates = of(0); f.Temperature.Each != nil || f.TopK.Each != nil || f.TopP.Each != nil {
		alike := 1
		for alike < t.rows && of(alike) == candidates {
			alike++
		}
		t.rows = alike
	}
	return candidates
}

// cost takes the first row as typical.
func (f *Filters) cost(logits *array.Array, fewest int) array.Cost {
	length := rowLength(logits)
	goal, count := engine.Goal{Element: logits.DType, K: 1}, f.rule(0, length, fewest).candidates(length)
	if count < length {
		goal.K = count
	}
	cost := engine.Cost(&goal, length, logits.Strides[len(logits.Strides)-1])
	if count > 1 {
		cost.Cycles += float64(2*count + 500)
	}
	cost.Divisible = cost.Divisible && count < length/16 // only the selection is divided
	return cost
}

// shortlist is the candidates of a tile's rows, in index order.
type shortlist[F simd.Float] struct {
	logits, tops []F
	tokens       []int64 // or nil if they are the whole rows
}

// shortlistOf reads logits whose elements have the size of E.
func shortlistOf[F simd.Float, E simd.Bits](t *tile, element dtype.Type, input array.Plane, count int) (s shortlist[F]) {
	if count < t.span.Length {
		goal := greatest[F](count)
		goal.Element, goal.Unsorted = element, count > 1
		chosen := makeResults[E](t.Scratch, t.rows*count)
		t.Select(t.Task, chosen.batch(goal, input, t.rows, t.span.Length))
		input, s.tokens = array.PlaneOf(chosen.values, count), chosen.indices
	}
	s.logits = widened[F](t.Scratch, element, input, t.rows, count)
	s.tops = maxima(t.Scratch, s.logits, count)
	return s
}
