package pypto

import (
	"context"

	"pypto-go/internal/device"
)

// TopK returns the k largest or smallest values along dim, which is the last axis or -1, and
// their Int32 indices. It refuses what PyPTO's documentation refuses; HostTopK does not.
// Slots past the input's valid length get the worst value and the index -1.
func TopK(input *Tensor, k, dim int, largest bool, algo TopKAlgo) (values, indices *Tensor, err error) {
	call, err := newTopKCall(input, k, dim, largest, algo)
	if err == nil {
		err = call.RunContext(context.Background())
	}
	if err != nil {
		return nil, nil, err
	}
	return &call.Values, &call.Indices, nil
}

// TopK is the function TopK with MergeSort.
func (t *Tensor) TopK(k, dim int, largest bool) (values, indices *Tensor, err error) {
	return TopK(t, k, dim, largest, MergeSort)
}

// TopKCall is the operands of TopK.
type TopKCall struct {
	Input    Tensor
	K, Dim   int
	Largest  bool
	Algo     TopKAlgo
	Settings Settings

	// Their valid shape is the input's with K last. Nothing outside it is written.
	Values, Indices Tensor
}

func newTopKCall(input *Tensor, k, dim int, largest bool, algo TopKAlgo) (TopKCall, error) {
	if input == nil {
		return TopKCall{}, errNilTensor
	}
	settings, err := CurrentSettings()
	return TopKCall{Input: *input, K: k, Dim: dim, Largest: largest, Algo: algo, Settings: settings}, err
}

func (c *TopKCall) request() device.Request {
	return device.Request{
		Shape: c.Input.shape, Valid: c.Input.valid.Shape, DType: c.Input.DataType(), Format: c.Input.format,
		K: c.K, Dim: c.Dim, Largest: c.Largest, Algo: c.Algo,
	}
}

// Check applies the rules to the input.
func (c *TopKCall) Check() error {
	request := c.request()
	return device.Check(&request, &c.Settings)
}

// Warning returns an ErrCapacity if the call is allowed although no device could hold its tile.
func (c *TopKCall) Warning() error {
	if c.Settings.Tile == (TileShape{}) || c.Check() != nil {
		return nil
	}
	request := c.request()
	return device.Warning(&request, &c.Settings)
}

// RunContext checks the call and writes the outputs. It stops soon after the context has ended.
func (c *TopKCall) RunContext(ctx context.Context) error {
	request := c.request()
	if err := device.Check(&request, &c.Settings); err != nil {
		return err
	}
	if err := c.prepare(&c.Values, &c.Indices); err != nil {
		return err
	}
	return request.Run(ctx, &c.Input.valid, &c.Values.valid, &c.Indices.valid)
}

func (c *TopKCall) prepare(values, indices *Tensor) error {
	k := lastAxis{c.K, c.K}
	if err := values.prepare("values", c.Input.DataType(), &c.Input, k); err != nil {
		return err
	}
	return indices.prepare("indices", Int32, &c.Input, k)
}
