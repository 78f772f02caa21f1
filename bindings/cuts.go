package bindings

import "pypto-go/internal/fused"

// TopKMask is pypto.host.topk_mask. With whole, dim is ignored.
func TopKMask(x, mask Operand, k, dim int, whole, largest, magnitude bool, nan int) error {
	job := fused.Cuts{Ordering: ordering(k, largest, nan), Input: x.array(), Dim: dim, Whole: whole, Magnitude: magnitude}
	job.Masking, job.Mask = true, mask.output(job.Input.Size())
	return run(&job, job.RunContext, 8*x.work())
}

// KthValue is pypto.host.kthvalue. With whole, dim is ignored.
func KthValue(x, values, indices Operand, k, dim int, whole, largest, magnitude bool, nan int) error {
	job := fused.Cuts{Ordering: ordering(k, largest, nan), Input: x.array(), Dim: dim, Whole: whole, Magnitude: magnitude}
	rows := must(job.Check())
	job.Values, job.Indices = values.output(rows), indices.output(rows)
	return run(&job, job.RunContext, 8*x.work())
}
