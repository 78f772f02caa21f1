package simd

import (
	"os"
	"strings"

	"pypto-go/internal/fault"
)

// Name names an instruction set, as PYPTO_ISA does.
type Name string

// The instruction sets.
const (
	Portable Name = "portable"
	AVX2     Name = "avx2"
	AVX512   Name = "avx512"
	NEON     Name = "neon"
)

// instructionSet is what the generator knows of an implementation.
type instructionSet struct {
	name        Name
	vectorBytes int
	runs        bool // whether the CPU has what it demands, and the system keeps the registers
}

var (
	active     int    // the one of sets that is in use; 0 is the portable twins
	extended   = true // whether kernels may use more than that set demands, where the CPU has it
	errHostISA error
)

func init() { Configure(os.Getenv("PYPTO_ISA")) }

// Configure applies a value of PYPTO_ISA. Nothing else may use the package meanwhile.
func Configure(setting string) { active, errHostISA = choose(setting) }

// choose returns the best set of this CPU, or the one that is asked for. If it cannot have that
// one, it returns the best one and an error.
func choose(setting string) (best int, err error) {
	asked, available := Name(strings.ToLower(strings.TrimSpace(setting))), []Name(nil)
	for number := len(sets) - 1; number >= 0; number-- {
		if set := sets[number]; set.runs && set.name == asked {
			return number, nil
		} else if set.runs {
			available = append(available, set.name)
			if number > 0 {
				best = number
			}
		}
	}
	if asked == "" {
		return best, nil
	}
	return best, fault.New(fault.Parameter,
		"PYPTO_ISA=%q names no kernels that this CPU runs; unset it to get %s, or set it to one of %s",
		setting, sets[best].name, fault.List(available))
}

// ISA returns the instruction set in use, and an error if PYPTO_ISA asked for another.
func ISA() (Name, error) { return sets[active].name, errHostISA }

// EachImplementation calls test with the portable twins in force, then with each set of kernels
// that the CPU runs. Nothing else may use the package meanwhile.
func EachImplementation(test func(Name)) {
	defer func(was int) { active = was }(active)
	for number, set := range sets {
		if set.runs {
			active = number
			test(set.name)
		}
	}
}

// EachVariant is EachImplementation, and tries each set of kernels without its extensions too.
func EachVariant(test func(Name)) {
	defer func() { extended = true }()
	EachImplementation(func(name Name) {
		extended = true
		test(name)
		if extended = false; vectorised() {
			test(name + " without extensions")
		}
	})
}

// vectorised reports whether kernels are in use rather than their twins.
func vectorised() bool { return active > 0 }
