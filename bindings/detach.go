package bindings

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"pypto-go/internal/fault"
	"pypto-go/pkg/pypto"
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

// lengthy reports whether an operation that reads the array input along an axis, and sorts or
// scatters to the array output, should be detached. The axis and the type need not be valid.
func lengthy(input, element, axis, output int) bool {
	in, out := array(input, element), array(output, element)
	return lengthyOver(&in, &out, axis)
}

// lengthyOver is lengthy for arrays that have been read already.
func lengthyOver(input, output *pypto.Array, axis int) bool {
	strides, perElement := input.Strides, 2.0
	if axis < 0 {
		axis += len(strides)
	}
	if size := input.DType.Size(); axis >= 0 && axis < len(strides) && strides[axis] == size {
		perElement = float64(size) / 4
	}
	return perElement*float64(product(input.Shape))+32*float64(product(output.Shape)) > mostInline
}

func elements(id int) int { return product(array(id, 0).Shape) }

func product(shape []int) int {
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}

// operation stops within some milliseconds of its context's end. It can be started over, which
// happens in the child if a signal's handler forks.
type operation[O any] interface {
	*O
	RunContext(context.Context) error
}

// operationFunc is an operation for callers that can afford a closure.
type operationFunc func(context.Context) error

func (f *operationFunc) RunContext(ctx context.Context) error { return (*f)(ctx) }

// run does the operation here, or else detached.
func (f operationFunc) run(lengthy bool) error {
	if lengthy {
		return detach(f)
	}
	return f(context.Background())
}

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
	running.Store(ticket, &detached{cancel, ended})
	go func() {
		var err error
		defer func() { ended <- err }()
		defer fault.Catch(&err)
		err = P(&op).RunContext(ctx)
	}()
	return await(ticket, false)
}

// Await is for the C wrapper. It returns the error of a detached operation, which may be pending
// still. With cancel it stops the operation, and returns once that no longer touches its arrays.
func Await(ticket int, cancel bool) (err error) {
	defer label(&err)
	defer fault.Catch(&err)
	return await(ticket, cancel)
}

func await(ticket int, cancel bool) error {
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
