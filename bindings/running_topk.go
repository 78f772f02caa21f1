package bindings

import (
	"pypto-go/internal/fused"
	"pypto-go/pkg/dtype"
)

// runningOf reads a vector of k, largest, the order of NaN, the element type and the rows.
func runningOf(settings Operand) fused.Running {
	fields := list[int](settings)
	return fused.Running{Ordering: ordering(fields[0], fields[1] != 0, fields[2]), Element: dtype.Type(fields[3]), Rows: fields[4]}
}

// resumed adds the contiguous int64 vectors that a pypto.host.RunningTopK holds.
func resumed(settings, state, excludedStarts, excludedIDs Operand) fused.Running {
	r := runningOf(settings)
	r.State, r.Excluded = list[int64](state), exclusions(excludedStarts, excludedIDs)
	return r
}

func exclusions(starts, ids Operand) fused.Exclusions {
	return fused.Exclusions{Starts: list[int](starts), IDs: list[int](ids)}
}

// RunningWords returns the length of the state, which starts as zeros.
func RunningWords(settings Operand) (int, error) {
	r := runningOf(settings)
	return r.StateWords()
}

// RunningUpdate takes in a block.
func RunningUpdate(settings, state, excludedStarts, excludedIDs, block Operand, offset int) error {
	job := fused.Update{Running: resumed(settings, state, excludedStarts, excludedIDs), Block: block.array(), Offset: offset}
	return run(&job, job.RunContext, 2*block.work()+8*state.work())
}

// RunningMerge takes in another accumulator's result.
func RunningMerge(settings, state, excludedStarts, excludedIDs, values, indices Operand) error {
	job := fused.Merge{Running: resumed(settings, state, excludedStarts, excludedIDs)}
	job.Values, job.Indices = values.output(job.Rows*job.K), indices.output(job.Rows*job.K)
	return run(&job, job.RunContext, 100*values.work())
}

// RunningResult writes the best so far.
func RunningResult(settings, state, excludedStarts, excludedIDs, values, indices Operand) error {
	if indices.absent() { // RunningWords has checked the settings.
		return nil
	}
	job := fused.Result{Running: resumed(settings, state, excludedStarts, excludedIDs)}
	job.Values, job.Indices = values.output(job.Rows*job.K), indices.output(job.Rows*job.K)
	return run(&job, job.RunContext, 50*values.work())
}
