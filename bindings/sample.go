package bindings

import "pypto-go/internal/fused"

// Sample is pypto.host.sample. Each parameter is one number, or contiguous with one for each row:
// float64, or int64 for topK.
func Sample(logits, temperature, topK, topP, minP, uniform, indices, logProbs Operand) error {
	rows := logits.rows()
	job := fused.Sampling{
		Logits: logits.array(), Uniform: perRow[float64](uniform), Indices: indices.output(rows), LogProbs: logProbs.output(rows),
	}
	job.Temperature, job.TopK = perRow[float64](temperature), perRow[int](topK)
	job.TopP, job.MinP = perRow[float64](topP), perRow[float64](minP)
	return run(&job, job.RunContext, 8*logits.work())
}

// FilterLogits is pypto.host.filter_logits, with parameters as for Sample.
func FilterLogits(logits, temperature, topK, topP, minP, filtered Operand, minKeep int) error {
	job := fused.Filtering{
		Logits: logits.array(), Filtered: filtered.output(product(logits.shape())),
		Filters: filters(temperature, topK, topP, minP), MinKeep: minKeep,
	}
	return run(&job, job.RunContext, 8*logits.work())
}

func filters(temperature, topK, topP, minP Operand) fused.Filters {
	return fused.Filters{
		Temperature: perRow[float64](temperature), TopK: perRow[int](topK), TopP: perRow[float64](topP), MinP: perRow[float64](minP),
	}
}

func perRow[T any](o Operand) fused.PerRow[T] {
	if len(o.shape()) == 0 {
		return fused.PerRow[T]{All: list[T](o)[0]}
	}
	return fused.PerRow[T]{Each: list[T](o)}
}
