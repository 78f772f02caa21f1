// Command gen writes the AVX2 and NEON kernels of package simd. Run it from its own folder.
//
// The amd64 kernels use AVX2 and POPCNT and nothing newer, which is what arch.HostISA checks for.
package main

import (
	"flag"
	"log"
	"os"
	"regexp"

	. "github.com/mmcloughlin/avo/build"
)

const output = "../kernels_amd64.s"

func main() {
	for _, e := range elements {
		maxima(e)
		encode(e)
	}
	for _, l := range []lanes{lanes32, lanes64} {
		filter(l)
		nth(l)
		span(l)
		pack(l)
	}
	ranks()
	sortRuns()
	merge()
	for width := 1; width <= 16; width *= 2 {
		best(width)
	}

	if err := flag.Set("out", output); err != nil {
		log.Fatal(err)
	}
	Generate()
	refuseAVX512Registers()
	writeNEON()
}

// refuseAVX512Registers fails if a kernel holds more than 16 vectors at once: avo would then
// hand out registers that only AVX-512 has, and say nothing.
func refuseAVX512Registers() {
	text, err := os.ReadFile(output)
	if err != nil {
		log.Fatal(err)
	}
	if register := regexp.MustCompile(`\b[XY](1[6-9]|[23]\d)\b`).Find(text); register != nil {
		log.Fatalf("%s uses %s, which AVX2 lacks", output, register)
	}
}
