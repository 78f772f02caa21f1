// Package bindings is what gopy exports to the Python package.
package bindings

import (
	"errors"
	"runtime"
)

// DefaultThreads returns the number of CPUs that the process may use.
func DefaultThreads() int { return runtime.GOMAXPROCS(0) }

// HostISA names the instruction set of the kernels in use.
func HostISA() (string, error) {
	if runtime.GOARCH == "wasm" {
		return "", errors.New("no kernels")
	}
	return "portable", nil
}
