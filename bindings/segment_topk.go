package bindings

import (
	"pypto-go/internal/fused"
	"pypto-go/pkg/topk"
)

func ordering(k int, largest bool, nan int) fused.Ordering {
	return fused.Ordering{K: k, Largest: largest, NaNFirst: topk.NaNOrder(nan).Leads(largest)}
}

// SegmentTopK is pypto.host.segment_topk. offsets is a contiguous int64 vector.
func SegmentTopK(vector, offsets, values, indices Operand, k int, largest bool, nan int) error {
	job := fused.Segments{Ordering: ordering(k, largest, nan), Input: vector.array(), Offsets: list[int](offsets)}
	slots := max(len(job.Offsets)-1, 0) * max(k, 0)
	job.Values, job.Indices = values.output(slots), indices.output(slots)
	return run(&job, job.RunContext, 2*vector.work()+16*float64(slots))
}
