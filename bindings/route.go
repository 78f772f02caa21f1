package bindings

import "pypto-go/internal/fused"

// Route is pypto.host.route. bias is absent, or of the weights' type.
func Route(logits, bias, weights, indices Operand, k int, sigmoid bool, groups, keepGroups, groupTop int, normalize bool, scale float64) error {
	job := fused.Routing{
		Logits: logits.array(), Bias: bias.array(), K: k, Sigmoid: sigmoid,
		Groups: groups, KeepGroups: keepGroups, GroupTop: groupTop, Normalize: normalize, Scale: scale,
	}
	if shape := logits.shape(); len(shape) > 0 && k <= shape[len(shape)-1] { // The job refuses any other.
		chosen := logits.rows() * max(k, 0)
		job.Weights, job.Indices = weights.output(chosen), indices.output(chosen)
	}
	return run(&job, job.RunContext, 8*logits.work())
}
