// Package device is PyPTO's TopK operator as the NPU has it: its rules (Check), its operator graph
// and the literal executor of that graph (Plan). Request.Run gives the same bits faster.
package device

import (
	"fmt"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
)

// Algo is a top-k algorithm.
type Algo int

// The algorithms, with PyPTO's values.
const (
	MergeSort Algo = iota
	RadixSelect
)

func (a Algo) check() error {
	if a != MergeSort && a != RadixSelect {
		return fault.New(fault.Parameter, "%d is not an algorithm; use %v", int(a),
			fault.Phrase{Go: "MergeSort or RadixSelect", Python: "MERGE_SORT (0) or RADIX_SELECT (1)"})
	}
	return nil
}

// Format is a tensor's layout on the device.
type Format int

// The formats, with PyPTO's values.
const (
	FormatND Format = iota
	FormatNZ
)

// Request is a TopK call without its data.
type Request struct {
	Shape   []int
	Valid   []int // the part of Shape that holds data, or nil for all of it
	DType   dtype.Type
	Format  Format
	K, Dim  int
	Largest bool
	Algo    Algo
}

func (r *Request) valid() []int {
	if r.Valid == nil {
		return r.Shape
	}
	return r.Valid
}

// Settings is the state that the rules depend on.
type Settings struct {
	Target  arch.Target
	Tile    TileShape
	Lenient bool // allows tiles that exceed the device's buffers
}

const mostDimensions = 4

// TileShape is the extent of a tile on each axis. The zero value means that no tile is set.
type TileShape struct {
	extents [mostDimensions]int
	rank    int
}

// NewTileShape returns the tile with one to four positive extents, or no tile for none.
func NewTileShape(extents ...int) (TileShape, error) {
	tile := TileShape{rank: len(extents)}
	if len(extents) > mostDimensions {
		return TileShape{}, fault.New(fault.TileShape,
			"the tile %s has %d entries; give one to four", array.ShapeText(extents), len(extents))
	}
	for i, extent := range extents {
		// The bound keeps the sums of the capacity rules from overflowing.
		if extent < 1 || extent > mostElements+1 {
			return TileShape{}, fault.New(fault.TileShape,
				"the tile %s has the entry %d; use 1 to %d", array.ShapeText(extents), extent, mostElements+1)
		}
		tile.extents[i] = extent
	}
	return tile, nil
}

// Extents returns the extents, none if no tile is set.
func (t TileShape) Extents() []int { return append([]int{}, t.extents[:t.rank]...) }

func (t TileShape) String() string { return fmt.Sprintf("(%s)", fault.List(t.Extents())) }
