package simd

import (
	"golang.org/x/sys/cpu"
)

// Tuning is what a schedule must know of an instruction set's speed. None of it changes a result.
type Tuning struct {
	// Exchange is the cycles to order two lines of int32 keys, and WideExchange of int64 keys.
	Exchange, WideExchange float64
	// Pass is the cycles of any other operation on a line of int32 keys.
	Pass float64
	// StreamsUnaided says that long blocks are read faster without software prefetch.
	StreamsUnaided bool
	// WideTiles says that a kernel on 16 rows is so brief that calls cost more than misses of the L1 cache.
	WideTiles bool
}

// The x86 figures were fitted on Ice Lake. NEON's are worked out for cores with four vector pipes,
// such as Neoverse V1.
var tunings = func() (byNumber [len(sets)]Tuning) {
	for number, set := range sets {
		byNumber[number] = map[Name]Tuning{
			AVX512:   {1, 2.1, 1, isZen4, true},
			AVX2:     {1.45, 6.5, 1.7, isZen4, false},
			NEON:     {2, 7, 2.5, false, false},
			Portable: {24, 24, 16, false, false},
		}[set.name]
	}
	return byNumber
}()

// Tuned returns the tuning of the instruction set in use.
func Tuned() *Tuning { return &tunings[active] }

// Zen 4 reads long blocks up to a fifth faster without software
// prefetch, where Zen 5 needs it. No other CPU has these two extensions and lacks the third.
var isZen4 = cpu.X86.HasAVX512BF16 && cpu.X86.HasAVX512VBMI2 && !cpu.X86.HasAVXVNNI
