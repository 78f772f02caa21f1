//go:build !amd64

package simd

const hasStreamKernels = false

// Never called: the constant above removes the calls.

func maximaVector[K Key, E Bits]([]K, []E, *Codec, Grid)       {}
func encodeVector[K Key, E Bits]([]K, []E, *Codec, []Run, int) {}
