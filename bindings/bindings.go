// Package bindings is what gopy exports to the Python package, and is private to it.
//
// Each action is one function, which takes Operands and a few numbers, and its outputs last. If
// those are absent it only checks. The stub that the build puts around it catches any panic, and
// Python raises the exception of the error's kind.
package bindings

import (
	"sync"

	"pypto-go/pkg/arch"
	"pypto-go/pkg/pypto"
)

// readSettings reads the vector of the target, strictness and the tile's extents.
func readSettings(vector Operand) pypto.Settings {
	fields := list[int](vector)
	return pypto.Settings{Target: arch.Target(fields[0]), Lenient: fields[1] == 0, Tile: must(pypto.NewTileShape(fields[2:]...))}
}

// must panics, for fault.Catch, with the error of a step that yields a value.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// configured guards against a second Configure, which follows a load that Ctrl-C cut short.
var configured sync.Once

// Configure must be the first call. It takes the values of PYPTO_ISA and PYPTO_NUM_THREADS; a bad
// one is reported by the calls that need it.
func Configure(isa, threads string) error {
	configured.Do(func() { pypto.Configure(isa, threads) })
	return nil
}

// HostISA names the instruction set of the kernels in use.
func HostISA() (string, error) { return pypto.HostISA() }

// NumThreads returns the most threads that one call uses.
func NumThreads() (int, error) { return pypto.GetNumThreads() }

// SetNumThreads sets that number.
func SetNumThreads(count int) error { return pypto.SetNumThreads(count) }

// ParseTarget returns the number of the NPU architecture with the given name.
func ParseTarget(name string) (int, error) {
	target, err := arch.Parse(name)
	return int(target), err
}

// CheckTile checks a vector of tile extents.
func CheckTile(extents Operand) error {
	_, err := pypto.NewTileShape(list[int](extents)...)
	return err
}
