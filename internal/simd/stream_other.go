//go:build !amd64 && !arm64

package simd

const hasStreamKernels = false

// Never called: the constant above removes the calls.

func maximaVector[K Key, E Bits]([]K, []E, *Codec, Grid)                 {}
func encodeVector[K Key, E Bits]([]K, []E, *Codec, []Run, int)           {}
func filterVector[K Key](_, _ Tagged[K], _ Cut[K], _ K) (kept, ties int) { return }
