package bindings

import "pypto-go/internal/fused"

// Route is pypto.host.route. bias is absent, or of the weights' type.
func Route(logits, bias Operand, k int, sigmoid bool, groups, keepGroups, groupTop int, normalize bool, scale float64, weights, indices Operand) error {
	job := fused.Routing{
		Logits: logits.array(), Bias: bias.array(), K: k, Sigmoid: sigmoid,
		Groups: groups, KeepGroups: keepGroups, GroupTop: groupTop, Normalize: normalize, Scale: scale,
	}
	if indices.absent() || indices.work() == 0 { // As for a k that does not fit.
		return job.Check()
	}
	job.Weights, job.Indices = weights.output(logits.rows()*k), indices.output(logits.rows()*k)
	return run(&job, job.RunContext, 8*logits.work())
}
