package bindings

import "pypto-go/internal/fused"

// TopLogProbs is pypto.host.top_logprobs.
func TopLogProbs(logits Operand, k int, logProbs, indices, logSumExps Operand) error {
	job := fused.TopLogProbs{Logits: logits.array(), K: k}
	if indices.absent() {
		return job.Check()
	}
	rows := logits.rows()
	job.LogProbs, job.Indices, job.LogSumExps = logProbs.output(rows*k), indices.output(rows*k), logSumExps.output(rows)
	return run(&job, job.RunContext, 8*logits.work())
}
