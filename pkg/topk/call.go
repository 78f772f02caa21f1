package topk

import (
	"sync"
	"time"

	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

// call is a checked selection on its way through the threads. Calls are reused, with their
// engines, so that the steady state allocates nothing.
type call struct {
	rows     rowSet
	element  dtype.Type
	order    tileop.Order
	k        int
	algo     Algo
	largest  bool
	unsorted bool
	threads  int

	crew    pool.Crew
	kept    pool.Scratch
	scratch *tileop.Scratch // the calling thread's
	engine  rowEngine
	engines [4][2]rowEngine // by element size and index size

	// The rows that Do shares out.
	firstRow, endRow, rowsPerTask int
}

// rowEngine is an engine of any element and index type.
type rowEngine interface {
	selectRun(run rowRun, scratch *tileop.Scratch, threads int)
}

var idleCalls struct {
	sync.Mutex
	calls []*call
}

func beginCall(s *Selection, axis, threads int) *call {
	var c *call
	idleCalls.Lock()
	if last := len(idleCalls.calls) - 1; last >= 0 {
		c, idleCalls.calls = idleCalls.calls[last], idleCalls.calls[:last]
	} else {
		c = new(call)
	}
	idleCalls.Unlock()

	c.rows.reset(s, axis)
	c.element, c.k, c.algo, c.largest, c.unsorted = s.Input.DType, s.K, s.Algo, s.Largest, s.Unsorted
	c.order = tileop.NewOrder(c.element, s.Largest, s.NaN == NaNFirst || s.NaN == NaNLargest && s.Largest)
	c.threads, c.scratch = threads, c.kept.Take()
	engine := &c.engines[log2(c.element.Size())][s.Indices.DType.Size()/8]
	if *engine == nil && s.Indices.DType == dtype.Int32 {
		*engine = newEngine[int32](c)
	} else if *engine == nil {
		*engine = newEngine[int64](c)
	}
	c.engine = *engine
	return c
}

func newEngine[I tileop.Index](c *call) rowEngine {
	switch c.element.Size() {
	case 1:
		return &engine[int32, uint8, I]{call: c}
	case 2:
		return &engine[int32, uint16, I]{call: c}
	case 4:
		return &engine[int32, uint32, I]{call: c}
	}
	return &engine[int64, uint64, I]{call: c}
}

func (c *call) end() {
	clear(c.rows.data[:])
	c.kept.Return()
	idleCalls.Lock()
	idleCalls.calls = append(idleCalls.calls, c)
	idleCalls.Unlock()
}

func (c *call) checkLengths() error {
	for row := 0; row < c.rows.count; {
		run := c.rows.run(row, c.rows.count, c.k)
		for i := range run.count {
			if length := run.validLength(i); length < 0 || length > int64(run.length) {
				return fault.New(fault.Parameter,
					"lengths holds %d for an axis of %d elements; use 0 to %d", length, run.length, run.length)
			}
		}
		row += run.count
	}
	return nil
}

// run selects from the rows from first on, and returns the row at which it stopped.
func (c *call) run(first int, budget time.Duration) (int, error) {
	share := shareRows(c.rows.count-first, c.rows.along, c.k, c.element.Size(), c.threads)
	var deadline time.Time
	if severalTasks := c.rows.count-first > share.rowsPerTask; budget > 0 && severalTasks {
		deadline = time.Now().Add(budget)
	}
	c.firstRow, c.endRow, c.rowsPerTask = first, c.rows.count-share.splitRows, share.rowsPerTask
	if tasks := ceilDiv(c.endRow-first, c.rowsPerTask); tasks > 0 {
		done, err := c.crew.Run(c, c.scratch, tasks, share.threads, deadline)
		if err != nil || done < tasks {
			return first + done*c.rowsPerTask, err
		}
	}
	for row := c.endRow; row < c.rows.count; row++ {
		if row > first && !deadline.IsZero() && time.Until(deadline) < 0 {
			return row, nil
		}
		if err := c.splitRow(row, share.threads); err != nil {
			return 0, err
		}
	}
	return c.rows.count, nil
}

// Do implements pool.Job: whole rows, each on one thread.
func (c *call) Do(task int, scratch *tileop.Scratch) {
	row := c.firstRow + task*c.rowsPerTask
	for end := min(row+c.rowsPerTask, c.endRow); row < end; {
		run := c.rows.run(row, end, c.k)
		c.engine.selectRun(run, scratch, 1)
		row += run.count
	}
}

func (c *call) splitRow(row, threads int) error {
	return pool.Guard(func() { c.engine.selectRun(c.rows.run(row, row+1, c.k), c.scratch, threads) })
}
