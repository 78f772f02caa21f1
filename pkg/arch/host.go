package arch

import (
	"slices"
	"strings"

	"pypto-go/internal/fault"
)

// ISA names a set of host kernels.
type ISA string

// The instruction sets that have kernels.
const (
	Portable ISA = "portable"
	AVX2     ISA = "avx2"
	AVX512   ISA = "avx512"
	NEON     ISA = "neon"
)

// HostISA returns the best instruction set of this CPU, or the one that a value of PYPTO_ISA
// asks for. If it cannot have that one, it returns the best one and an error.
func HostISA(setting string) (ISA, error) {
	available := hostISAs()
	switch asked := ISA(strings.ToLower(strings.TrimSpace(setting))); {
	case asked == "":
		return available[0], nil
	case slices.Contains(available, asked):
		return asked, nil
	}
	return available[0], fault.New(fault.Parameter,
		"PYPTO_ISA=%q names no kernels that this CPU runs; unset it to get %s, or set it to one of %s",
		setting, available[0], fault.List(available))
}

// hostISAs returns the instruction sets that this CPU runs, best first.
func hostISAs() (available []ISA) {
	for _, set := range needs {
		if !slices.Contains(set.has, false) {
			available = append(available, set.isa)
		}
	}
	return append(available, Portable)
}
