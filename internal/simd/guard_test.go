//go:build unix

package simd

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fence hands out buffers that touch an inaccessible page, all at their start or all at their end.
type fence struct {
	t       *testing.T
	atEnd   bool
	regions [][]byte
}

func fenced[T any](f *fence, values []T) []T {
	page, size := os.Getpagesize(), len(values)*Size[T]()
	inner := RoundUp(size+1, page)
	region, err := unix.Mmap(-1, 0, inner+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		f.regions = append(f.regions, region)
		err = unix.Mprotect(region[page:page+inner], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	start := page
	if f.atEnd {
		start += inner - size
	}
	buffer := unsafe.Slice((*T)(unsafe.Pointer(&region[start])), len(values))
	copy(buffer, values)
	return buffer
}

// agree runs a primitive with each implementation against each fence, and demands one result.
func agree[T comparable](t *testing.T, about any, primitive func(*fence) []T) []T {
	t.Helper()
	var want []T
	EachVariant(func(isa Name) {
		for _, atEnd := range []bool{false, true} {
			f := &fence{t: t, atEnd: atEnd}
			got := slices.Clone(primitive(f))
			for _, region := range f.regions {
				if err := unix.Munmap(region); err != nil {
					t.Fatal(err)
				}
			}
			if isa == Portable && !atEnd {
				want = got
			} else if !slices.Equal(got, want) {
				t.Fatalf("%+v: %s gives\n%v, the twin\n%v", about, isa, got, want)
			}
		}
	})
	return want
}

// awkward returns random bit patterns among ties, extremes and the floats' special values.
func awkward[T Bits | Key](random *rand.Rand, count int) []T {
	top := 64 - 8*Size[T]()
	special := []uint64{0, 1 << 63, 0x7C << 56, 0x7F8 << 52, 0x7FF << 52}
	values, share := make([]T, count), random.IntN(5)
	for i := range values {
		values[i] = T(random.Uint64())
		if random.IntN(4) < share {
			bits := special[random.IntN(len(special))] ^ random.Uint64()<<63
			values[i] = T(bits>>top + random.Uint64N(3) - 1)
		}
	}
	return values
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
