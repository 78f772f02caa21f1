// Package companion holds the operators that PyPTO code uses beside topk: argsort, gather, sort32
// and mrgsort.
//
// Each is a struct of operands. Check applies its rules to the inputs. RunContext checks too, and
// then works until it is done or the context ends. The caller vouches for the outputs: they are
// aligned, have the stated shape and overlap nothing.
package companion

import (
	"context"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
)

// pollGap is the elements of a long row between two looks at the context.
const pollGap = 1 << 18

// walk visits the rows, along the last axis, of arrays that agree with the first on all others.
func walk(ctx context.Context, visitor array.Visitor, cyclesPerElement float64, arrays ...*array.Array) error {
	if _, err := simd.ISA(); err != nil {
		return err
	}
	walker := array.TakeWalker()
	defer walker.Release()
	if walker.Reset(len(arrays[0].Shape)-1, arrays...); walker.Length == 0 {
		return nil
	}
	_, err := walker.Walk(visitor, array.Cost{Cycles: cyclesPerElement * float64(walker.Length)}, array.Instalment{Context: ctx})
	return err
}

// axisOf returns dim as an axis of the shape, counted from 0.
func axisOf(call string, shape []int, dim int) (int, error) {
	if len(shape) == 0 {
		return 0, fault.New(fault.Rank, "%s needs an axis, and the shape [] has none; reshape the input to [1]", call)
	}
	return array.Axis(shape, dim)
}
