package bindings

import (
	"pypto-go/internal/fused"
	"pypto-go/pkg/pypto"
)

// RunningStep is a method of pypto.host.RunningTopK. From scores to excluded come the contiguous
// arrays of its state. An action takes a block or the two parts of a result; the others are absent.
func RunningStep(
	k int, largest bool, nan int, scores, ids, tallies, excludedFrom, excluded Operand,
	action int, block Operand, offset int, values, indices Operand,
) error {
	job := fused.Step{Action: action, Block: block.array(), Offset: offset}
	rows := scores.rows()
	job.K, job.Largest, job.NaNFirst = k, largest, pypto.NaNOrder(nan).Leads(largest)
	job.Scores, job.IDs, job.Tallies = scores.array(), ids.output(2*rows*k), tallies.output(3*rows)
	job.ExcludedFrom, job.Excluded = list[int](excludedFrom), list[int](excluded)
	job.Values, job.Indices = values.output(rows*k), indices.output(rows*k)
	return run(&job, job.RunContext, 2*block.work()+16*scores.work())
}
