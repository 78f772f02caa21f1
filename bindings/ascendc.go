package bindings

import (
	"cmp"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/ascendc"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/pypto"
)

// An operand of the Ascend C models is two arguments: a C-contiguous array, or 0, and its type.
// As in package ascendc, a call without dst only measures. Results beyond the returned one go to
// a vector, report.

func deviceBuffer(id, element int) ascendc.Buffer {
	if id == 0 {
		return ascendc.Buffer{}
	}
	a := array(id, element)
	return ascendc.Buffer{DType: a.DType, Bytes: unsafe.Slice((*byte)(a.Data), elements(id)*a.DType.Size())}
}

// checkColumns refuses an array whose shape belies the rows that a flat buffer is read as.
func checkColumns(name string, id, columns int) error {
	if id == 0 {
		return nil
	}
	kind, shape := fault.Rank, array(id, 0).Shape
	if len(shape) == 1 || len(shape) == 2 && shape[1] == columns {
		return nil
	} else if len(shape) == 2 {
		kind = fault.Parameter
	}
	return fault.New(kind, "%s has the shape [%s]; make it flat, or rows of %d", name, fault.List(shape), columns)
}

// AscendcTopK is ascendc.topk. It reports the widths of the outputs, and fills them unless they are 0.
func AscendcTopK(target, src, element, srcIndex, indexType, finish, finishType, k, outter, inner, n int,
	largest bool, mode, algo, order int, sorted bool, report, values, indices int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := ascendc.TopK{
		Target: arch.Target(target), Src: deviceBuffer(src, element),
		SrcIndex: deviceBuffer(srcIndex, indexType), Finish: deviceBuffer(finish, finishType),
		K: k, Info: ascendc.TopKInfo{Outter: outter, Inner: inner, N: n}, Largest: largest, Mode: ascendc.TopKMode(mode),
		Config: ascendc.TopKConfig{Algo: pypto.TopKAlgo(algo), Order: ascendc.TopKOrder(order), Unsorted: !sorted},
	}
	widths := integers(report)
	widths[0], widths[1], err = call.Widths()
	err = cmp.Or(err, checkColumns("src", src, inner), checkColumns("src_index", srcIndex, inner), checkColumns("finish", finish, 1))
	if err != nil || values == 0 {
		return err
	}
	return call.Run(deviceBuffer(values, element), deviceBuffer(indices, int(dtype.Int32)))
}

// AscendcTmpSize is ascendc.topk_tmp_size.
func AscendcTmpSize(target, inner, outter, element, mode int, hasIndex, largest bool) (size int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	call := ascendc.TopK{
		Target: arch.Target(target), Src: ascendc.Buffer{DType: dtype.Type(element)},
		Info: ascendc.TopKInfo{Outter: outter, Inner: inner}, Largest: largest, Mode: ascendc.TopKMode(mode),
	}
	if hasIndex {
		call.SrcIndex.DType = dtype.Int32
	}
	return call.TmpSize()
}

// AscendcProposalConcat is ascendc.proposal_concat.
func AscendcProposalConcat(target, dst, dstType, src, element, repeat, mode int) (count int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	if err := checkColumns("dst", dst, ascendc.ProposalWidth); err != nil {
		return 0, err
	}
	return ascendc.ProposalConcat(arch.Target(target), deviceBuffer(dst, dstType), deviceBuffer(src, element), repeat, mode)
}

// AscendcProposalExtract is ascendc.proposal_extract.
func AscendcProposalExtract(target, dst, dstType, src, element, repeat, mode int) (count int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	count, err = ascendc.ProposalExtract(arch.Target(target), deviceBuffer(dst, dstType), deviceBuffer(src, element), repeat, mode)
	return count, cmp.Or(err, checkColumns("src", src, ascendc.ProposalWidth))
}

// AscendcRpSort16 is ascendc.rp_sort16.
func AscendcRpSort16(target, dst, dstType, src, element, repeat int) (count int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	count, err = ascendc.RpSort16(arch.Target(target), deviceBuffer(dst, dstType), deviceBuffer(src, element), repeat)
	return count, cmp.Or(err, checkColumns("src", src, ascendc.ProposalWidth))
}

// AscendcSort32 is ascendc.sort32.
func AscendcSort32(target, dst, dstType, src, element, index, indexType, repeat int) (count int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	return ascendc.Sort32(
		arch.Target(target), deviceBuffer(dst, dstType), deviceBuffer(src, element), deviceBuffer(index, indexType), repeat)
}

// AscendcMerge is ascendc.mrg_sort4 for proposals, and else ascendc.mrg_sort. queues is a vector of
// operands. It reports the consumed counts.
func AscendcMerge(target, dst, dstType int, proposals bool, queues, lengths int, suspend bool, validBit, repeats, report int) (count int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	info := ascendc.MrgSort4Info{IfExhaustedSuspension: suspend, ValidBit: validBit, RepeatTimes: repeats}
	if given := integers(lengths); copy(info.ElementLengths[:], given) < 4 || len(given) > 4 {
		return 0, fault.New(fault.Parameter, "element_lengths has %d entries; give four, with 0 for an unused queue", len(given))
	}
	var buffers []ascendc.Buffer
	var badShape error
	for pairs := integers(queues); len(pairs) > 0; pairs = pairs[2:] {
		buffers = append(buffers, deviceBuffer(pairs[0], pairs[1]))
		if proposals {
			badShape = cmp.Or(badShape, checkColumns("a queue", pairs[0], ascendc.ProposalWidth))
		}
	}
	merge := ascendc.MrgSort
	if proposals {
		merge = ascendc.MrgSort4
	}
	merged, err := merge(arch.Target(target), deviceBuffer(dst, dstType), buffers, info)
	copy(integers(report), merged.Consumed[:])
	return merged.Elements, cmp.Or(err, badShape)
}

// AscendcReduce is ascendc.repeat_reduce_max. extent is a vector of the count alone, or of the
// repeat and the three strides. It reports the elements spanned, the maximum's bits and its index.
func AscendcReduce(target, dst, dstType, src, element int, layout string, extent, report int) (count int, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	var reduced ascendc.Reduced
	to, from := deviceBuffer(dst, dstType), deviceBuffer(src, element)
	if e := integers(extent); len(e) == 1 {
		reduced, err = ascendc.RepeatReduceMax(arch.Target(target), to, from, ascendc.ReduceLayout(layout), e[0])
	} else {
		strides := ascendc.ReduceStrides{DstRepeat: e[1], SrcBlock: e[2], SrcRepeat: e[3]}
		reduced, err = ascendc.RepeatReduceMaxStrided(arch.Target(target), to, from, ascendc.ReduceLayout(layout), e[0], strides)
	}
	copy(integers(report), []int{reduced.Elements, int(reduced.Bits), reduced.Index})
	return reduced.Elements, err
}

// AscendcCheckReduceTarget checks the target of ascendc.get_reduce_max_cnt.
func AscendcCheckReduceTarget(target int) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	return ascendc.CheckReduceTarget("get_reduce_max_cnt", arch.Target(target))
}
