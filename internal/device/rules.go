package device

import (
	"math"
	"slices"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
)

const mostElements = math.MaxInt32

// Check applies PyPTO's documented rules in order, and returns the first one broken.
// The rules about tiles apply only if a tile is set.
func Check(r *Request, s *Settings) error {
	err := r.checkType(s.Target)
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

// Warning returns why no device could hold the tile of a request that Check allows, or nil.
func Warning(r *Request, s *Settings) error {
	if s.Tile.rank == 0 {
		return nil
	}
	excess := r.brokenCapacityRule(s)
	if excess == nil && r.Algo == MergeSort {
		excess = r.oversizedInputTile(s)
	}
	if excess == nil {
		return nil
	}
	return r.withLegalTile(fault.Capacity, excess, s.Target)
}

var (
	useMergeSort   = fault.Phrase{Go: "use MergeSort", Python: "use algo=TopKAlgo.MERGE_SORT"}
	useRadixSelect = fault.Phrase{Go: "call TopK with RadixSelect", Python: "call pypto.topk with algo=TopKAlgo.RADIX_SELECT"}
)

func (r *Request) checkType(target arch.Target) error {
	if err := r.Algo.check(); err != nil {
		return err
	}
	switch {
	case r.Format != FormatND:
		return fault.New(fault.Parameter, "TopK does not support the format TILEOP_NZ; use %v", fault.Phrase{Go: "FormatND", Python: "TILEOP_ND"})
	case r.DType.Size() == 0:
		return fault.New(fault.DType, "%v is not an element type; use one of %s", r.DType, fault.List(dtype.All()))
	case r.DType == dtype.FP32 || r.Algo == RadixSelect && radixSelectTakes(r.DType):
		return nil
	case r.Algo == RadixSelect:
		return fault.New(fault.DType,
			"TopK with RADIX_SELECT takes DT_FP32, DT_FP16, DT_BF16 and the integer types, not %v; %v, or keep it and use %v",
			r.DType, fault.ToFP32, fault.HostTopK)
	}
	wayOut := fault.ToFP32
	if target.HasRadixSelect() && radixSelectTakes(r.DType) {
		wayOut = useRadixSelect
	}
	return fault.New(fault.DType,
		"TopK with MERGE_SORT takes only DT_FP32, not %v; %v, or use %v", r.DType, wayOut, fault.HostTopK)
}

func radixSelectTakes(t dtype.Type) bool { return t != dtype.Double && t != dtype.Bool }

func (r *Request) checkShape() error {
	rank := len(r.Shape)
	switch {
	case rank == 0:
		return fault.New(fault.Rank, "TopK takes 1 to 4 dimensions, but the shape [] has 0; reshape the input to [1]")
	case rank > mostDimensions:
		return fault.New(fault.Rank,
			"TopK takes 1 to 4 dimensions, but the shape %s has %d; reshape the input, or use %v",
			array.ShapeText(r.Shape), rank, fault.HostTopK)
	case r.Shape[rank-1] < 1:
		return fault.New(fault.Parameter,
			"TopK takes no empty tensor, and the shape %s has an empty axis; skip the call, or use %v with k=0",
			array.ShapeText(r.Shape), fault.HostTopK)
	case slices.Min(r.Shape) < 1:
		return fault.New(fault.Parameter,
			"TopK takes no empty tensor, and the shape %s has an empty axis; skip the call, or use %v",
			array.ShapeText(r.Shape), fault.HostTopK)
	}
	elements := 1
	for _, size := range r.Shape {
		if elements *= min(size, mostElements+1); elements > mostElements {
			return fault.New(fault.Parameter,
				"TopK takes at most 2,147,483,647 elements, and the shape %s has more; split the input, or use %v",
				array.ShapeText(r.Shape), fault.HostTopK)
		}
	}
	if r.Dim != -1 && r.Dim != rank-1 {
		return fault.New(fault.Parameter,
			"TopK only supports the last axis, and dim=%d is not that of the shape %s; use dim=-1, or %v for any axis",
			r.Dim, array.ShapeText(r.Shape), fault.HostTopK)
	}
	if !slices.EqualFunc(r.valid(), r.Shape, func(valid, size int) bool { return 0 <= valid && valid <= size }) {
		return fault.New(fault.Parameter,
			"the valid shape %s is no part of the shape %s; give each axis a length from 0 to its size",
			array.ShapeText(r.Valid), array.ShapeText(r.Shape))
	}
	return nil
}

func (r *Request) checkTarget(target arch.Target) error {
	const onlyOneTarget = "When TopK using radix select algo, only DAV_3510 architecture is supported. The target is %v; %v, or "
	switch {
	case r.Algo == MergeSort && target.HasTopK() || target.HasRadixSelect():
		return nil
	case r.Algo == MergeSort:
		return fault.New(fault.Arch, "the target %v has no TopK, which %v and %v have; %v, or use %v",
			target, arch.DAV3510, arch.DAV2201, fault.SetTarget(arch.DAV3510), fault.HostTopK)
	case !target.HasTopK():
		return fault.New(fault.Arch, onlyOneTarget+"use %v", target, fault.SetTarget(arch.DAV3510), fault.HostTopK)
	case r.DType == dtype.FP32:
		return fault.New(fault.Arch, onlyOneTarget+"%v", target, fault.SetTarget(arch.DAV3510), useMergeSort)
	}
	return fault.New(fault.Arch, onlyOneTarget+"%v and %v", target, fault.SetTarget(arch.DAV3510), useMergeSort, fault.ToFP32)
}

func (r *Request) checkK() error {
	if length := r.Shape[len(r.Shape)-1]; r.K < 1 || r.K > length {
		return fault.New(fault.Parameter, "k=%d is out of range for a last axis of %d; use 1 to %d", r.K, length, length)
	}
	return nil
}

func (r *Request) checkTile(s *Settings) error {
	broken := r.brokenTileRule(s.Tile)
	if broken == nil && !s.Lenient {
		broken = r.brokenCapacityRule(s)
	}
	if broken == nil {
		return nil
	}
	return r.withLegalTile(fault.TileShape, broken, s.Target)
}

// withLegalTile adds the way out to what is wrong with a tile.
func (r *Request) withLegalTile(kind fault.Kind, wrong *fault.Error, target arch.Target) error {
	tile, none := r.suggestTile(target)
	if none != nil {
		return fault.New(kind, "%v; %v", wrong, none)
	}
	return fault.New(kind, "%v; a legal tile is %v%v", wrong, setTile, tile)
}

func (r *Request) brokenTileRule(tile TileShape) *fault.Error {
	last := len(r.Shape) - 1
	switch width := tile.extents[last]; {
	case tile.rank <= last:
		return fault.New(fault.TileShape,
			"the tile %v has fewer entries than the shape %s", tile, array.ShapeText(r.Shape))
	case r.Algo == RadixSelect && width < r.Shape[last]:
		return fault.New(fault.TileShape,
			"The tile_shape[-1] should greater than or equal to input.shape[-1]: under RADIX_SELECT the tile %v has %d for an axis of %d",
			tile, width, r.Shape[last])
	case r.K > width:
		return fault.New(fault.TileShape, "k=%d exceeds the %d that the tile %v has for the last axis", r.K, width, tile)
	}
	return nil
}

// brokenCapacityRule applies the rules that lenient settings waive.
func (r *Request) brokenCapacityRule(s *Settings) *fault.Error {
	if r.Algo == MergeSort {
		if width := s.Tile.extents[len(r.Shape)-1]; width > widestMergeTile {
			return fault.New(fault.TileShape,
				"under MERGE_SORT the tile's last axis must take less than 22 KB (at most %d elements), but the tile %v has %d",
				widestMergeTile, s.Tile, width)
		}
	} else if use := r.bufferUse(s.Tile); !use.fits(s.Target) {
		return fault.New(fault.TileShape,
			"under RADIX_SELECT the tile %v needs %d bytes (input %d, outputs %d, temp %d), but must stay under the %d of %v's unified buffer",
			s.Tile, use.total(), use.Input, use.Output, use.Temp, s.Target.UBBytes(), s.Target)
	}
	return nil
}

// oversizedInputTile finds a MERGE_SORT tile that no rule forbids and no device holds.
func (r *Request) oversizedInputTile(s *Settings) *fault.Error {
	if input := r.bufferUse(s.Tile).Input; input > s.Target.UBBytes() {
		return fault.New(fault.Capacity,
			"the input's tile %v alone takes %d bytes, and %v's unified buffer has %d", s.Tile, input, s.Target, s.Target.UBBytes())
	}
	return nil
}
