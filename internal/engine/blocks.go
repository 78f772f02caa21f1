package engine

import (
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// blockJob is a pass over the blocks of one row, in parts that threads can share. It writes the
// maximum of each block to out.Keys or, if starts is set, sifts those blocks.
type blockJob[K simd.Key, E simd.Bits] struct {
	owner        array.Task
	input        []E
	codec        simd.Codec
	block, count int
	out          simd.Tagged[K]
	tasks        int

	starts []int32
	cut    simd.Cut[K]
	kept   []int // by each task, from where its first block would go
}

func (w *worker[K, E, I]) newBlockJob(input []E, block, count int) blockJob[K, E] {
	tasks := count * block / array.PollGap
	if w.Threads > 1 {
		tasks = max(tasks, min(count*block/smallestTask, w.Threads*array.TasksPerThread))
	}
	return blockJob[K, E]{owner: w.Task, input: input, codec: w.codec, block: block, count: count, tasks: max(1, min(tasks, count/simd.Group))}
}

func (j *blockJob[K, E]) firstBlock(task int) int { return task * j.count / j.tasks }

// Do implements pool.Job.
func (j *blockJob[K, E]) Do(task int, _ *arena.Arena) { j.do(task, new(simd.Wanted)) }

func (j *blockJob[K, E]) do(task int, wanted *simd.Wanted) {
	j.owner.Poll()
	first, end := j.firstBlock(task), j.firstBlock(task+1)
	if j.starts == nil {
		simd.Maxima(j.out.Keys[first:end], j.input[first*j.block:], &j.codec, simd.Grid{Rows: 1, Blocks: end - first, Block: j.block})
		return
	}
	blocks := simd.Stretches{Starts: j.starts[first:end], Length: j.block, Scale: j.block}
	j.kept[task] = simd.Sift(simd.After(j.out, first*j.block), j.input, &j.codec, blocks, j.cut, wanted)
}

func (w *worker[K, E, I]) runBlocks(job *blockJob[K, E]) {
	if w.Threads == 1 || job.tasks == 1 {
		for task := range job.tasks {
			job.do(task, &w.wanted)
		}
		return
	}
	shared := &w.jobs().blocks
	*shared = *job
	defer func() { *shared = blockJob[K, E]{} }()
	w.Share(shared, job.tasks)
}

// rowMaxima returns the best key of each of a row's whole blocks.
func (w *worker[K, E, I]) rowMaxima(input []E, block int) []K {
	job := w.newBlockJob(input, block, len(input)>>log2(block))
	job.out.Keys = arena.Make[K](w.Scratch, simd.RoundUp(job.count, simd.Group))[:job.count]
	w.runBlocks(&job)
	return job.out.Keys
}

// siftBlocks returns the keys that reach cut.Key, tagged with their positions, among the chosen blocks
// and the partial block at the row's end, which has no maximum. It may drop a tie that has cut.Ties
// such keys before it. chosen is in order.
func (w *worker[K, E, I]) siftBlocks(input []E, block int, chosen []int32, cut simd.Cut[K]) simd.Tagged[K] {
	job := w.newBlockJob(input, block, len(chosen))
	job.starts, job.cut, job.kept = chosen, cut, arena.Make[int](w.Scratch, job.tasks)
	job.out = simd.MakeTagged[K](w.Scratch, (len(chosen)+1)*block)
	w.runBlocks(&job)
	kept := job.kept[0]
	for task := 1; task < job.tasks; task++ {
		own := simd.After(job.out, job.firstBlock(task)*block).Front(job.kept[task])
		copy(job.out.Keys[kept:], own.Keys)
		kept += copy(job.out.Tags[kept:], own.Tags)
	}
	if tail := len(input) & (block - 1); tail > 0 {
		kept += simd.Sift(simd.After(job.out, kept), input, &w.codec, oneStretch([]int32{int32(len(input) - tail)}, tail), simd.Cut[K]{Key: cut.Key, Ties: cut.Ties - kept}, &w.wanted)
	}
	return job.out.Front(kept)
}

// siftRow is siftBlocks for all of a row.
func (w *worker[K, E, I]) siftRow(input []E, cut simd.Cut[K]) simd.Tagged[K] {
	out := simd.MakeTagged[K](w.Scratch, len(input))
	return out.Front(simd.Sift(out, input, &w.codec, oneStretch([]int32{0}, len(input)), cut, &w.wanted))
}

func oneStretch(start []int32, length int) simd.Stretches {
	return simd.Stretches{Starts: start, Length: length, Scale: 1}
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }
