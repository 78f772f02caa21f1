package companion

import (
	"context"
	"math"

	"pypto-go/internal/array"
	"pypto-go/internal/device"
	"pypto-go/internal/fault"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
	"pypto-go/pkg/topk"
)

// Argsort is a stable sort along an axis, with NaN first in both directions.
type Argsort struct {
	Input      array.Array
	Dim        int
	Descending bool
	Tile       device.TileShape

	// Both are shaped as Input. Values has its type, and Indices is Int32.
	Values, Indices array.Array
}

// Check applies the rules.
func (a *Argsort) Check() error {
	_, err := a.axis()
	return err
}

// RunContext writes the outputs.
func (a *Argsort) RunContext(ctx context.Context) error {
	axis, err := a.axis()
	if err != nil {
		return err
	}
	selection := topk.Selection{
		Input: a.Input, Values: a.Values, Indices: a.Indices, K: a.Input.Shape[axis], Axis: axis, Largest: a.Descending,
	}
	return selection.RunContext(ctx)
}

func (a *Argsort) axis() (int, error) {
	if t := a.Input.DType; t != dtype.FP32 && t != dtype.FP16 {
		return 0, fault.New(fault.DType,
			"argsort takes DT_FP32 and DT_FP16, not %v; %v, or use %v with k the axis's length", t, fault.ToFP32, fault.HostTopK)
	}
	shape, tile := a.Input.Shape, a.Tile.Extents()
	axis, err := axisOf("argsort", shape, a.Dim)
	switch {
	case err != nil:
		return 0, err
	case shape[axis] > math.MaxInt32:
		return 0, fault.New(fault.Parameter,
			"an axis of %d elements is too long for DT_INT32 indices; use %v", shape[axis], fault.HostTopK)
	case len(tile) > 0 && len(tile) < len(shape):
		return 0, fault.New(fault.TileShape,
			"the tile %v has fewer entries than the input's %d axes; give one for each, or %v", a.Tile, len(shape), fault.UnsetTile)
	case len(tile) > 0 && tile[axis]%tileop.RunLength != 0:
		return 0, fault.New(fault.TileShape,
			"argsort needs a multiple of 32 on the sorted axis %d, and the tile %v has %d; use %d",
			axis, a.Tile, tile[axis], tileop.Padded(tile[axis]))
	}
	return axis, nil
}
