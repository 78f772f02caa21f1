package bindings

import "pypto-go/internal/fused"

// TopKMask is pypto.host.topk_mask. With whole, dim is ignored.
func TopKMask(x Operand, k, dim int, whole, largest, magnitude bool, nan int, mask Operand) error {
	job := fused.Cuts{Ordering: ordering(k, largest, nan), Input: x.array(), Dim: dim, Whole: whole, Magnitude: magnitude, Masking: true}
	if _, err := job.Check(); err != nil || mask.absent() {
		return err
	}
	job.Mask = mask.output(job.Input.Size())
	return run(&job, job.RunContext, 8*x.work())
}

// KthValue is pypto.host.kthvalue. With whole, dim is ignored.
func KthValue(x Operand, k, dim int, whole, largest, magnitude bool, nan int, values, indices Operand) error {
	job := fused.Cuts{Ordering: ordering(k, largest, nan), Input: x.array(), Dim: dim, Whole: whole, Magnitude: magnitude}
	rows, err := job.Check()
	if err != nil || indices.absent() {
		return err
	}
	job.Values, job.Indices = values.output(rows), indices.output(rows)
	return run(&job, job.RunContext, 8*x.work())
}
