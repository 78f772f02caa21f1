package ascendc

import (
	"cmp"

	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// ProposalWidth is the number of elements in a region proposal:
// x1, y1, x2, y2, the score, the label and two that are reserved.
const ProposalWidth = 8

const (
	proposalsPerRepeat = 16
	lastField          = 5
)

var proposals = itemFormat{width: ProposalWidth, score: 4}

// ProposalConcat copies 16 values for each repeat into the field mode, 0 to 5, of as many
// proposals. Their other fields stay as they are.
func ProposalConcat(target arch.Target, dst, src Buffer, repeat, mode int) (int, error) {
	count, err := checkProposalCall("proposal_concat", target, src, 1, repeat)
	if err = cmp.Or(err, checkRange("mode", mode, 0, lastField)); err != nil {
		return 0, err
	}
	return fill(dst, count*ProposalWidth, src.DType, []Buffer{src}, func(*tileop.Scratch) {
		for i := range count {
			copy(dst.span(i*ProposalWidth+mode, 1), src.span(i, 1))
		}
	})
}

// ProposalExtract copies the field mode, 0 to 5, out of 16 proposals for each repeat.
func ProposalExtract(target arch.Target, dst, src Buffer, repeat, mode int) (int, error) {
	count, err := checkProposalCall("proposal_extract", target, src, ProposalWidth, repeat)
	if err = cmp.Or(err, checkRange("mode", mode, 0, lastField)); err != nil {
		return 0, err
	}
	return fill(dst, count, src.DType, []Buffer{src}, func(*tileop.Scratch) {
		for i := range count {
			copy(dst.span(i, 1), src.span(i*ProposalWidth+mode, 1))
		}
	})
}

// RpSort16 sorts each 16 proposals by score.
func RpSort16(target arch.Target, dst, src Buffer, repeat int) (int, error) {
	count, err := checkProposalCall("rp_sort16", target, src, ProposalWidth, repeat)
	if err != nil {
		return 0, err
	}
	return fill(dst, count*ProposalWidth, src.DType, []Buffer{src}, func(scratch *tileop.Scratch) {
		proposals.sortGroups(scratch, src, count, proposalsPerRepeat, func(to, from int) {
			proposals.move(dst, to, src, from)
		})
	})
}

// MrgSort4 merges sorted queues of proposals. Pass each valid queue, or one buffer that holds them
// back to back.
func MrgSort4(target arch.Target, dst Buffer, queues []Buffer, info MrgSort4Info) (Merged, error) {
	element := typeOf(queues)
	if err := cmp.Or(checkProposalTarget("mrg_sort4", target, element), info.check(len(queues))); err != nil {
		return Merged{}, err
	}
	return merge(dst, queues, info, proposals)
}

// checkProposalCall returns the number of proposals. Each takes width elements of src.
func checkProposalCall(call string, target arch.Target, src Buffer, width, repeat int) (int, error) {
	if err := cmp.Or(checkProposalTarget(call, target, src.DType), checkRange("repeat", repeat, 0, mostRepeats)); err != nil {
		return 0, err
	}
	count := repeat * proposalsPerRepeat
	return count, src.check("src", count*width, floats...)
}

func checkProposalTarget(call string, target arch.Target, element dtype.Type) error {
	if target == arch.DAV1001 && element != dtype.FP16 && element != 0 {
		return fault.New(fault.DType,
			"on DAV_1001 %s takes only DT_FP16, not %v; convert the data, or use DAV_2002 for DT_FP32", call, element)
	}
	return checkTarget(call, target, arch.DAV2002, arch.DAV1001)
}
