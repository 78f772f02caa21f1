// Package bindings is what gopy exports to the Python package, and is private to it.
//
// A call crosses once. An array arrives as the id() of a NumPy array that only the Python
// package can reach, and Go reads the data pointer, shape and strides from the array's header.
// An error leaves as "kind: message". No function lets a panic escape.
package bindings

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

// instalment is how long Go works before it lets Python look at its signals.
const instalment = 100 * time.Millisecond

// arrayHeader is the start of NumPy's PyArrayObject_fields, which is the same in NumPy 1 and 2.
type arrayHeader struct {
	data           unsafe.Pointer
	rank           int32
	shape, strides *int
}

// objectHeaderBytes is the size of the PyObject before an arrayHeader.
var objectHeaderBytes int

func array(id, element int) topk.Array {
	header := (*arrayHeader)(unsafe.Add(nil, id+objectHeaderBytes))
	return topk.Array{
		Data: header.data, DType: dtype.Type(element),
		Shape: unsafe.Slice(header.shape, header.rank), Strides: unsafe.Slice(header.strides, header.rank),
	}
}

// integers reads a contiguous int64 vector.
func integers(id int) []int {
	vector := array(id, int(dtype.Int64))
	return unsafe.Slice((*int)(vector.Data), vector.Shape[0])
}

// label puts the error's kind before its message. Defer it, then fault.Catch.
func label(err *error) {
	if *err == nil {
		return
	}
	kind := fault.Internal
	if known := (*fault.Error)(nil); errors.As(*err, &known) {
		kind = known.Kind
	}
	*err = fmt.Errorf("%s: %w", string(kind), *err)
}

// configured guards against a second Configure, which follows a load that Ctrl-C cut short.
var configured sync.Once

// Configure must be the first call. It takes the size of a PyObject and the values of PYPTO_ISA
// and PYPTO_NUM_THREADS; a bad value is reported by the calls that need it.
func Configure(objectBytes int, isa, threads string) error {
	configured.Do(func() {
		objectHeaderBytes = objectBytes
		simd.Configure(isa)
		pool.Configure(threads)
		// A Python thread keeps its Go processor for a while after a call. With spare ones, the next
		// thread or worker need not wait for the runtime to take it back.
		runtime.GOMAXPROCS(2*runtime.GOMAXPROCS(0) + 4)
	})
	return nil
}

// HostISA names the instruction set of the kernels in use.
func HostISA() (name string, err error) {
	defer label(&err)
	isa, err := simd.ISA()
	return string(isa), err
}

// NumThreads returns the most threads that one call uses.
func NumThreads() (count int, err error) {
	defer label(&err)
	return pool.Threads()
}

// SetNumThreads sets that number.
func SetNumThreads(count int) (err error) {
	defer label(&err)
	return pool.SetThreads(count)
}

// ParseTarget returns the number of the NPU architecture with the given name.
func ParseTarget(name string) (number int, err error) {
	defer label(&err)
	target, err := arch.Parse(name)
	return int(target), err
}

// CheckTile checks a vector of tile extents.
func CheckTile(extents int) (err error) {
	defer label(&err)
	_, err = topk.NewTileShape(integers(extents)...)
	return err
}
