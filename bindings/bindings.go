// Package bindings is what gopy exports to the Python package, and is private to it.
//
// A call crosses once. An array arrives as the address of a NumPy array that only the Python
// package can reach, and Go reads the data pointer, shape and strides from the array's header.
// An error leaves as "kind: message". No function lets a panic escape.
package bindings

import (
	"errors"
	"runtime/debug"
	"strings"
	"sync"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/pypto"
)

// arrayHeader is the start of NumPy's PyArrayObject_fields, which is the same in NumPy 1 and 2.
type arrayHeader struct {
	data           unsafe.Pointer
	rank           int32
	shape, strides *int
}

// objectHeaderBytes is the size of the PyObject before an arrayHeader.
var objectHeaderBytes int

// headerOf is exempt from pointer checks for the tests, whose headers lie in Go's heap.
//
//go:nocheckptr
func headerOf(id int) *arrayHeader { return (*arrayHeader)(unsafe.Add(nil, id+objectHeaderBytes)) }

func array(id, element int) pypto.Array {
	header := headerOf(id)
	return pypto.Array{
		Data: header.data, DType: dtype.Type(element),
		Shape: unsafe.Slice(header.shape, header.rank), Strides: unsafe.Slice(header.strides, header.rank),
	}
}

// integers reads a contiguous int64 vector.
func integers(id int) []int {
	vector := array(id, int(dtype.Int64))
	return unsafe.Slice((*int)(vector.Data), vector.Shape[0])
}

// tensor borrows an array, unless id is 0.
func tensor(id, element int) (t pypto.Tensor) {
	if id != 0 {
		borrow(&t, id, element)
	}
	return t
}

// borrow is tensor in place, as copying tensors shows in a small call.
func borrow(t *pypto.Tensor, id, element int) {
	a := array(id, element)
	if err := t.Borrow(&a); err != nil {
		panic(err)
	}
}

// readSettings reads the vector of the target, strictness and the tile's extents.
func readSettings(id int) pypto.Settings {
	fields := integers(id)
	return pypto.Settings{Target: arch.Target(fields[0]), Lenient: fields[1] == 0, Tile: must(pypto.NewTileShape(fields[2:]...))}
}

// must panics, for fault.Catch, with the error of a step that yields a value.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// label puts the error's kind before its message. Defer it, then fault.Catch.
func label(err *error) {
	if *err != nil {
		kind, message := forPython(*err)
		*err = errors.New(string(kind) + ": " + message)
	}
}

// forPython returns an error's kind, and its message with Python's remedies.
func forPython(err error) (fault.Kind, string) {
	if known := (*fault.Error)(nil); errors.As(err, &known) {
		return known.Kind, strings.Replace(err.Error(), known.Message, known.Python, 1)
	}
	return fault.Internal, err.Error()
}

// configured guards against a second Configure, which follows a load that Ctrl-C cut short.
var configured sync.Once

// Configure must be the first call. It takes the size of a PyObject and the values of PYPTO_ISA
// and PYPTO_NUM_THREADS; a bad value is reported by the calls that need it.
func Configure(objectBytes int, isa, threads string) error {
	configured.Do(func() {
		objectHeaderBytes = objectBytes
		pypto.Configure(isa, threads)
	})
	return nil
}

// DescribeArray returns what Go reads from an array's header, for the loader to compare with a
// known array. It follows no pointer of a header that has another rank.
func DescribeArray(id, rank int) (text string, err error) {
	defer label(&err)
	defer fault.Catch(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	if int(headerOf(id).rank) != rank {
		return "null", nil
	}
	a := array(id, 0)
	return toJSON([]any{uintptr(a.Data), a.Shape, a.Strides})
}

// HostISA names the instruction set of the kernels in use.
func HostISA() (name string, err error) {
	defer label(&err)
	return pypto.HostISA()
}

// NumThreads returns the most threads that one call uses.
func NumThreads() (count int, err error) {
	defer label(&err)
	return pypto.GetNumThreads()
}

// SetNumThreads sets that number.
func SetNumThreads(count int) (err error) {
	defer label(&err)
	return pypto.SetNumThreads(count)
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
	_, err = pypto.NewTileShape(integers(extents)...)
	return err
}
