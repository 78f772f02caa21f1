package topk

import (
	"math"
	"slices"

	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
)

const mostElements = math.MaxInt32

// Check applies PyPTO's documented rules in order, and returns the first one broken.
// The rules about tiles apply only if a tile is set.
func Check(r *Request, s *Settings) error {
	err := r.checkType()
	if err == nil {
		err = r.checkShape()
	}
	if err == nil {
		err = r.checkTarget(s.Target)
	}
	if err == nil {
		err = r.checkK()
	}
	if err == nil && s.Tile.rank > 0 {
		err = r.checkTile(s)
	}
	return err
}

func (r *Request) checkType() error {
	if err := r.Algo.check(); err != nil {
		return err
	}
	wayOut := ""
	switch {
	case r.Format != FormatND:
		return fault.New(fault.Parameter, "TopK does not support the format TILEOP_NZ; use TILEOP_ND")
	case r.DType.Size() == 0:
		wayOut = "use one of PyPTO's data types"
	case r.DType == dtype.Double:
		wayOut = "convert the float64 data with astype(np.float32), or keep it and use pypto.host.topk"
	case r.DType == dtype.Bool:
		wayOut = "convert the data with astype(np.uint8) and use RADIX_SELECT, or use pypto.host.topk"
	case r.Algo == MergeSort && r.DType != dtype.FP32:
		wayOut = "call pypto.topk with algo=TopKAlgo.RADIX_SELECT, or use pypto.host.topk"
	default:
		return nil
	}
	if r.Algo == MergeSort {
		return fault.New(fault.DType, "TopK with MERGE_SORT takes only DT_FP32, not %v; %s", r.DType, wayOut)
	}
	return fault.New(fault.DType,
		"TopK with RADIX_SELECT takes DT_FP32, DT_FP16, DT_BF16 and the integer types, not %v; %s", r.DType, wayOut)
}

func (r *Request) checkShape() error {
	rank := len(r.Shape)
	if rank < 1 || rank > mostDimensions {
		return fault.New(fault.Rank,
			"TopK takes 1 to 4 dimensions, but the shape %s has %d; reshape the input, or use pypto.host.topk",
			shapeText(r.Shape), rank)
	}
	if slices.Min(r.Shape) < 1 {
		return fault.New(fault.Parameter,
			"TopK takes no empty tensor, and the shape %s has an empty axis; skip the call, or use pypto.host.topk",
			shapeText(r.Shape))
	}
	elements := 1
	for _, size := range r.Shape {
		if elements *= min(size, mostElements+1); elements > mostElements {
			return fault.New(fault.Parameter,
				"TopK takes at most 2,147,483,647 elements, and the shape %s has more; split the input, or use pypto.host.topk",
				shapeText(r.Shape))
		}
	}
	if r.Dim != -1 && r.Dim != rank-1 {
		return fault.New(fault.Parameter,
			"TopK only supports the last axis, and dim=%d is not that of the shape %s; use dim=-1, or pypto.host.topk for any axis",
			r.Dim, shapeText(r.Shape))
	}
	if !slices.EqualFunc(r.valid(), r.Shape, func(valid, size int) bool { return 0 <= valid && valid <= size }) {
		return fault.New(fault.Parameter,
			"the valid shape %s is no part of the shape %s; give each axis a length from 0 to its size",
			shapeText(r.Valid), shapeText(r.Shape))
	}
	return nil
}

func (r *Request) checkTarget(target arch.Target) error {
	switch {
	case r.Algo == RadixSelect && !target.HasRadixSelect():
		return fault.New(fault.Arch,
			"When TopK using radix select algo, only DAV_3510 architecture is supported. "+
				`The target is %v; set pypto.platform.npuarch = "DAV_3510", or use MERGE_SORT on DT_FP32`, target)
	case !target.HasTopK():
		return fault.New(fault.Arch,
			`the target %v has no TopK; set pypto.platform.npuarch to "DAV_3510" or "DAV_2201", or use pypto.host.topk`, target)
	}
	return nil
}

func (r *Request) checkK() error {
	switch length := r.valid()[len(r.Shape)-1]; {
	case length == 0:
		return fault.New(fault.Parameter,
			"k=%d is out of range, as the last axis has the valid length 0; use a view that holds some of its input", r.K)
	case r.K < 1 || r.K > length:
		return fault.New(fault.Parameter,
			"k=%d is out of range for a last axis of valid length %d; use 1 to %d", r.K, length, length)
	}
	return nil
}

func (r *Request) checkTile(s *Settings) error {
	err := r.brokenTileRule(s)
	if err == nil {
		return nil
	}
	if tile, none := r.suggestTile(s.Target); none == nil {
		err.Message += "; a legal tile is set_vec_tile_shapes" + tile.String()
	} else {
		err.Message += "; " + none.Error()
	}
	return err
}

func (r *Request) brokenTileRule(s *Settings) *fault.Error {
	tile, last := s.Tile, len(r.Shape)-1
	switch width := tile.extents[last]; {
	case tile.rank <= last:
		return fault.New(fault.TileShape,
			"the tile %v has fewer entries than the shape %s", tile, shapeText(r.Shape))
	case r.Algo == RadixSelect && width < r.Shape[last]:
		return fault.New(fault.TileShape,
			"The tile_shape[-1] should greater than or equal to input.shape[-1]: under RADIX_SELECT the tile %v has %d for an axis of %d",
			tile, width, r.Shape[last])
	case r.K > width:
		return fault.New(fault.TileShape, "k=%d exceeds the %d that the tile %v has for the last axis", r.K, width, tile)
	case s.Lenient:
		return nil
	case r.Algo == MergeSort && width > widestMergeTile:
		return fault.New(fault.TileShape,
			"under MERGE_SORT the tile's last axis must take less than 22 KB (at most %d elements), but the tile %v has %d",
			widestMergeTile, tile, width)
	case r.Algo == RadixSelect:
		if use := r.bufferUse(tile); use.total() >= s.Target.UBBytes() {
			return fault.New(fault.TileShape,
				"under RADIX_SELECT the tile %v needs %d bytes (input %d, outputs %d, temp %d), but must stay under the %d of %v's unified buffer",
				tile, use.total(), use.Input, use.Output, use.Temp, s.Target.UBBytes(), s.Target)
		}
	}
	return nil
}
