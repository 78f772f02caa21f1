package fused

import (
	"cmp"
	"context"
	"fmt"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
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

// Sampling draws a token from each row of logits. Rows are numbered in row-major order.
type Sampling struct {
	Logits array.Array

	Temperature, TopP, MinP, Uniform PerRow[float64]
	TopK                             PerRow[int]

	// One for each row: an int64, and a float32 or, for such logits, a float64.
	Indices, LogProbs unsafe.Pointer
}

var idleSamplers array.Spares[visitor[Sampling]]

// RunContext writes the outputs.
func (s *Sampling) RunContext(ctx context.Context) error {
	rows, length, err := checkLogits(&s.Logits)
	if err != nil {
		return err
	}
	if err := s.checkParameters(); err != nil || rows == 0 {
		return err
	}
	return walk(ctx, &idleSamplers, s, &s.Logits, s.cost(length))
}

func (s *Sampling) checkParameters() error {
	return cmp.Or(
		s.Temperature.check(fault.Phrase{Go: "Temperature", Python: "temperature"},
			func(t float64) bool { return t >= 0 && finite(t) }, "a finite number from 0 on"),
		s.TopK.check(fault.Phrase{Go: "TopK", Python: "top_k"},
			func(k int) bool { return k >= 1 }, "1 or more, or leave it out"),
		s.TopP.check(fault.Phrase{Go: "TopP", Python: "top_p"},
			func(p float64) bool { return p > 0 && p <= 1 }, "a number above 0 and up to 1"),
		s.MinP.check(fault.Phrase{Go: "MinP", Python: "min_p"},
			func(p float64) bool { return p >= 0 && p <= 1 }, "a number from 0 to 1"),
		s.Uniform.check(fault.Phrase{Go: "uniform", Python: "uniform"},
			func(u float64) bool { return u >= 0 && u < 1 }, "a number from 0 and below 1"),
	)
}

// candidates is how many of a row's best tokens take part in its draw.
func (s *Sampling) candidates(row, length int) int {
	if s.Temperature.at(row) == 0 {
		return 1
	}
	return min(s.TopK.at(row), length)
}

// cost takes the first row as typical.
func (s *Sampling) cost(length int) array.Cost {
	goal, count := engine.Goal{Element: s.Logits.DType, K: 1}, s.candidates(0, length)
	if count < length {
		goal.K = count
	}
	cost := engine.Cost(&goal, length, s.Logits.Strides[len(s.Logits.Strides)-1])
	cost.Cycles += 2*float64(count) + 500
	cost.Divisible = cost.Divisible && count < length/16 // only the selection is divided
	return cost
}

func (s Sampling) visit(span array.Span, task array.Task, c *common) {
	mark := task.Scratch.Mark()
	for first, end := 0, 1; first < span.Count; first, end = end, end+1 {
		count := s.candidates(span.Ordinal(first), span.Length)
		for end < min(span.Count, first+tileRows(span.Length)) && s.candidates(span.Ordinal(end), span.Length) == count {
			end++
		}
		t := tile{&span, first, end - first, task, c}
		switch s.Logits.DType.Size() {
		case 2:
			sampleTile[int32, float32, uint16](&s, &t, count)
		case 4:
			sampleTile[int32, float32, uint32](&s, &t, count)
		default:
			sampleTile[int64, float64, uint64](&s, &t, count)
		}
		task.Scratch.Release(mark)
	}
}

// sampleTile draws from rows that each have count candidates.
func sampleTile[K simd.Key, F simd.Float, E simd.Bits](s *Sampling, t *tile, count int) {
	input := t.input()
	var chosen results[E]
	if count < t.span.Length {
		goal := greatest[F](count)
		goal.Element, goal.Unsorted = s.Logits.DType, true
		chosen = makeResults[E](t.Scratch, t.rows*count)
		t.Select(t.Task, chosen.batch(goal, input, t.rows, t.span.Length))
		input = array.PlaneOf(chosen.values, count)
	}
	logits := widened[F](t.Scratch, s.Logits.DType, input, t.rows, count)
	tops := maxima(t.Scratch, logits, count)
	d := makeDistribution[K, F](t.Scratch, count)
	for i, top := range tops {
		row := t.ordinal(i)
		if !finite(top) {
			t.bad.report(row, float64(top))
			continue
		}
		d.logits, d.top, d.temperature = logits[i*count:][:count], top, max(s.Temperature.at(row), leastNormal)
		d.weigh(&t.Task, s.TopP.at(row), s.MinP.at(row))
		index := d.draw(s.Uniform.at(row))
		slot[F](s.LogProbs, row, 1)[0] = F(d.logProb(index))
		if chosen.indices != nil {
			index = int(chosen.indices[i*count+index])
		}
		slot[int64](s.Indices, row, 1)[0] = int64(index)
	}
}
