package engine

import "pypto-go/internal/array"

// Selector selects inside another operator's walk. The zero value is ready for use, by one walk.
type Selector struct{ shared sharedJobs }

// Select is the function Select, on all of a task's threads and until its walk is abandoned.
func (s *Selector) Select(task array.Task, b *Batch) { run(task, &s.shared, b) }

// Worst returns the bits of the value that fills up a short row's results.
func (g *Goal) Worst() uint64 {
	least, greatest := g.Element.Extremes()
	if g.Largest {
		return least
	}
	return greatest
}
