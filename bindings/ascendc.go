package bindings

import (
	"cmp"
	"slices"

	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/ascendc"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/pypto"
)

// An operand of the Ascend C models is C-contiguous.
// As in package ascendc, a call without dst only measures. Results beyond the returned one go to
// a vector, report.

func deviceBuffer(o Operand) ascendc.Buffer {
	return ascendc.Buffer{DType: o.element(), Bytes: list[byte](o)}
}

// checkColumns refuses an array whose shape belies the rows that a flat buffer is read as.
func checkColumns(name string, o Operand, columns int) error {
	if o.absent() {
		return nil
	}
	kind, shape := fault.Rank, o.array().Shape
	if len(shape) == 1 || len(shape) == 2 && shape[1] == columns {
		return nil
	} else if len(shape) == 2 {
		kind = fault.Parameter
	}
	return fault.New(kind, "%s has the shape [%s]; make it flat, or rows of %d", name, fault.List(shape), columns)
}

// AscendcTopK is ascendc.topk. It reports the widths of the outputs, and fills them unless they are absent.
func AscendcTopK(target int, src, srcIndex, finish Operand, k, outter, inner, n int,
	largest bool, mode, algo, order int, sorted bool, report, values, indices Operand) (err error) {
	call := ascendc.TopK{
		Target: arch.Target(target), Src: deviceBuffer(src),
		SrcIndex: deviceBuffer(srcIndex), Finish: deviceBuffer(finish),
		K: k, Info: ascendc.TopKInfo{Outter: outter, Inner: inner, N: n}, Largest: largest, Mode: ascendc.TopKMode(mode),
		Config: ascendc.TopKConfig{Algo: pypto.TopKAlgo(algo), Order: ascendc.TopKOrder(order), Unsorted: !sorted},
	}
	widths := list[int](report)
	widths[0], widths[1], err = call.Widths()
	err = cmp.Or(err, checkColumns("src", src, inner), checkColumns("src_index", srcIndex, inner), checkColumns("finish", finish, 1))
	if err != nil || values.absent() {
		return err
	}
	return call.Run(deviceBuffer(values), deviceBuffer(indices))
}

// AscendcTmpSize is ascendc.topk_tmp_size.
func AscendcTmpSize(target, inner, outter, element, mode int, hasIndex, largest bool) (size int, err error) {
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
func AscendcProposalConcat(target int, dst, src Operand, repeat, mode int) (count int, err error) {
	if err := checkColumns("dst", dst, ascendc.ProposalWidth); err != nil {
		return 0, err
	}
	return ascendc.ProposalConcat(arch.Target(target), deviceBuffer(dst), deviceBuffer(src), repeat, mode)
}

// AscendcProposalExtract is ascendc.proposal_extract.
func AscendcProposalExtract(target int, dst, src Operand, repeat, mode int) (count int, err error) {
	count, err = ascendc.ProposalExtract(arch.Target(target), deviceBuffer(dst), deviceBuffer(src), repeat, mode)
	return count, cmp.Or(err, checkColumns("src", src, ascendc.ProposalWidth))
}

// AscendcRpSort16 is ascendc.rp_sort16.
func AscendcRpSort16(target int, dst, src Operand, repeat int) (count int, err error) {
	count, err = ascendc.RpSort16(arch.Target(target), deviceBuffer(dst), deviceBuffer(src), repeat)
	return count, cmp.Or(err, checkColumns("src", src, ascendc.ProposalWidth))
}

// AscendcSort32 is ascendc.sort32.
func AscendcSort32(target int, dst, src, index Operand, repeat int) (count int, err error) {
	return ascendc.Sort32(arch.Target(target), deviceBuffer(dst), deviceBuffer(src), deviceBuffer(index), repeat)
}

// AscendcMerge is ascendc.mrg_sort4 for proposals, and else ascendc.mrg_sort. It reports the
// consumed counts.
func AscendcMerge(target int, dst Operand, proposals bool, first, second, third, fourth, lengths Operand,
	suspend bool, validBit, repeats int, report Operand) (count int, err error) {
	info := ascendc.MrgSort4Info{IfExhaustedSuspension: suspend, ValidBit: validBit, RepeatTimes: repeats}
	if given := list[int](lengths); copy(info.ElementLengths[:], given) < 4 || len(given) > 4 {
		return 0, fault.New(fault.Parameter, "element_lengths has %d entries; give four, with 0 for an unused queue", len(given))
	}
	var buffers []ascendc.Buffer
	var badShape error
	for _, queue := range slices.DeleteFunc([]Operand{first, second, third, fourth}, Operand.absent) {
		buffers = append(buffers, deviceBuffer(queue))
		if proposals {
			badShape = cmp.Or(badShape, checkColumns("a queue", queue, ascendc.ProposalWidth))
		}
	}
	merge := ascendc.MrgSort
	if proposals {
		merge = ascendc.MrgSort4
	}
	merged, err := merge(arch.Target(target), deviceBuffer(dst), buffers, info)
	copy(list[int](report), merged.Consumed[:])
	return merged.Elements, cmp.Or(err, badShape)
}

// AscendcReduce is ascendc.repeat_reduce_max. extent is a vector of the count alone, or of the
// repeat and the three strides. It reports the elements spanned, the maximum's bits and its index.
func AscendcReduce(target int, dst, src Operand, layout string, extent, report Operand) (count int, err error) {
	var reduced ascendc.Reduced
	to, from := deviceBuffer(dst), deviceBuffer(src)
	if e := list[int](extent); len(e) == 1 {
		reduced, err = ascendc.RepeatReduceMax(arch.Target(target), to, from, ascendc.ReduceLayout(layout), e[0])
	} else {
		strides := ascendc.ReduceStrides{DstRepeat: e[1], SrcBlock: e[2], SrcRepeat: e[3]}
		reduced, err = ascendc.RepeatReduceMaxStrided(arch.Target(target), to, from, ascendc.ReduceLayout(layout), e[0], strides)
	}
	copy(list[int](report), []int{reduced.Elements, int(reduced.Bits), reduced.Index})
	return reduced.Elements, err
}

// AscendcCheckReduceTarget checks the target of ascendc.get_reduce_max_cnt.
func AscendcCheckReduceTarget(target int) (err error) {
	return ascendc.CheckReduceTarget("get_reduce_max_cnt", arch.Target(target))
}
