// Package companion holds the operators that PyPTO code uses beside topk: argsort, gather, sort32
// and mrgsort.
//
// Each is a struct of operands. Check applies its rules to the inputs. RunFrom checks too, and
// then works in instalments as topk.Selection.RunFrom does. The caller vouches for the outputs:
// they are aligned, have the stated shape and overlap nothing.
package companion

import (
	"time"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
	"pypto-go/pkg/topk"
)

// elementsPerTask is enough work to repay waking a thread.
const elementsPerTask = 32 << 10

// line is one row of an array, along its last axis.
type line struct {
	data unsafe.Pointer
	step int
}

func at[T any](l line, i int) *T { return (*T)(unsafe.Add(l.data, i*l.step)) }

// lines is the same row of each array of a rowJob.
type lines [3]line

// rowJob visits the rows of arrays that agree with the first on every axis but the last.
type rowJob struct {
	arrays []topk.Array
	visit  func(row int, of lines, scratch *tileop.Scratch) // may panic with a refusal

	first, end, rowsPerTask int
}

func (j *rowJob) runFrom(row int, budget time.Duration) (next int, err error) {
	if _, err := simd.ISA(); err != nil {
		return 0, err
	}
	threads, err := pool.Threads()
	shape := j.arrays[0].Shape
	length, rows := shape[len(shape)-1], 1
	for _, size := range shape[:len(shape)-1] {
		rows *= size
	}
	if err != nil || length == 0 || row >= rows {
		return 0, err
	}
	var deadline time.Time
	if budget > 0 {
		deadline = time.Now().Add(budget)
	}
	var crew pool.Crew
	var scratch tileop.Scratch
	defer scratch.Free()
	j.first, j.end, j.rowsPerTask = row, rows, max(1, elementsPerTask/length)
	done, err := crew.Run(j, &scratch, (rows-row-1)/j.rowsPerTask+1, threads, deadline)
	return min(row+done*j.rowsPerTask, rows) % rows, err
}

// Do implements pool.Job.
func (j *rowJob) Do(task int, scratch *tileop.Scratch) {
	first, mark := j.first+task*j.rowsPerTask, scratch.Mark()
	for row := first; row < min(first+j.rowsPerTask, j.end); row++ {
		j.visit(row, j.lines(row), scratch)
		scratch.Release(mark)
	}
}

func (j *rowJob) lines(row int) (of lines) {
	shape := j.arrays[0].Shape
	last := len(shape) - 1
	var offsets [len(of)]int
	for axis := last - 1; row > 0; axis-- {
		position := row % shape[axis]
		row /= shape[axis]
		for i := range j.arrays {
			offsets[i] += position * j.arrays[i].Strides[axis]
		}
	}
	for i := range j.arrays {
		of[i] = line{unsafe.Add(j.arrays[i].Data, offsets[i]), j.arrays[i].Strides[last]}
	}
	return of
}

// axisOf returns dim as an axis of the shape, counted from 0.
func axisOf(call string, shape []int, dim int) (int, error) {
	switch rank := len(shape); {
	case rank == 0:
		return 0, fault.New(fault.Rank, "%s needs an axis, and the shape [] has none; reshape the input to [1]", call)
	case dim < -rank || dim >= rank:
		return 0, fault.New(fault.Parameter,
			"dim=%d is out of range for the shape [%s]; use %d to %d", dim, fault.List(shape), -rank, rank-1)
	default:
		return (dim + rank) % rank, nil
	}
}
