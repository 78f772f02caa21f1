package bindings

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
)

// Python runs a signal's handler only between calls into Go. So a lengthy operation is detached:
// it runs on a goroutine, and its function fails with "pending: ticket". The C wrapper then lets
// the handlers run and calls Await, in turns, until the operation has ended. Python sees none of it.

const (
	pending fault.Kind = "pending"
	// patience is how long the calling thread stays in Go while a detached operation runs.
	patience = 25 * time.Millisecond
	// mostInline is the nanoseconds of work, at a slow pace, that the calling thread does itself.
	// At the best pace that is still milliseconds, beside which waking a thread twice is nothing.
	mostInline = 64e6
)

// selecting returns the nanoseconds, at a slow pace, of reading input along an axis, and sorting
// or scattering to output. The axis need not be valid.
func selecting(input Operand, axis int, output Operand) float64 {
	in, perElement := input.descriptor(), 2.0
	if axis < 0 {
		axis += in.rank
	}
	if size := in.element.Size(); axis >= 0 && axis < in.rank && in.strides[axis] == size {
		perElement = float64(size) / 4
	}
	return perElement*input.work() + 32*output.work()
}

// operation stops within some milliseconds of its context's end. It can be started over, which
// happens in the child if a signal's handler forks.
type operation[O any] interface {
	*O
	RunContext(context.Context) error
}

// run does an operation that takes some nanoseconds at a slow pace: here, or else detached. here is
// op.RunContext; a call through the type parameter would move every operation to the heap.
func run[O any, P operation[O]](op *O, here func(context.Context) error, nanoseconds float64) error {
	if nanoseconds > mostInline {
		return detach[O, P](*op)
	}
	return here(context.Background())
}

// closure is an operation for callers that can afford to allocate.
type closure func(context.Context) error

func (f *closure) RunContext(ctx context.Context) error { return (*f)(ctx) }

func (f closure) run(nanoseconds float64) error { return run(&f, f, nanoseconds) }

type detached struct {
	cancel context.CancelFunc
	ended  chan error
}

var (
	lastTicket atomic.Int64
	running    sync.Map // of *detached, by ticket
)

// detach starts an operation, and returns what its exported function must return as the error.
// It takes a copy, so that the caller's own stays off the heap.
func detach[O any, P operation[O]](op O) error {
	ctx, cancel := context.WithCancel(context.Background())
	ticket, ended := int(lastTicket.Add(1)), make(chan error, 1)
	for range running.Range { // Beside another operation, this one may need a new thread.
		pool.CheckRoom()
		break
	}
	running.Store(ticket, &detached{cancel, ended})
	go func() {
		var err error
		defer func() { ended <- err }()
		defer fault.Catch(&err)
		err = P(&op).RunContext(ctx)
	}()
	return Await(ticket, false)
}

// Await is for the C wrapper. It returns the error of a detached operation, which may be pending
// still. With cancel it stops the operation, and returns once that no longer touches its arrays.
func Await(ticket int, cancel bool) error {
	found, _ := running.Load(ticket)
	op := found.(*detached)
	var impatient <-chan time.Time
	if cancel {
		op.cancel()
	} else {
		impatient = time.After(patience)
	}
	select {
	case err := <-op.ended:
		op.cancel()
		running.Delete(ticket)
		return err
	case <-impatient:
		return fault.New(pending, "%d", ticket)
	}
}
