// Package companion holds the operators that PyPTO code uses beside topk: argsort, gather, sort32
// and mrgsort.
//
// Each is a struct of operands. Check applies its rules to the inputs. RunContext checks too, and
// then works until it is done or the context ends. The caller vouches for the outputs: they are
// aligned, have the stated shape and overlap nothing.
package companion

import (
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
)

// axisOf returns dim as an axis of the shape, counted from 0.
func axisOf(call string, shape []int, dim int) (int, error) {
	if len(shape) == 0 {
		return 0, fault.New(fault.Rank, "%s needs an axis, and the shape [] has none; reshape the input to [1]", call)
	}
	return array.Axis(shape, dim)
}
