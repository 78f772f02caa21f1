package ascendc

import (
	"cmp"
	"math"
	"slices"

	"pypto-go/internal/device"
	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

const (
	widestInner = 4096

	// DAV_2002 carries the index in a field of a proposal, and FP16 holds every integer up to here.
	greatestHalfIndex = 2048
)

var radixTypes = slices.DeleteFunc(dtype.All(), func(t dtype.Type) bool { return t == dtype.Bool || t == dtype.Double })

func checkTopKTarget(target arch.Target) error {
	return checkTarget("Ascend C TopK", target, arch.DAV3510, arch.DAV2201, arch.DAV2002)
}

// check applies every rule that needs neither data nor outputs.
func (t *TopK) check() error {
	if err := cmp.Or(checkTopKTarget(t.Target), t.Config.check(t.Target), t.checkType(), t.checkRows(), t.checkK()); err != nil {
		return err
	}
	return cmp.Or(t.Src.checkExactly("src", t.Info.Outter, t.Info.Inner, t.Src.DType), t.checkSrcIndex(), t.checkFinish())
}

func (c TopKConfig) check(target arch.Target) error {
	if c == (TopKConfig{}) {
		return nil
	}
	return cmp.Or(
		checkRange("algo", int(c.Algo), int(device.MergeSort), int(device.RadixSelect)),
		checkRange("order", int(c.Order), int(OrderUnset), int(OrderSmallest)),
		checkTarget("TopKConfig but the default", target, arch.DAV3510),
	)
}

func (t *TopK) checkType() error {
	element := t.Src.DType
	if t.Config.Algo == device.RadixSelect {
		return checkType("src", element, radixTypes)
	}
	if !slices.Contains(floats, element) && slices.Contains(radixTypes, element) {
		return fault.New(fault.DType,
			"MERGE_SORT takes DT_FP16 and DT_FP32, not %v; convert the data, or use RADIX_SELECT on DAV_3510", element)
	}
	return checkType("src", element, floats)
}

func (t *TopK) checkRows() error {
	switch inner := t.Info.Inner; {
	case t.Mode != TopKNormal && t.Mode != TopKNSmall:
		return fault.New(fault.Parameter, "%d is not a mode; use TOPK_NORMAL (0) or TOPK_NSMALL (1)", int(t.Mode))
	case t.Mode == TopKNSmall && inner != tileop.RunLength:
		return fault.New(fault.Parameter, "TOPK_NSMALL needs inner=32, not %d; pad the rows to 32, or use TOPK_NORMAL", inner)
	case inner < 1 || inner > widestInner || inner%tileop.RunLength != 0:
		return fault.New(fault.Parameter, "inner=%d is not allowed; use a multiple of 32 from 32 to %d", inner, widestInner)
	case t.hasHalfIndices() && t.SrcIndex.absent() && inner > greatestHalfIndex:
		return fault.New(fault.Parameter,
			"inner=%d is too long for DT_FP16 on DAV_2002 without src_index; use at most %d, or DT_FP32", inner, greatestHalfIndex)
	}
	return checkRange("outter", t.Info.Outter, 1, math.MaxInt32)
}

func (t *TopK) hasHalfIndices() bool { return t.Target == arch.DAV2002 && t.Src.DType == dtype.FP16 }

func (t *TopK) checkK() error {
	if n, inner := t.Info.N, t.Info.Inner; n > inner || n <= inner-tileop.RunLength {
		return fault.New(fault.Parameter,
			"n=%d does not round up to inner=%d; use an n from %d to %d, or another inner", n, inner, inner-tileop.RunLength+1, inner)
	}
	return checkRange("k", t.K, 1, t.Info.N)
}

func (t *TopK) checkSrcIndex() error {
	switch {
	case t.SrcIndex.absent():
		return nil
	case t.Mode == TopKNSmall:
		return t.SrcIndex.checkExactly("src_index", t.Info.Outter, t.Info.Inner, dtype.Int32)
	}
	return t.SrcIndex.checkExactly("src_index", 1, t.Info.Inner, dtype.Int32)
}

func (t *TopK) checkFinish() error {
	switch {
	case t.Finish.absent():
		return nil
	case t.Mode == TopKNSmall:
		return fault.New(fault.Parameter, "TOPK_NSMALL takes no finish; leave it out, or use TOPK_NORMAL")
	case t.Config.Algo == device.RadixSelect:
		return fault.New(fault.Parameter, "RADIX_SELECT takes no finish; leave it out, or use MERGE_SORT")
	}
	return t.Finish.check("finish", t.Info.Outter, dtype.Bool)
}

// checkIndexValues is the one rule that reads data.
func (t *TopK) checkIndexValues() error {
	if !t.hasHalfIndices() || t.SrcIndex.absent() {
		return nil
	}
	if greatest := slices.Max(elementsOf[int32](t.SrcIndex)); greatest > greatestHalfIndex {
		return fault.New(fault.Parameter,
			"src_index holds %d, too much for DT_FP16 on DAV_2002; use indices up to %d, or DT_FP32", greatest, greatestHalfIndex)
	}
	return nil
}

func (b Buffer) checkExactly(name string, rows, columns int, t dtype.Type) error {
	err := b.check(name, 0, t)
	if err == nil && b.length() != rows*columns {
		return fault.New(fault.Parameter,
			"%s holds %d elements; pass %d x %d, each row padded to inner", name, b.length(), rows, columns)
	}
	return err
}

// TmpSize returns the temporary bytes that the device needs for the call under MergeSort. It
// ignores K, Info.N and all data: Src and SrcIndex need only their DType.
func (t *TopK) TmpSize() (int, error) {
	if t.Config.Algo != device.MergeSort {
		return 0, fault.New(fault.Parameter, "the temporary size of RADIX_SELECT is not modelled; use MERGE_SORT")
	}
	if err := cmp.Or(checkTopKTarget(t.Target), checkType("dtype", t.Src.DType, floats), t.checkRows()); err != nil {
		return 0, err
	}
	inner, elements, size := t.Info.Inner, t.Info.Inner*t.Info.Outter, t.Src.DType.Size()
	generatedIndex, negatedValue := 0, 0
	if t.SrcIndex.absent() {
		generatedIndex = 4
	}
	if !t.largest() {
		negatedValue = 4
	}
	switch normal := t.Mode == TopKNormal; {
	case t.Target == arch.DAV2002 && normal:
		return (2*ProposalWidth*size + 4) * inner, nil
	case t.Target == arch.DAV2002:
		return 2 * ProposalWidth * size * elements, nil
	case normal:
		return (2*RecordBytes + generatedIndex) * inner, nil
	case t.Target == arch.DAV2201:
		return (RecordBytes+generatedIndex+negatedValue)*elements + 2*blockBytes, nil
	}
	return (RecordBytes + generatedIndex) * elements, nil
}
