package topk

import (
	"context"

	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
)

// NaNOrder is where NaNs go.
type NaNOrder int

// The places of NaN.
const (
	NaNFirst   NaNOrder = iota // in both directions, as on the device
	NaNLargest                 // above +inf, as in torch
	NaNLast                    // in both directions, as in NumPy
)

// Selection is a top-k on the host, along any axis and free of the device's rules. Its arrays are
// of the type that package pypto calls Array.
type Selection struct {
	// Values and Indices are shaped as Input with K on Axis, and overlap nothing.
	// Values has the input's type, and Indices is Int32 or Int64.
	Input, Values, Indices array.Array

	// Lengths, if it has Data, holds each row's valid length as Int64, shaped as Input with 1 on
	// Axis. Past a short row's end, results hold the worst value and the index -1.
	Lengths array.Array

	K, Axis  int // a negative Axis counts from the end
	Largest  bool
	NaN      NaNOrder
	Unsorted bool // results in index order
}

// Run writes the outputs. It writes nothing if the selection is invalid.
func (s *Selection) Run() error { return s.RunContext(context.Background()) }

// RunContext is Run, but gives up soon after ctx ends, even inside a row. It then returns the
// context's error, and the outputs are partly written.
func (s *Selection) RunContext(ctx context.Context) (err error) {
	defer fault.Catch(&err)
	axis, err := array.CheckSelection(s.Input.Shape, s.Input.DType, s.Indices.DType, s.K, s.Axis)
	if err != nil {
		return err
	}
	if err := s.checkArrays(axis); err != nil {
		return err
	}
	goal := engine.Goal{
		Element: s.Input.DType, Index: s.Indices.DType, K: s.K, Largest: s.Largest, Unsorted: s.Unsorted,
		NaNFirst: s.NaN.Leads(s.Largest),
	}
	operands := engine.Operands{Input: &s.Input, Values: &s.Values, Indices: &s.Indices, Lengths: &s.Lengths, Axis: axis}
	if s.Lengths.Data == nil {
		operands.Lengths = &array.Array{}
	}
	return engine.Run(ctx, &goal, &operands)
}

func (s *Selection) checkArrays(axis int) error {
	if s.NaN < NaNFirst || s.NaN > NaNLast {
		return fault.New(fault.Parameter, "%d is not an order of NaN; use NaNFirst, NaNLargest or NaNLast", int(s.NaN))
	}
	err := s.checkArray("the input", &s.Input, s.Input.DType, axis, s.Input.Shape[axis])
	if err == nil {
		err = s.checkArray("values", &s.Values, s.Input.DType, axis, s.K)
	}
	if err == nil {
		err = s.checkArray("indices", &s.Indices, s.Indices.DType, axis, s.K)
	}
	if err == nil && s.Lengths.Data != nil {
		err = s.checkArray("lengths", &s.Lengths, dtype.Int64, axis, 1)
	}
	return err
}

// checkArray demands an array of type t that is shaped as the input with length on axis.
func (s *Selection) checkArray(name string, a *array.Array, t dtype.Type, axis, length int) error {
	if a.DType != t {
		return fault.New(fault.DType, "%s has the type %v; use %v", name, a.DType, t)
	}
	fits := len(a.Shape) == len(s.Input.Shape) && len(a.Strides) == len(a.Shape)
	for i := 0; fits && i < len(a.Shape); i++ {
		fits = a.Shape[i] >= 0 && (i == axis && a.Shape[i] == length || i != axis && a.Shape[i] == s.Input.Shape[i])
	}
	if !fits {
		want := append([]int(nil), s.Input.Shape...)
		want[axis] = length
		return fault.New(fault.Parameter, "%s has the shape %s; use %s", name, array.ShapeText(a.Shape), array.ShapeText(want))
	}
	if !array.Aligned(a) {
		return fault.New(fault.Parameter, "%s is not aligned to its %d-byte elements; use a copy", name, t.Size())
	}
	return nil
}
