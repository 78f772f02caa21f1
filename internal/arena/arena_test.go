package arena

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/fault"
)

func (a *Arena) held() (bytes int) {
	for _, chunk := range a.chunks {
		bytes += len(chunk)
	}
	return bytes
}

func filled(a *Arena, count int, value uint32) []uint32 {
	values := Make[uint32](a, count)
	for i := range values {
		values[i] = value
	}
	return values
}

func TestLiveSlicesAreAlignedAndNeverOverlap(t *testing.T) {
	var a Arena
	defer a.Free()
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []int{0, 1, 15, 16, 17, 1000, smallestChunk/4 - 17, smallestChunk/4 - 16, smallestChunk / 4, smallestChunk / 2}
	var nest func(depth uint32)
	nest = func(depth uint32) {
		defer a.Release(a.Mark())
		count := sizes[random.IntN(len(sizes))]
		values := filled(&a, count, depth)
		if address := uintptr(unsafe.Pointer(unsafe.SliceData(values))); cap(values) != count || address%cacheLine != 0 {
			t.Fatalf("asked for %d, and got %d at %#x", count, cap(values), address)
		}
		if depth < 6 {
			nest(depth + 1)
			nest(depth + 1)
		}
		if slices.ContainsFunc(values, func(v uint32) bool { return v != depth }) {
			t.Fatalf("%d values at depth %d were overwritten", count, depth)
		}
	}
	for range 4 {
		nest(0)
		a.Reset(2 * smallestChunk)
	}
}

func TestReleasedMemoryIsReusedWithoutAllocating(t *testing.T) {
	var a Arena
	defer a.Free()
	use := func() *byte {
		defer a.Release(a.Mark())
		Make[byte](&a, 100)
		return &Make[byte](&a, 3*smallestChunk)[0]
	}
	first := use()
	if allocations := testing.AllocsPerRun(10, func() { use() }); allocations > 0 || use() != first {
		t.Errorf("%v allocations a round, or the memory moved", allocations)
	}
}

func TestResetKeepsWhatFits(t *testing.T) {
	var a Arena
	Make[byte](&a, 100)
	Make[byte](&a, 8*smallestChunk)
	if a.Reset(4 * smallestChunk); a.held() != smallestChunk {
		t.Errorf("Reset kept %d bytes", a.held())
	}
	if a.Free(); a.held() != 0 {
		t.Errorf("Free kept %d bytes", a.held())
	}
}

func TestImpossibleSizesAreMemoryErrorsAndSpoilNothing(t *testing.T) {
	var a Arena
	defer a.Free()
	earlier := filled(&a, 100, 7)
	for _, count := range []int{-1, math.MinInt, math.MaxInt, math.MaxInt / 8, math.MaxInt / 16, 1 << 58} {
		err := func() (err error) {
			defer fault.Catch(&err)
			Make[uint64](&a, count)
			return nil
		}()
		if !errors.Is(err, fault.Memory) {
			t.Errorf("%d elements: %v", count, err)
		}
		filled(&a, smallestChunk, 8)
	}
	if !slices.Equal(earlier, filled(&a, 100, 7)) {
		t.Error("earlier scratch was overwritten")
	}
}
