package bindings

import (
	"pypto-go/internal/fused"
	"pypto-go/pkg/topk"
)

func ordering(k int, largest bool, nan int) fused.Ordering {
	return fused.Ordering{K: k, Largest: largest, NaNFirst: topk.NaNOrder(nan).Leads(largest)}
}

// SegmentTopK is pypto.host.segment_topk. offsets is a contiguous int64 vector.
func SegmentTopK(vector, offsets Operand, k int, largest bool, nan int, values, indices Operand) error {
	job := fused.Segments{Ordering: ordering(k, largest, nan), Input: vector.array(), Offsets: list[int](offsets)}
	if indices.absent() {
		_, err := job.Check()
		return err
	}
	slots := (len(job.Offsets) - 1) * k
	job.Values, job.Indices = values.output(slots), indices.output(slots)
	return run(&job, job.RunContext, 2*vector.work()+16*float64(slots))
}
