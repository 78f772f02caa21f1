// Package released compiles only while every public name of the first release keeps its type.
// Programs rely on these lines, so none may change.
package released

import (
	"slices"
	"testing"
	"unsafe"

	"pypto-go/pkg/arch"
	"pypto-go/pkg/ascendc"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/pypto"
	"pypto-go/pkg/tileop"
	"pypto-go/pkg/topk"
)

var (
	_ func(string) (arch.ISA, error) = arch.HostISA
	_ arch.ISA
	_ func(string) (arch.Target, error) = arch.Parse
	_ arch.Target
	_ func(arch.Target) bool   = arch.Target.HasRadixSelect
	_ func(arch.Target) bool   = arch.Target.HasTopK
	_ func(arch.Target) string = arch.Target.String
	_ func(arch.Target) int    = arch.Target.UBBytes
	_ func() []arch.Target     = arch.Targets
)

var (
	_ ascendc.Buffer
	_ dtype.Type                              = ascendc.Buffer{}.DType
	_ []byte                                  = ascendc.Buffer{}.Bytes
	_ func(dtype.Type, []bool) ascendc.Buffer = ascendc.BufferOf[bool]
	_ func(string, arch.Target) error         = ascendc.CheckReduceTarget
	_ ascendc.Merged
	_ int                                                                                               = ascendc.Merged{}.Elements
	_ [4]int                                                                                            = ascendc.Merged{}.Consumed
	_ func(arch.Target, ascendc.Buffer, []ascendc.Buffer, ascendc.MrgSort4Info) (ascendc.Merged, error) = ascendc.MrgSort
	_ func(arch.Target, ascendc.Buffer, []ascendc.Buffer, ascendc.MrgSort4Info) (ascendc.Merged, error) = ascendc.MrgSort4
	_ ascendc.MrgSort4Info
	_ [4]int                                                                   = ascendc.MrgSort4Info{}.ElementLengths
	_ bool                                                                     = ascendc.MrgSort4Info{}.IfExhaustedSuspension
	_ int                                                                      = ascendc.MrgSort4Info{}.ValidBit
	_ int                                                                      = ascendc.MrgSort4Info{}.RepeatTimes
	_ func(arch.Target, ascendc.Buffer, ascendc.Buffer, int, int) (int, error) = ascendc.ProposalConcat
	_ func(arch.Target, ascendc.Buffer, ascendc.Buffer, int, int) (int, error) = ascendc.ProposalExtract
	_ ascendc.ReduceLayout
	_ ascendc.ReduceStrides
	_ int = ascendc.ReduceStrides{}.DstRepeat
	_ int = ascendc.ReduceStrides{}.SrcBlock
	_ int = ascendc.ReduceStrides{}.SrcRepeat
	_ ascendc.Reduced
	_ int                                                                                                                          = ascendc.Reduced{}.Elements
	_ uint32                                                                                                                       = ascendc.Reduced{}.Bits
	_ int                                                                                                                          = ascendc.Reduced{}.Index
	_ func(arch.Target, ascendc.Buffer, ascendc.Buffer, ascendc.ReduceLayout, int) (ascendc.Reduced, error)                        = ascendc.RepeatReduceMax
	_ func(arch.Target, ascendc.Buffer, ascendc.Buffer, ascendc.ReduceLayout, int, ascendc.ReduceStrides) (ascendc.Reduced, error) = ascendc.RepeatReduceMaxStrided
	_ func(arch.Target, ascendc.Buffer, ascendc.Buffer, int) (int, error)                                                          = ascendc.RpSort16
	_ func(arch.Target, ascendc.Buffer, ascendc.Buffer, ascendc.Buffer, int) (int, error)                                          = ascendc.Sort32
	_ ascendc.TopK
	_ arch.Target                                               = ascendc.TopK{}.Target
	_ ascendc.Buffer                                            = ascendc.TopK{}.Src
	_ int                                                       = ascendc.TopK{}.K
	_ ascendc.TopKInfo                                          = ascendc.TopK{}.Info
	_ bool                                                      = ascendc.TopK{}.Largest
	_ ascendc.TopKMode                                          = ascendc.TopK{}.Mode
	_ ascendc.TopKConfig                                        = ascendc.TopK{}.Config
	_ ascendc.Buffer                                            = ascendc.TopK{}.SrcIndex
	_ ascendc.Buffer                                            = ascendc.TopK{}.Finish
	_ func(*ascendc.TopK, ascendc.Buffer, ascendc.Buffer) error = (*ascendc.TopK).Run
	_ func(*ascendc.TopK) (int, error)                          = (*ascendc.TopK).TmpSize
	_ func(*ascendc.TopK) (int, int, error)                     = (*ascendc.TopK).Widths
	_ ascendc.TopKConfig
	_ topk.Algo         = ascendc.TopKConfig{}.Algo
	_ ascendc.TopKOrder = ascendc.TopKConfig{}.Order
	_ bool              = ascendc.TopKConfig{}.Unsorted
	_ ascendc.TopKInfo
	_ int = ascendc.TopKInfo{}.Outter
	_ int = ascendc.TopKInfo{}.Inner
	_ int = ascendc.TopKInfo{}.N
	_ ascendc.TopKMode
	_ ascendc.TopKOrder
)

func _[_ ascendc.Number]() {}

var (
	_ func() []dtype.Type = dtype.All
	_ dtype.Type
	_ func(dtype.Type) (uint64, uint64) = dtype.Type.Extremes
	_ func(dtype.Type) uint64           = dtype.Type.Infinity
	_ func(dtype.Type) bool             = dtype.Type.Signed
	_ func(dtype.Type) int              = dtype.Type.Size
	_ func(dtype.Type) string           = dtype.Type.String
)

var (
	_ pypto.BFloat16
	_ pypto.DataType
	_ *dtype.Type                         = new(pypto.DataType)
	_ func(*pypto.Tensor) ([]int8, error) = pypto.Elements[int8]
	_ error                               = pypto.ErrArch
	_ error                               = pypto.ErrDType
	_ error                               = pypto.ErrMemory
	_ error                               = pypto.ErrParameter
	_ error                               = pypto.ErrTileShape
	_ pypto.Float16
	_ func([]int8, ...int) (*pypto.Tensor, error)         = pypto.FromSlice[int8]
	_ func() pypto.TileShape                              = pypto.GetVecTileShapes
	_ func(pypto.DataType, ...int) (*pypto.Tensor, error) = pypto.NewTensor
	_ func(string) error                                  = pypto.SetNPUArch
	_ func(int) error                                     = pypto.SetNumThreads
	_ func(...int) error                                  = pypto.SetVecTileShapes
	_ pypto.Tensor
	_ func(*pypto.Tensor) pypto.DataType                                        = (*pypto.Tensor).DataType
	_ func(*pypto.Tensor) []int                                                 = (*pypto.Tensor).Shape
	_ func(*pypto.Tensor, int, int, bool) (*pypto.Tensor, *pypto.Tensor, error) = (*pypto.Tensor).TopK
	_ pypto.TileShape
	_ *topk.TileShape                                                                           = new(pypto.TileShape)
	_ func(*pypto.Tensor, int, int, bool, pypto.TopKAlgo) (*pypto.Tensor, *pypto.Tensor, error) = pypto.TopK
	_ pypto.TopKAlgo
	_ *topk.Algo = new(pypto.TopKAlgo)
)

func _[_ pypto.Element]() {}

var (
	_ func([]tileop.Record, []int32, tileop.Layout, int)     = tileop.BitSort[int32]
	_ func([]int32, []tileop.Record, tileop.Record)          = tileop.ExtractIndices[int32]
	_ func([]uint8, []uint8, []tileop.Record, tileop.Record) = tileop.ExtractValues[uint8]
	_ func() tileop.Layout                                   = tileop.FloatLayout
	_ func(*tileop.Scratch, []uint8, *tileop.Order) []int32  = tileop.Keys[int32, uint8]
	_ tileop.Layout
	_ int64                                     = tileop.Layout{}.Base
	_ int                                       = tileop.Layout{}.Shift
	_ int                                       = tileop.Layout{}.TagBits
	_ func(tileop.Layout) tileop.Record         = tileop.Layout.TagMask
	_ func(dtype.Type, bool, bool) tileop.Order = tileop.NewOrder
	_ tileop.Order
	_ func(int) int = tileop.Padded
	_ tileop.Record
	_ func(tileop.Record, tileop.Record) int = tileop.Record.Tag
	_ tileop.Scratch
	_ func(*tileop.Scratch)          = (*tileop.Scratch).Free
	_ func(*tileop.Scratch, int) int = (*tileop.Scratch).Reset
)

func _[_ tileop.Bits]()  {}
func _[_ tileop.Index]() {}
func _[_ tileop.Key]()   {}

var (
	_ topk.Algo
	_ topk.Array
	_ unsafe.Pointer = topk.Array{}.Data
	_ dtype.Type     = topk.Array{}.DType
	_ []int          = topk.Array{}.Shape
	_ []int          = topk.Array{}.Strides
	_ topk.BufferUse
	_ int                                                        = topk.BufferUse{}.Input
	_ int                                                        = topk.BufferUse{}.Output
	_ int                                                        = topk.BufferUse{}.Temp
	_ func(*topk.Request, *topk.Settings) error                  = topk.Check
	_ func([]int, dtype.Type, dtype.Type, int, int) (int, error) = topk.CheckAxis
	_ func(unsafe.Pointer, dtype.Type, ...int) topk.Array        = topk.Contiguous
	_ topk.Format
	_ func(*topk.Request, *topk.Settings) (*topk.Plan, error) = topk.Lower
	_ topk.NaNOrder
	_ func(...int) (topk.TileShape, error) = topk.NewTileShape
	_ topk.Node
	_ topk.Opcode    = topk.Node{}.Op
	_ []int          = topk.Node{}.Inputs
	_ []topk.Output  = topk.Node{}.Outputs
	_ map[string]int = topk.Node{}.Attributes
	_ topk.Opcode
	_ topk.Output
	_ dtype.Type = topk.Output{}.DType
	_ []int      = topk.Output{}.Shape
	_ topk.Plan
	_ func(*topk.Plan) topk.BufferUse                                      = (*topk.Plan).BufferUse
	_ func(*topk.Plan) string                                              = (*topk.Plan).HostSchedule
	_ func(*topk.Plan, int) topk.Node                                      = (*topk.Plan).Node
	_ func(*topk.Plan) int                                                 = (*topk.Plan).NodeCount
	_ func(*topk.Plan) int                                                 = (*topk.Plan).RowTiles
	_ func(*topk.Plan, topk.Array, topk.Array, topk.Array, int, int) error = (*topk.Plan).Run
	_ func(*topk.Plan) []topk.Stage                                        = (*topk.Plan).Stages
	_ func(*topk.Plan) arch.Target                                         = (*topk.Plan).Target
	_ func(*topk.Plan) topk.TileShape                                      = (*topk.Plan).Tile
	_ func(*topk.Plan, topk.Array, int, []topk.Array) error                = (*topk.Plan).Trace
	_ topk.Request
	_ []int       = topk.Request{}.Shape
	_ []int       = topk.Request{}.Valid
	_ dtype.Type  = topk.Request{}.DType
	_ topk.Format = topk.Request{}.Format
	_ int         = topk.Request{}.K
	_ int         = topk.Request{}.Dim
	_ bool        = topk.Request{}.Largest
	_ topk.Algo   = topk.Request{}.Algo
	_ topk.Selection
	_ topk.Array                  = topk.Selection{}.Input
	_ topk.Array                  = topk.Selection{}.Values
	_ topk.Array                  = topk.Selection{}.Indices
	_ topk.Array                  = topk.Selection{}.Lengths
	_ int                         = topk.Selection{}.K
	_ int                         = topk.Selection{}.Axis
	_ bool                        = topk.Selection{}.Largest
	_ topk.NaNOrder               = topk.Selection{}.NaN
	_ bool                        = topk.Selection{}.Unsorted
	_ topk.Algo                   = topk.Selection{}.Algo
	_ func(*topk.Selection) error = (*topk.Selection).Run
	_ topk.Settings
	_ arch.Target    = topk.Settings{}.Target
	_ topk.TileShape = topk.Settings{}.Tile
	_ bool           = topk.Settings{}.Lenient
	_ topk.Stage
	_ topk.Opcode                                              = topk.Stage{}.Op
	_ int                                                      = topk.Stage{}.Count
	_ func(*topk.Request, arch.Target) (topk.TileShape, error) = topk.SuggestTile
	_ topk.TileShape
	_ func(topk.TileShape) []int  = topk.TileShape.Extents
	_ func(topk.TileShape) string = topk.TileShape.String
)

func TestConstantsKeepTheirValues(t *testing.T) {
	kept := []bool{
		arch.AVX2 == "avx2",
		arch.DAV1001 == 1001,
		arch.DAV2002 == 2002,
		arch.DAV2201 == 2201,
		arch.DAV3002 == 3002,
		arch.DAV3510 == 3510,
		arch.NEON == "neon",
		arch.Portable == "portable",
		ascendc.IndexValue == "index_value",
		ascendc.OnlyIndex == "only_index",
		ascendc.OnlyValue == "only_value",
		ascendc.OrderLargest == 1,
		ascendc.OrderSmallest == 2,
		ascendc.OrderUnset == 0,
		ascendc.ProposalWidth == 8,
		ascendc.RecordBytes == 8,
		ascendc.TopKNSmall == 1,
		ascendc.TopKNormal == 0,
		ascendc.ValueIndex == "value_index",
		dtype.BF16 == 8,
		dtype.Bool == 15,
		dtype.Double == 16,
		dtype.FP16 == 6,
		dtype.FP32 == 7,
		dtype.Int16 == 2,
		dtype.Int32 == 3,
		dtype.Int64 == 4,
		dtype.Int8 == 1,
		dtype.Uint16 == 12,
		dtype.Uint32 == 13,
		dtype.Uint64 == 14,
		dtype.Uint8 == 11,
		pypto.BF16 == 8,
		pypto.Bool == 15,
		pypto.Double == 16,
		pypto.FP16 == 6,
		pypto.FP32 == 7,
		pypto.Int16 == 2,
		pypto.Int32 == 3,
		pypto.Int64 == 4,
		pypto.Int8 == 1,
		pypto.MergeSort == 0,
		pypto.RadixSelect == 1,
		pypto.Uint16 == 12,
		pypto.Uint32 == 13,
		pypto.Uint64 == 14,
		pypto.Uint8 == 11,
		tileop.RunLength == 32,
		topk.FormatND == 0,
		topk.FormatNZ == 1,
		topk.MergeSort == 0,
		topk.NaNFirst == 0,
		topk.NaNLargest == 1,
		topk.NaNLast == 2,
		topk.OpBitSort == "OP_BITSORT",
		topk.OpExtract == "OP_EXTRACT",
		topk.OpRadixSelect == "OP_RADIX_SELECT",
		topk.OpTiledMrgSort == "OP_TILEDMRGSORT",
		topk.RadixSelect == 1,
	}
	if changed := slices.Index(kept, false); changed >= 0 {
		t.Errorf("entry %d of the list has another value", changed)
	}
}
