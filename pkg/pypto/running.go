package pypto

import (
	"context"
	"sync"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/fused"
)

// RunningOptions are NewRunningTopK's.
type RunningOptions struct {
	Order
	Exclude [][]int // unless nil, has for each row the ids that it never takes
}

// RunningTopK keeps the best k items of each row, over scores that come a block at a time. The
// order of blocks and merges does not change the result. Goroutines may share one.
type RunningTopK[T Number] struct {
	lock    sync.Mutex
	running fused.Running
}

// NewRunningTopK returns an accumulator that holds no items.
func NewRunningTopK[T Number](rows, k int, options RunningOptions) (*RunningTopK[T], error) {
	r := fused.Running{Ordering: options.of(k), Element: array.TypeOf[T](), Rows: rows}
	if rows < 1 {
		return nil, fault.New(fault.Parameter, "rows=%d is out of range; use 1 or more", rows)
	}
	words, err := r.StateWords()
	if err == nil && options.Exclude != nil {
		r.Excluded, err = fused.ExclusionsOf(options.Exclude, rows)
	}
	if err != nil {
		return nil, err
	}
	r.State = make([]int64, words)
	return &RunningTopK[T]{running: r}, nil
}

// Update takes in a block, which has for each row the scores of the items from offset on. An item
// that comes again with the same score counts once. With another, it is an error if it is still held.
func (r *RunningTopK[T]) Update(scores []T, offset int) error {
	r.lock.Lock()
	defer r.lock.Unlock()
	rows := r.running.Rows
	if len(scores)%rows != 0 {
		return fault.New(fault.Parameter, "%d scores do not make %d equal rows; pass as many for each", len(scores), rows)
	}
	job := fused.Update{Running: r.running, Block: array.OfSlice(scores, rows, len(scores)/rows), Offset: offset}
	return job.RunContext(context.Background())
}

// Merge takes in the items of an accumulator with the same rows, k and order, which stays as it is.
func (r *RunningTopK[T]) Merge(other *RunningTopK[T]) error {
	if mine, theirs := &r.running, &other.running; mine.Rows != theirs.Rows || mine.Ordering != theirs.Ordering {
		return fault.New(fault.Parameter,
			"%d rows with %+v cannot merge %d with %+v; give both the same rows, k and Order", mine.Rows, mine.Ordering, theirs.Rows, theirs.Ordering)
	}
	values, ids, err := other.Result()
	if err != nil {
		return err
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	job := fused.Merge{Running: r.running, Values: address(values), Indices: address(ids)}
	return job.RunContext(context.Background())
}

// Result returns a row of k for each row: the best scores so far, the best first, and their ids.
// Spare slots hold the type's worst value and -1. More blocks may follow.
func (r *RunningTopK[T]) Result() (values []T, ids []int, err error) {
	r.lock.Lock()
	defer r.lock.Unlock()
	job := fused.Result{Running: r.running}
	return selectRows[T](job.Rows, job.K, &job.Values, &job.Indices, job.RunContext)
}
