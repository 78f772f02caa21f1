package fused

import (
	"context"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// TopLogProbs finds the best K of the log-softmax of each row of logits. Its numbers are float32,
// or float64 for such logits.
type TopLogProbs struct {
	Logits array.Array
	K      int

	LogProbs, Indices unsafe.Pointer // K numbers and K int64 for each row
	LogSumExps        unsafe.Pointer // a number for each row
}

var idleReporters array.Spares[tiler[TopLogProbs]]

// Check checks all but the values of the logits.
func (l *TopLogProbs) Check() error {
	length, err := checkLogits(&l.Logits)
	if err == nil && (l.K < 0 || l.K > length) {
		return fault.New(fault.Parameter, "k=%d is out of range for %d tokens; use 0 to %d", l.K, length, length)
	}
	return err
}

// RunContext writes the outputs.
func (l *TopLogProbs) RunContext(ctx context.Context) error {
	if err := l.Check(); err != nil {
		return err
	}
	length, goal := rowLength(&l.Logits), engine.Goal{Element: l.Logits.DType, K: max(l.K, 1)}
	cost := engine.Cost(&goal, length, l.Logits.DType.Size())
	cost.Cycles, cost.Divisible = cost.Cycles+float64(2*length+100), false
	return eachTile(ctx, &idleReporters, l, &l.Logits, cost)
}

func (l TopLogProbs) do(t tile) (rows int) {
	t.onLogits(l.Logits.DType, func(logits array.Plane) flaw {
		if l.Logits.DType == dtype.Double {
			return reportTile[float64](&l, &t, logits)
		}
		return reportTile[float32](&l, &t, logits)
	})
	return t.rows
}

func reportTile[F simd.Float](l *TopLogProbs, t *tile, input array.Plane) flaw {
	length, k := t.span.Length, max(l.K, 1)
	logits, found := widened[F](t.Scratch, l.Logits.DType, input, t.rows, length), makeResults[F](t.Scratch, t.rows*k)
	t.Select(t.Task, found.batch(greatest[F](k), array.PlaneOf(logits, length), t.rows, length))
	room := arena.Make[F](t.Scratch, sumLength)
	for i := range t.rows {
		row, top := t.ordinal(i), found.values[i*k]
		logMass := logarithm(massOf(&t.Task, room, logits[i*length:][:length], top))
		if !(finite(top) && finite(logMass) && logMass >= 0) {
			return flaw{true, row, float64(top)}
		}
		logProbs := array.Slot[F](l.LogProbs, row, l.K)
		for j, logit := range found.values[i*k:][:l.K] {
			logProbs[j] = F(float64(logit) - float64(top) - logMass)
		}
		copy(array.Slot[int64](l.Indices, row, l.K), found.indices[i*k:])
		array.Slot[F](l.LogSumExps, row, 1)[0] = F(float64(top) + logMass)
	}
	return flaw{}
}

// massOf returns the sum of exp(logits - top). The terms pass through room, which stays in the cache.
func massOf[F simd.Float](task *array.Task, room, logits []F, top F) (mass float64) {
	for start := 0; start < len(logits); start += sumLength {
		end := min(start+sumLength, len(logits))
		mass += simd.Exp(room[:end-start], logits[start:end], top, 1, simd.LeastExponent[F]())
		if end%array.PollGap == 0 {
			task.Poll()
		}
	}
	return mass
}
