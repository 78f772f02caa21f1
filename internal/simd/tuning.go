package simd

import (
	"golang.org/x/sys/cpu"
)

// Tuning is what a schedule must know of an instruction set's speed. None of it changes a result.
type Tuning struct {
	// Exchange is the cycles to order two lines of int32 keys, and WideExchange of int64 keys.
	Exchange, WideExchange float64
	// LongestNarrowSort is the most keys worth sorting as int32 words that drop some of their bits.
	LongestNarrowSort int
}

// The x86 figures were measured on Zen 4. NEON's are worked out for cores with four vector pipes,
// such as Neoverse V1.
var tunings = func() (byNumber [len(sets)]Tuning) {
	for number, set := range sets {
		byNumber[number] = map[Name]Tuning{
			AVX512:   {1.1, 3, 24 << 10},
			AVX2:     {1.3, 5, 24 << 10},
			NEON:     {2, 7, 24 << 10},
			Portable: {24, 24, 0},
		}[set.name]
	}
	return byNumber
}()

// Tuned returns the tuning of the instruction set in use.
func Tuned() *Tuning { return &tunings[active] }

// streamsUnaided is true on Zen 4, which reads long blocks up to a fifth faster without software
// prefetch, where Zen 5 needs it. No other CPU has these two extensions and lacks the third.
var streamsUnaided = cpu.X86.HasAVX512BF16 && cpu.X86.HasAVX512VBMI2 && !cpu.X86.HasAVXVNNI
