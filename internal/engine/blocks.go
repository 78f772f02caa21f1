package engine

import (
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

// blockJob is a pass over the blocks of one row, in parts that threads can share. It writes the
// maximum of each block or, if runs is set, the keys of the chosen blocks.
type blockJob[K tileop.Key, E tileop.Bits] struct {
	owner        array.Task
	keys         []K
	input        []E
	codec        simd.Codec
	block, count int
	chosen       []int32
	runs         []simd.Run
	tasks        int
}

// Do implements pool.Job.
func (j *blockJob[K, E]) Do(task int, _ *tileop.Scratch) {
	j.owner.Poll()
	j.pass(task*j.count/j.tasks, (task+1)*j.count/j.tasks)
}

func (j *blockJob[K, E]) pass(first, end int) {
	if j.runs == nil {
		simd.Maxima(j.keys[first:end], j.input[first*j.block:], &j.codec, simd.Grid{Rows: 1, Blocks: end - first, Block: j.block})
		return
	}
	runs, block := j.runs[first:end], j.block
	for i, number := range j.chosen[first:end] {
		runs[i] = simd.Run{From: int(number) * block, To: (first + i) * block}
	}
	simd.Encode(j.keys, j.input, &j.codec, runs, block)
}

func (w *worker[K, E, I]) runBlocks(job *blockJob[K, E]) {
	if w.Threads > 1 {
		job.tasks = min(job.count/simd.Group, job.count*job.block/smallestTask, w.Threads*array.TasksPerThread)
	}
	job.owner, job.tasks = w.Task, max(job.tasks, min(job.count/simd.Group, job.count*job.block/pollGap), 1)
	if w.Threads == 1 || job.tasks == 1 {
		for task := range job.tasks {
			job.Do(task, nil)
		}
		return
	}
	shared := &w.jobs().blocks
	*shared = *job
	defer func() { *shared = blockJob[K, E]{} }()
	w.Share(shared, job.tasks)
}

// rowMaxima fills maxima with the best key of each of the row's first blocks.
func (w *worker[K, E, I]) rowMaxima(maxima []K, input []E, block int) {
	w.runBlocks(&blockJob[K, E]{keys: maxima, input: input, codec: w.codec, block: block, count: len(maxima)})
}

// gatherBlocks returns the keys of the chosen blocks, which are in order, and of the partial block
// at the row's end, which has no maximum and so always stays.
func (w *worker[K, E, I]) gatherBlocks(input []E, block int, chosen []int32) (blockList, []K) {
	whole, tail := len(chosen)*block, len(input)&(block-1)
	keys, runs := arena.Make[K](w.Scratch, whole+block), arena.Make[simd.Run](w.Scratch, len(chosen)+1)
	w.runBlocks(&blockJob[K, E]{
		keys: keys, input: input, codec: w.codec, block: block, count: len(chosen), chosen: chosen, runs: runs,
	})
	if tail > 0 {
		runs[len(chosen)] = simd.Run{From: len(input) - tail, To: whole}
		simd.Encode(keys, input, &w.codec, runs[len(chosen):], tail)
	}
	return blockList{runs, log2(block)}, keys[:whole+tail]
}

// blockList says where in the row gathered keys came from. Its zero value is the whole row.
type blockList struct {
	runs  []simd.Run
	shift int
}

func (l blockList) position(gathered int) int {
	if l.runs == nil {
		return gathered
	}
	run := &l.runs[gathered>>(l.shift&63)]
	return gathered - run.To + run.From
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }
