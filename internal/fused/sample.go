package fused

import (
	"cmp"
	"context"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
)

// Sampling draws a token from each row of logits.
type Sampling struct {
	Logits array.Array
	Filters
	Uniform PerRow[float64]

	// One for each row: an int64, and a float32 or, for such logits, a float64.
	Indices, LogProbs unsafe.Pointer
}

var idleSamplers array.Spares[tiler[Sampling]]

// Check checks all but the values of the logits.
func (s *Sampling) Check() error {
	_, err := checkLogits(&s.Logits)
	return cmp.Or(err, s.Filters.Check(), s.Uniform.check(fault.Phrase{Go: "uniform", Python: "uniform"},
		func(u float64) bool { return u >= 0 && u < 1 }, "a number from 0 and below 1"))
}

// RunContext writes the outputs.
func (s *Sampling) RunContext(ctx context.Context) error {
	if err := s.Check(); err != nil || s.Logits.Size() == 0 {
		return err
	}
	return eachTile(ctx, &idleSamplers, s, &s.Logits, s.cost(&s.Logits, 1))
}

func (s Sampling) do(t tile) (rows int) {
	count := s.shorten(&t, 1)
	t.onLogits(s.Logits.DType, func(logits array.Plane) flaw {
		switch s.Logits.DType.Size() {
		case 2:
			return sampleTile[int32, float32, uint16](&s, &t, logits, count)
		case 4:
			return sampleTile[int32, float32, uint32](&s, &t, logits, count)
		}
		return sampleTile[int64, float64, uint64](&s, &t, logits, count)
	})
	return t.rows
}

// sampleTile draws from rows that each have count candidates.
func sampleTile[K simd.Key, F simd.Float, E simd.Bits](s *Sampling, t *tile, logits array.Plane, count int) flaw {
	list, d := shortlistOf[F, E](t, s.Logits.DType, logits, count), makeDistribution[K, F](t.Scratch, count)
	for i, top := range list.tops {
		row, token, logProb, ok := t.ordinal(i), 0, F(0), finite(top)
		if ok && count > 1 {
			d.logits, d.top, d.rule = list.logits[i*count:][:count], top, s.rule(row, count, 1)
			d.weigh(&t.Task)
			token = d.draw(s.Uniform.at(row))
			logProb, ok = d.logProb(token)
		}
		if !ok {
			return flaw{true, row, float64(top)}
		}
		if list.tokens != nil {
			token = int(list.tokens[i*count+token])
		}
		array.Slot[int64](s.Indices, row, 1)[0], array.Slot[F](s.LogProbs, row, 1)[0] = int64(token), logProb
	}
	return flaw{}
}
