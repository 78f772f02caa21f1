package ascendc

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

const (
	blocksPerRepeat = 8
	repeatBytes     = blocksPerRepeat * blockBytes
)

// ReduceLayout is the form of one repeat's result.
type ReduceLayout string

// The layouts. Beside a value, the index is an unsigned integer as wide as the value, and dst has
// the source's type. Alone it is a Uint32, and dst has that type or, as on the device, the source's.
const (
	ValueIndex ReduceLayout = "value_index"
	IndexValue ReduceLayout = "index_value"
	OnlyValue  ReduceLayout = "only_value"
	OnlyIndex  ReduceLayout = "only_index"
)

// ReduceStrides places the repeats of RepeatReduceMaxStrided. Each is 0 to 65535.
type ReduceStrides struct {
	DstRepeat           int // in results
	SrcBlock, SrcRepeat int // in blocks of 32 bytes
}

// Reduced is what a reduction did. Bits and Index are what the device's asc_get_reduce_max_cnt
// reports: the maximum of all repeats, and its first index counted across them.
type Reduced struct {
	Elements int // spanned in dst; if there are none there is no maximum
	Bits     uint32
	Index    int
}

// CheckReduceTarget returns an error that names call unless the target has the reductions.
func CheckReduceTarget(call string, target arch.Target) error {
	return checkTarget(call, target, arch.DAV2201)
}

// RepeatReduceMax finds the maximum of each 256 bytes of the first count elements, and its first
// index among them. The first NaN wins.
func RepeatReduceMax(target arch.Target, dst, src Buffer, layout ReduceLayout, count int) (Reduced, error) {
	if err := cmp.Or(
		checkReduction(target, src, layout), checkRange("count", count, 0, math.MaxUint32), src.check("src", count, floats...),
	); err != nil {
		return Reduced{}, err
	}
	r := reduction{dst, src, layout, ReduceStrides{1, 1, blocksPerRepeat}, count}
	return r.fill()
}

// RepeatReduceMaxStrided is RepeatReduceMax for whole repeats, each gathered from eight blocks.
// The elements of dst between the results stay as they are.
func RepeatReduceMaxStrided(target arch.Target, dst, src Buffer, layout ReduceLayout, repeat int, strides ReduceStrides) (Reduced, error) {
	if err := cmp.Or(
		checkReduction(target, src, layout),
		checkRange("repeat", repeat, 0, mostRepeats),
		checkRange("dst_repeat_stride", strides.DstRepeat, 0, math.MaxUint16),
		checkRange("src_block_stride", strides.SrcBlock, 0, math.MaxUint16),
		checkRange("src_repeat_stride", strides.SrcRepeat, 0, math.MaxUint16),
	); err != nil {
		return Reduced{}, err
	}
	if repeat > 0 {
		blocks := strides.block(repeat-1, blocksPerRepeat-1) + 1
		if err := src.check("src", blocks*blockBytes/src.DType.Size(), floats...); err != nil {
			return Reduced{}, err
		}
	}
	r := reduction{dst, src, layout, strides, repeat * repeatBytes / src.DType.Size()}
	return r.fill()
}

// block returns where in the source, in blocks, a repeat's block lies.
func (s ReduceStrides) block(repeat, block int) int { return repeat*s.SrcRepeat + block*s.SrcBlock }

func checkReduction(target arch.Target, src Buffer, layout ReduceLayout) error {
	err := cmp.Or(CheckReduceTarget("repeat_reduce_max", target), src.check("src", 0, floats...))
	if layouts := []ReduceLayout{ValueIndex, IndexValue, OnlyValue, OnlyIndex}; err == nil && !slices.Contains(layouts, layout) {
		return fault.New(fault.Parameter, "%q is not a layout; use one of %s", layout, fault.List(layouts))
	}
	return err
}

// reduction is a call whose source is checked. It compares count elements in all.
type reduction struct {
	dst, src Buffer
	layout   ReduceLayout
	strides  ReduceStrides
	count    int
}

func (r *reduction) perRepeat() int { return repeatBytes / r.src.DType.Size() }
func (r *reduction) repeats() int   { return (r.count + r.perRepeat() - 1) / r.perRepeat() }

// resultType returns the type that dst must have.
func (r *reduction) resultType() dtype.Type {
	if r.layout == OnlyIndex && r.dst.DType != r.src.DType {
		return dtype.Uint32
	}
	return r.src.DType
}

// resultWidth returns the elements of dst that one result takes.
func (r *reduction) resultWidth() int {
	switch r.layout {
	case OnlyValue:
		return 1
	case OnlyIndex:
		return dtype.Uint32.Size() / r.resultType().Size()
	}
	return 2
}

func (r *reduction) fill() (result Reduced, err error) {
	spanned := 0
	if r.count > 0 {
		spanned = ((r.repeats()-1)*r.strides.DstRepeat + 1) * r.resultWidth()
	}
	spanned, err = fill(r.dst, spanned, r.resultType(), []Buffer{r.src}, func(scratch *tileop.Scratch) {
		if r.src.DType == dtype.FP16 {
			result = reduce[uint16](scratch, r)
		} else {
			result = reduce[uint32](scratch, r)
		}
	})
	result.Elements = spanned
	return result, err
}

func reduce[E uint16 | uint32](scratch *tileop.Scratch, r *reduction) (overall Reduced) {
	order, src := tileop.NewOrder(r.src.DType, true, true), elementsOf[E](r.src)
	gathered, perBlock := arena.Make[E](scratch, r.perRepeat()), r.perRepeat()/blocksPerRepeat
	bestKey, mark := int64(math.MinInt64), scratch.Mark()
	for repeat := range r.repeats() {
		first := repeat * len(gathered)
		elements := gathered[:min(len(gathered), r.count-first)]
		for block := 0; block*perBlock < len(elements); block++ {
			start := r.strides.block(repeat, block) * perBlock
			copy(elements[block*perBlock:], src[start:min(start+perBlock, len(src))])
		}
		keys := tileop.Keys[int32](scratch, elements, &order)
		_, high := simd.Span(keys)
		index := slices.Index(keys, high)
		store(r, repeat, elements[index], index)
		if int64(high) > bestKey {
			bestKey, overall = int64(high), Reduced{Bits: uint32(elements[index]), Index: first + index}
		}
		scratch.Release(mark)
	}
	return overall
}

func store[E uint16 | uint32](r *reduction, repeat int, value E, index int) {
	at := repeat * r.strides.DstRepeat * r.resultWidth()
	switch dst := elementsOf[E](r.dst); r.layout {
	case ValueIndex:
		dst[at], dst[at+1] = value, E(index)
	case IndexValue:
		dst[at], dst[at+1] = E(index), value
	case OnlyValue:
		dst[at] = value
	case OnlyIndex:
		binary.NativeEndian.PutUint32(r.dst.span(at, r.resultWidth()), uint32(index))
	}
}
