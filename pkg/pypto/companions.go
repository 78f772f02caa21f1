package pypto

import (
	"cmp"
	"context"

	"pypto-go/internal/companion"
)

// Argsort returns the Int32 indices that sort FP32 or FP16 data along dim. The sort is stable,
// and NaN comes first in both directions.
func Argsort(input *Tensor, dim int, descending bool) (*Tensor, error) {
	if input == nil {
		return nil, errNilTensor
	}
	settings, err := CurrentSettings()
	if err != nil {
		return nil, err
	}
	call := ArgsortCall{Input: *input, Dim: dim, Descending: descending, Settings: settings}
	return result(&call.Indices, call.RunContext(context.Background()))
}

// Gather picks elements along dim: for 1, output[i][j] = input[i][index[i][j]].
func Gather(input *Tensor, dim int, index *Tensor) (*Tensor, error) {
	if input == nil || index == nil {
		return nil, errNilTensor
	}
	call := GatherCall{Input: *input, Dim: dim, Index: *index}
	return result(&call.Output, call.RunContext(context.Background()))
}

// Sort32 turns the last axis of FP32 data into pairs of a value and the bits of its position plus
// firstIndex, each run of 32 descending.
func Sort32(input *Tensor, firstIndex int) (*Tensor, error) {
	if input == nil {
		return nil, errNilTensor
	}
	call := Sort32Call{Input: *input, FirstIndex: firstIndex}
	return result(&call.Output, call.RunContext(context.Background()))
}

// MrgSort merges such pairs, sorted in runs of mergeSize, into descending rows.
func MrgSort(input *Tensor, mergeSize int) (*Tensor, error) {
	if input == nil {
		return nil, errNilTensor
	}
	call := MrgSortCall{Input: *input, MergeSize: mergeSize}
	return result(&call.Output, call.RunContext(context.Background()))
}

func result(output *Tensor, err error) (*Tensor, error) {
	if err != nil {
		return nil, err
	}
	return output, nil
}

// ArgsortCall is the operands of Argsort.
type ArgsortCall struct {
	Input      Tensor
	Dim        int
	Descending bool
	Settings   Settings

	Values, Indices Tensor // shaped as Input
}

func (c *ArgsortCall) operator() *companion.Argsort {
	return &companion.Argsort{
		Input: c.Input.valid, Dim: c.Dim, Descending: c.Descending, Tile: c.Settings.Tile,
		Values: c.Values.valid, Indices: c.Indices.valid,
	}
}

// Check applies the rules to the input.
func (c *ArgsortCall) Check() error { return c.operator().Check() }

// RunContext checks the call and writes the outputs.
func (c *ArgsortCall) RunContext(ctx context.Context) error {
	if err := c.Check(); err != nil {
		return err
	}
	last := c.Input.lastAxis()
	if err := cmp.Or(c.Values.prepare("values", c.Input.DataType(), &c.Input, last), c.Indices.prepare("indices", Int32, &c.Input, last)); err != nil {
		return err
	}
	return c.operator().RunContext(ctx)
}

// GatherCall is the operands of Gather.
type GatherCall struct {
	Input, Index Tensor
	Dim          int

	Output Tensor // shaped as Index
}

func (c *GatherCall) operator() *companion.Gather {
	return &companion.Gather{Input: c.Input.valid, Index: c.Index.valid, Dim: c.Dim, Output: c.Output.valid}
}

// Check applies the rules to the inputs, all but the range of the indices.
func (c *GatherCall) Check() error { return c.operator().Check() }

// RunContext checks the call and writes the output.
func (c *GatherCall) RunContext(ctx context.Context) error {
	if err := c.Check(); err != nil {
		return err
	}
	if err := c.Output.prepare("the output", c.Input.DataType(), &c.Index, c.Index.lastAxis()); err != nil {
		return err
	}
	return c.operator().RunContext(ctx)
}

// Sort32Call is the operands of Sort32.
type Sort32Call struct {
	Input      Tensor
	FirstIndex int

	Output Tensor // shaped as Input, with the last axis doubled
}

func (c *Sort32Call) operator() *companion.Sort32 {
	return &companion.Sort32{Input: c.Input.valid, FirstIndex: c.FirstIndex, Output: c.Output.valid}
}

// Check applies the rules to the input.
func (c *Sort32Call) Check() error { return c.operator().Check() }

// RunContext checks the call and writes the output.
func (c *Sort32Call) RunContext(ctx context.Context) error {
	if err := c.Check(); err != nil {
		return err
	}
	last := c.Input.lastAxis()
	if err := c.Output.prepare("the output", FP32, &c.Input, lastAxis{2 * last.size, 2 * last.valid}); err != nil {
		return err
	}
	return c.operator().RunContext(ctx)
}

// MrgSortCall is the operands of MrgSort.
type MrgSortCall struct {
	Input     Tensor
	MergeSize int

	Output Tensor // shaped as Input
}

func (c *MrgSortCall) operator() *companion.MrgSort {
	return &companion.MrgSort{Input: c.Input.valid, MergeSize: c.MergeSize, Output: c.Output.valid}
}

// Check applies the rules to the input, all but the order of the runs.
func (c *MrgSortCall) Check() error { return c.operator().Check() }

// RunContext checks the call and writes the output.
func (c *MrgSortCall) RunContext(ctx context.Context) error {
	if err := c.Check(); err != nil {
		return err
	}
	if err := c.Output.prepare("the output", FP32, &c.Input, c.Input.lastAxis()); err != nil {
		return err
	}
	return c.operator().RunContext(ctx)
}
