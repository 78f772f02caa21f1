package bindings

import "pypto-go/internal/fused"

// CheckInferredCount checks a number of groups that was taken from the highest of the codes.
func CheckInferredCount(codes Operand, count, k int) error {
	job := fused.Groups{Ordering: fused.Ordering{K: k}, Codes: codes.array(), Count: count}
	return job.CheckInferredCount()
}

// GroupTopK is pypto.host.group_topk.
func GroupTopK(vector, codes Operand, count, k int, largest bool, nan int, values, indices Operand) error {
	job := fused.Groups{Ordering: ordering(k, largest, nan), Input: vector.array(), Codes: codes.array(), Count: count}
	if indices.absent() {
		return job.Check()
	}
	job.Values, job.Indices = values.output(count*k), indices.output(count*k)
	return run(&job, job.RunContext, 30*vector.work()+16*values.work())
}
