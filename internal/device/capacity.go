package device

import (
	"sort"

	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/tileop"
)

// widestMergeTile is the most FP32 elements that take less than 22 KB.
const widestMergeTile = 22*1024/4 - 1

// BufferUse is the bytes of the unified buffer that one tile of rows takes.
type BufferUse struct{ Input, Output, Temp int }

func (u BufferUse) total() int { return u.Input + u.Output + u.Temp }

func (u BufferUse) fits(target arch.Target) bool { return u.total() < target.UBBytes() }

// tileRows returns the extents of a tile of rows on the axes before the last, and their product.
func (r *Request) tileRows(tile TileShape) (extents [mostDimensions]int, rows int) {
	rows = 1
	for i, size := range r.Shape[:len(r.Shape)-1] {
		extents[i] = min(tile.extents[i], size)
		rows *= extents[i]
	}
	return extents, rows
}

func (r *Request) bufferUse(tile TileShape) BufferUse {
	last, size := len(r.Shape)-1, r.DType.Size()
	extents, rows := r.tileRows(tile)
	use := BufferUse{Input: rows * r.Shape[last] * size, Output: rows * r.K * (size + 4)}
	if r.Algo == MergeSort {
		// One chunk is in the buffer at a time, with two sets of 8-byte records to merge between.
		chunk := min(tileop.Padded(tile.extents[last]), r.Shape[last])
		use.Input, use.Temp = rows*chunk*size, rows*2*8*tileop.Padded(chunk)
		return use
	}
	height, width := 1, simd.RoundUp(tile.extents[last], 128)
	if last > 0 {
		height = extents[last-1]
	}
	selecting, sorting := 6, 22
	switch size {
	case 4:
		selecting, sorting = 12, 26
	case 8:
		selecting, sorting = 22, 34
	}
	// Saturated, so that an absurd tile cannot overflow into a legal one.
	use.Temp = max(selecting*width+max(3072, 8*width), sorting*width)
	use.Temp *= min(height, 1<<62/use.Temp)
	return use
}

// SuggestTile returns a legal tile that fills as much of the target's unified buffer as it can,
// or an error that says why there is none.
func SuggestTile(r *Request, target arch.Target) (TileShape, error) {
	if err := Check(r, &Settings{Target: target}); err != nil {
		return TileShape{}, err
	}
	return r.suggestTile(target)
}

// rowTile returns the tile of one row with the given width.
func (r *Request) rowTile(width int) TileShape {
	tile := TileShape{rank: len(r.Shape)}
	for i := range tile.rank {
		tile.extents[i] = 1
	}
	tile.extents[tile.rank-1] = width
	return tile
}

func (r *Request) suggestTile(target arch.Target) (TileShape, error) {
	last := len(r.Shape) - 1
	tile := r.rowTile(tileop.Padded(r.Shape[last]))
	if r.Algo == MergeSort {
		if r.K > widestMergeTile {
			return TileShape{}, fault.New(fault.TileShape,
				"no tile is legal for k=%d, as MERGE_SORT holds at most %d elements of a row; lower k to %[2]d and call %v%v, or %v",
				r.K, widestMergeTile, setTile, r.rowTile(widestMergeTile), fault.UnsetTile)
		}
		tile.extents[last] = max(r.K, min(tile.extents[last], widestMergeTile&^(tileop.RunLength-1)))
	} else if use := r.bufferUse(tile); !use.fits(target) {
		return TileShape{}, fault.New(fault.TileShape,
			"no tile is legal, as RADIX_SELECT cannot split a row and one row of %d needs %d of the %d bytes; %v",
			r.Shape[last], use.total(), target.UBBytes(), r.wayOutOfLongRows(target))
	}
	for axis := last - 1; axis >= 0; axis-- {
		tile.extents[axis] = max(1, sort.Search(r.Shape[axis], func(extent int) bool {
			larger := tile
			larger.extents[axis] = extent + 1
			return !r.bufferUse(larger).fits(target)
		}))
	}
	return tile, nil
}

var setTile = fault.Phrase{Go: "SetVecTileShapes", Python: "set_vec_tile_shapes"}

// wayOutOfLongRows names the longest row that RADIX_SELECT can hold, if that has k elements.
func (r *Request) wayOutOfLongRows(target arch.Target) *fault.Error {
	longest := sort.Search(r.Shape[len(r.Shape)-1], func(length int) bool {
		row := Request{Shape: []int{length + 1}, DType: r.DType, K: r.K, Algo: r.Algo}
		return !row.bufferUse(row.rowTile(length + 1)).fits(target)
	})
	if longest < r.K {
		return fault.New(fault.TileShape, "%v", fault.UnsetTile)
	}
	return fault.New(fault.TileShape,
		"use rows of at most %d and call %v%v, or %v", longest, setTile, r.rowTile(longest), fault.UnsetTile)
}
