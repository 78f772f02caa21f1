package simd

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func bestFor(setting string) (Name, error) {
	number, err := choose(setting)
	return sets[number].name, err
}

// kernelsISAs returns the instruction sets that Linux says this CPU has, best first.
func kernelsISAs(t *testing.T) (available []Name) {
	if runtime.GOARCH == "arm64" { // Go itself needs NEON there, and an emulator shows the host's flags.
		return []Name{NEON, Portable}
	}
	text, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		t.Fatal(err)
	}
	flags := strings.Fields(string(text))
	for isa, needed := range map[Name][]string{AVX512: {"avx512f", "avx512bw", "avx512dq", "avx512vl"}, AVX2: {"avx2"}} {
		if runtime.GOARCH == "amd64" && !slices.ContainsFunc(needed, func(flag string) bool { return !slices.Contains(flags, flag) }) {
			available = append(available, isa)
		}
	}
	slices.Sort(available)
	slices.Reverse(available)
	return append(available, Portable)
}

func TestHostISAAgreesWithTheKernel(t *testing.T) {
	available := kernelsISAs(t)
	if isa, err := bestFor(""); isa != available[0] || err != nil {
		t.Errorf("the default is %v (%v), and the CPU has %v", isa, err, available)
	}
	for _, asked := range []Name{Portable, AVX2, AVX512, NEON, "sse"} {
		isa, err := bestFor(" " + strings.ToUpper(string(asked)))
		if has := slices.Contains(available, asked); has && (isa != asked || err != nil) || !has && (isa != available[0] || err == nil) {
			t.Errorf("asking for %v gives %v (%v), and the CPU has %v", asked, isa, err, available)
		}
	}
}

// Without this, a run that is meant for an emulated CPU's kernels could pass on others.
func TestTheSetThatIsAskedForRuns(t *testing.T) {
	if _, err := choose(os.Getenv("PYPTO_ISA")); err != nil {
		t.Fatal(err)
	}
}
