package topk

import (
	"context"
	"math"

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

// Selection is a top-k on the host, along any axis and free of the device's rules.
type Selection struct {
	// Values and Indices are shaped as Input with K on Axis, and overlap nothing.
	// Values has the input's type, and Indices is Int32 or Int64.
	Input, Values, Indices Array

	// Lengths, if it has Data, holds each row's valid length as Int64, shaped as Input with 1 on
	// Axis. Past a short row's end, results hold the worst value and the index -1.
	Lengths Array

	K, Axis  int // a negative Axis counts from the end
	Largest  bool
	NaN      NaNOrder
	Unsorted bool // results in index order
	Algo     Algo // the host schedule is the same for both
}

// Run writes the outputs. It writes nothing if the selection is invalid.
func (s *Selection) Run() error { return s.RunContext(context.Background()) }

// RunContext is Run, but gives up soon after ctx ends, even inside a row. It then returns the
// context's error, and the outputs are partly written.
func (s *Selection) RunContext(ctx context.Context) (err error) {
	defer fault.Catch(&err)
	axis, err := CheckAxis(s.Input.Shape, s.Input.DType, s.Indices.DType, s.K, s.Axis)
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
		operands.Lengths = &Array{}
	}
	return engine.Run(ctx, &goal, &operands)
}

// CheckAxis checks what a Selection asks of its input, and returns dim as an axis from 0.
func CheckAxis(shape []int, element, index dtype.Type, k, dim int) (int, error) {
	rank := len(shape)
	switch {
	case element.Size() == 0:
		return 0, fault.New(fault.DType, "%v is not an element type; use one of %s", element, fault.List(dtype.All()))
	case index != dtype.Int32 && index != dtype.Int64:
		return 0, fault.New(fault.DType, "indices cannot be %v; use int32 or int64", index)
	case rank < 1 || rank > array.MostAxes:
		return 0, fault.New(fault.Rank, "the input has %d dimensions; reshape it to have 1 to %d", rank, array.MostAxes)
	}
	dim, err := array.Axis(shape, dim)
	if err != nil {
		return 0, err
	}
	switch length := shape[dim]; {
	case k < 0 || k > length:
		return 0, fault.New(fault.Parameter,
			"k=%d is out of range for axis %d of the shape %s; use 0 to %d", k, dim, shapeText(shape), length)
	case index == dtype.Int32 && length-1 > math.MaxInt32:
		return 0, fault.New(fault.Parameter, "int32 indices are too narrow for an axis of %d elements; use int64", length)
	}
	return dim, nil
}

func (s *Selection) checkArrays(axis int) error {
	if s.NaN < NaNFirst || s.NaN > NaNLast {
		return fault.New(fault.Parameter, "%d is not an order of NaN; use NaNFirst, NaNLargest or NaNLast", int(s.NaN))
	}
	err := s.Algo.check()
	if err == nil {
		err = s.checkArray("the input", &s.Input, s.Input.DType, axis, s.Input.Shape[axis])
	}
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
func (s *Selection) checkArray(name string, a *Array, t dtype.Type, axis, length int) error {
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
		return fault.New(fault.Parameter, "%s has the shape %s; use %s", name, shapeText(a.Shape), shapeText(want))
	}
	if !array.Aligned(a) {
		return fault.New(fault.Parameter, "%s is not aligned to its %d-byte elements; use a copy", name, t.Size())
	}
	return nil
}

func shapeText(shape []int) string { return "[" + fault.List(shape) + "]" }
