package engine

import (
	"context"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
)

// Operands are the arrays of a whole call, which agree on all axes but Axis.
type Operands struct {
	Input, Values, Indices *array.Array
	Lengths                *array.Array // has 1 on Axis, or is the zero Array
	Axis                   int
}

// The places of the operands in a span.
const (
	ofInput = iota
	ofValues
	ofIndices
	ofLengths
)

// call is a selection on its way through the threads.
type call struct {
	Goal
	selector Selector
	rows     array.Rows // for the check of the lengths
	bundles  Batch
}

var idleCalls array.Spares[call]

// Run does a call on as many threads as it repays, until ctx ends. It checks only the values of
// the lengths, before it writes.
func Run(ctx context.Context, goal *Goal, of *Operands) error {
	c := idleCalls.Take()
	defer idleCalls.Put(c)
	if of.Lengths.Data != nil {
		c.rows.Reset(of.Axis, of.Input, of.Values, of.Indices, of.Lengths)
		err := checkLengths(&c.rows)
		if c.rows.Forget(); err != nil {
			return err
		}
	}
	if goal.K == 0 {
		return nil
	}
	c.Goal = *goal
	var cost array.Cost
	if isWorthCosting(of.Input.Size(), goal.K) {
		cost = Cost(goal, of.Input.Shape[of.Axis], of.Input.Strides[of.Axis])
		if c.takeBundles(of) {
			defer func() { c.bundles = Batch{} }()
			return array.WalkParts(ctx, c, array.Cost{Cycles: cost.Cycles * float64(c.bundles.width)}, c.bundles.Rows)
		}
	}
	return array.Walk(ctx, c, cost, of.Axis, of.Input, of.Values, of.Indices, of.Lengths)
}

// Visit implements array.Visitor.
func (c *call) Visit(span array.Span, task array.Task) {
	p := &span.Planes
	c.selector.Select(task, &Batch{c.Goal, span.Count, span.Length, p[ofInput], p[ofValues], p[ofIndices], p[ofLengths], 0})
}

// takeBundles reports whether a middle axis has so few and short columns side by side that they are
// best walked as one, and if so sets c.bundles.
func (c *call) takeBundles(of *Operands) bool {
	n, width := of.Input.Shape[of.Axis], 1
	for _, length := range of.Input.Shape[of.Axis+1:] {
		width *= length
	}
	if !repaysBundles(&c.Goal, n, width) || of.Lengths.Data != nil || of.Input.Size() == n*width {
		return false
	}
	bundled := func(a *array.Array) array.Plane {
		step := width * a.DType.Size()
		return array.Plane{Data: a.Data, Row: a.Shape[of.Axis] * step, Step: step}
	}
	if !of.Input.IsContiguous() || !of.Values.IsContiguous() || !of.Indices.IsContiguous() {
		return false
	}
	c.bundles = Batch{c.Goal, of.Input.Size() / (n * width), n, bundled(of.Input), bundled(of.Values), bundled(of.Indices), array.Plane{}, width}
	return true
}

// Do implements array.Job, for bundles.
func (c *call) Do(first, end int, task array.Task) {
	part := c.bundles.part(first, end-first)
	c.selector.Select(task, &part)
}

func checkLengths(rows *array.Rows) error {
	var span array.Span
	for first := 0; first < rows.Count; first += span.Count {
		rows.SpanAt(&span, first, rows.Count)
		for row := range span.Count {
			if length := *array.At[int64](span.Planes[ofLengths], row, 0); length < 0 || length > int64(rows.Length) {
				return fault.New(fault.Parameter,
					"lengths holds %d for an axis of %d elements; use 0 to %d", length, rows.Length, rows.Length)
			}
		}
	}
	return nil
}
