package arch

import (
	"runtime"
	"strings"

	"golang.org/x/sys/cpu"

	"pypto-go/internal/fault"
)

// ISA names a set of host kernels.
type ISA string

// The instruction sets that have kernels.
const (
	Portable ISA = "portable"
	AVX2     ISA = "avx2"
	NEON     ISA = "neon"
)

// HostISA returns the best instruction set of this CPU, or the one that a value of PYPTO_ISA
// asks for. If it cannot have that one, it returns the best one and an error.
func HostISA(setting string) (ISA, error) {
	best := detectISA()
	switch ISA(strings.ToLower(strings.TrimSpace(setting))) {
	case "", best:
		return best, nil
	case Portable:
		return Portable, nil
	}
	return best, fault.New(fault.Parameter,
		"PYPTO_ISA=%q names no kernels that this CPU runs; unset it to get %s, or set it to %s", setting, best, Portable)
}

func detectISA() ISA {
	switch {
	case runtime.GOARCH == "amd64" && cpu.X86.HasAVX && cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT:
		return AVX2
	case runtime.GOARCH == "arm64" && cpu.ARM64.HasASIMD:
		return NEON
	}
	return Portable
}
