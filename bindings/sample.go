package bindings

import "pypto-go/internal/fused"

// Sample is pypto.host.sample. Each parameter is absent, one number, or contiguous with one for each
// row: float64, or int64 for topK.
func Sample(logits, temperature, topK, topP, minP, uniform, indices, logProbs Operand) error {
	job := fused.Sampling{Logits: logits.array(), Filters: filters(temperature, topK, topP, minP), Uniform: perRow(uniform, 0.0)}
	if indices.absent() {
		return job.Check()
	}
	job.Indices, job.LogProbs = indices.output(logits.rows()), logProbs.output(logits.rows())
	return run(&job, job.RunContext, 8*logits.work())
}

// FilterLogits is pypto.host.filter_logits, with parameters as for Sample.
func FilterLogits(logits, temperature, topK, topP, minP Operand, minKeep int, filtered Operand) error {
	job := fused.Filtering{Logits: logits.array(), Filters: filters(temperature, topK, topP, minP), MinKeep: minKeep}
	if filtered.absent() {
		return job.Check()
	}
	job.Filtered = filtered.output(job.Logits.Size())
	return run(&job, job.RunContext, 8*logits.work())
}

func filters(temperature, topK, topP, minP Operand) fused.Filters {
	return fused.Filters{Temperature: perRow(temperature, 1.0), TopK: perRow(topK, 0), TopP: perRow(topP, 1.0), MinP: perRow(minP, 0.0)}
}

func perRow[T any](o Operand, neutral T) fused.PerRow[T] {
	switch {
	case o.absent():
		return fused.PerRow[T]{All: neutral}
	case len(o.shape()) == 0:
		return fused.PerRow[T]{All: *(*T)(o.descriptor().data)}
	}
	return fused.PerRow[T]{Each: list[T](o)}
}
