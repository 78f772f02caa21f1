//go:build unix

package engine

import (
	"context"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// fence hands out memory among inaccessible pages.
type fence struct {
	t       *testing.T
	random  *rand.Rand
	regions [][]byte
}

func (f *fence) must(err error) {
	if err != nil {
		f.t.Fatal(err)
	}
}

// reserve returns inaccessible addresses.
func (f *fence) reserve(bytes int) []byte {
	region, err := unix.Mmap(-1, 0, bytes, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	f.must(err)
	f.regions = append(f.regions, region)
	return region
}

func (f *fence) open(pages []byte) { f.must(unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE)) }

// take returns memory whose start or end touches an inaccessible page.
func (f *fence) take(bytes int) unsafe.Pointer {
	const margin = 1 << 20
	inner := simd.RoundUp(bytes, os.Getpagesize())
	pages := f.reserve(inner + 2*margin)[margin:][:inner]
	f.open(pages)
	return unsafe.Pointer(&pages[f.random.IntN(2)*(inner-bytes)])
}

func (f *fence) free() {
	for _, region := range f.regions {
		f.must(unix.Munmap(region))
	}
	f.regions = nil
}

// forEachWidth runs a test for each width of element, with threads that take up even small calls.
func forEachWidth(t *testing.T, tests ...func(*fence)) {
	threads, _ := pool.Threads()
	pool.SetEager(true)
	defer pool.SetEager(false)
	for width, test := range tests {
		f := &fence{t: t, random: rand.New(rand.NewPCG(uint64(width), 11))}
		test(f)
		f.must(pool.SetThreads(threads))
	}
}

// runWhole takes a batch through the walker.
func runWhole(f *fence, b *Batch, threads int) {
	matrix := func(p array.Plane, t dtype.Type, length int) *array.Array {
		return &array.Array{Data: p.Data, DType: t, Shape: []int{b.Rows, length}, Strides: []int{p.Row, p.Step}}
	}
	f.must(pool.SetThreads(threads))
	err := Run(context.Background(), &b.Goal, &Operands{
		matrix(b.Input, b.Element, b.Length), matrix(b.Values, b.Element, b.K), matrix(b.Indices, b.Index, b.K),
		matrix(b.Lengths, dtype.Int64, 1), 1,
	})
	f.must(err)
}

// fencedBatch returns at most so many elements, often with a k that is small enough for lanes.
func fencedBatch[E simd.Bits](f *fence, elements int) *Batch {
	n := logUniform(f.random, elements)
	k := logUniform(f.random, min(n, []int{20, n}[f.random.IntN(2)]))
	return randomBatch[E](f.random, f.take, logUniform(f.random, min(100, elements/n)), n, k)
}

func TestNoRouteLeavesItsArrays(t *testing.T) {
	forEachWidth(t, testFenced[uint8], testFenced[uint16], testFenced[uint32], testFenced[uint64])
}

func testFenced[E simd.Bits](f *fence) {
	for trial := range trials(300) {
		b := fencedBatch[E](f, 50_000)
		switch trial % 16 { // broadcasts
		case 0:
			b.Input.Row = 0
		case 1:
			b.Input.Step = 0
		case 2:
			b.Lengths.Row = 0
		}
		checkOnEveryISA[E](f.t, b, func(*arena.Arena) { runWhole(f, b, 1+trial%3) })
		f.free()
	}
}

func TestMaximaOfShortRowsAndBundles(t *testing.T) {
	forEachWidth(t, testShort[uint8], testShort[uint16], testShort[uint32], testShort[uint64])
}

func testShort[E simd.Bits](f *fence) {
	for trial := range trials(100) {
		n, width := 1+logUniform(f.random, 1+trial%4*20), 1+logUniform(f.random, 1+trial%4*30)
		b := randomBatch[E](f.random, f.take, 15+logUniform(f.random, 2000), 2+trial%4, 1)
		checkOnEveryISA[E](f.t, b, func(*arena.Arena) { runWhole(f, b, 1+trial%3) })

		// The same rows along the middle axis of a contiguous array, long enough to be costed.
		count := (1+8192/(n*width))<<(trial%2*3) + f.random.IntN(40)
		b = randomBatch[E](f.random, heap, count*width, n, 1)
		b.Lengths = array.Plane{}
		input := array.Contiguous(f.take(count*n*width*simd.Size[E]()), b.Element, count, n, 1, width)
		values := array.Contiguous(f.take(b.Rows*simd.Size[E]()), b.Element, count, 1, 1, width)
		indices := array.Contiguous(f.take(b.Rows*8), b.Index, count, 1, 1, width)
		for bundle := range count {
			columns := array.PlaneOf(array.Slot[E](input.Data, bundle, n*width), width).Transposed()
			array.Copy[E](columns, b.Input.From(bundle*width, 0), width, n)
		}
		b.Values, b.Indices = array.Plane{Data: values.Data, Row: simd.Size[E]()}, array.Plane{Data: indices.Data, Row: 8}
		checkOnEveryISA[E](f.t, b, func(*arena.Arena) {
			f.must(Run(f.t.Context(), &b.Goal, &Operands{&input, &values, &indices, &array.Array{}, 1}))
		})
		f.free()
	}
}

func TestPaddingFarPastTheLongestRowIsNotRead(t *testing.T) {
	f := &fence{t: t, random: rand.New(rand.NewPCG(5, 6))}
	for range trials(50) {
		const rows, longest = 40, 30
		b := randomBatch[uint32](f.random, f.take, rows, longest, 1+f.random.IntN(8))
		lengths := make([]int64, rows)
		for row := range lengths {
			lengths[row] = f.random.Int64N(longest + 1)
		}
		b.Length, b.Lengths = 2*longest, array.PlaneOf(lengths, 1)
		checkOnEveryISA[uint32](t, b, func(scratch *arena.Arena) { Select(scratch, b) })
		f.free()
	}
}

func TestStridesBeyondTheLanesOffsets(t *testing.T) {
	forEachWidth(t, testFarApart[uint8], testFarApart[uint16], testFarApart[uint32], testFarApart[uint64])
}

// testFarApart selects along both axes of lines whose offsets just fit in 32 bits, or just do not.
func testFarApart[E simd.Bits](f *fence) {
	const lines, length, page = simd.Group + 1, 1024, 64 << 10
	for _, gap := range []int{1<<27 - page, 1 << 27, 1<<31/15&^(page-1) + page, 1<<28 + 1<<25} {
		region := f.reserve(lines * gap)
		for line := range lines {
			f.open(region[line*gap:][:page])
		}
		far := array.Plane{Data: unsafe.Pointer(&region[0]), Row: gap, Step: simd.Size[E]()}
		backwards := array.Plane{Data: far.From(lines-1, 0).Data, Row: -gap, Step: far.Step}
		for _, p := range []array.Plane{far, backwards} {
			for _, k := range []int{1, 5, lines} {
				rows, columns := randomBatch[E](f.random, heap, lines, length, k), randomBatch[E](f.random, heap, length/8, lines, k)
				array.Copy[E](p, rows.Input, lines, length)
				rows.Input, columns.Input = p, p.Transposed()
				for _, b := range []*Batch{rows, columns} {
					checkOnEveryISA[E](f.t, b, func(scratch *arena.Arena) { Select(scratch, b) })
				}
			}
		}
		f.free()
	}
}

func TestInputThatChangesGivesIndicesInRange(t *testing.T) {
	forEachWidth(t, testChanging[uint8], testChanging[uint16], testChanging[uint32], testChanging[uint64])
}

func testChanging[E simd.Bits](f *fence) {
	for trial := range trials(20) {
		b := fencedBatch[E](f, 200_000)
		whileInverting[E](b, func() {
			simd.EachImplementation(func(isa simd.Name) {
				runWhole(f, b, 1+trial%3)
				for i := range b.Rows * b.K {
					index := *array.At[int64](b.Indices, i/b.K, i%b.K)
					if index >= int64(b.Length) || index < -1 || index < 0 && b.Lengths.Data == nil {
						f.t.Fatalf("%s, %+v: the index %d", isa, b, index)
					}
				}
			})
		})
		f.free()
	}
}

// whileInverting keeps changing the input, which the race detector does not watch outside the heap.
func whileInverting[E simd.Bits](b *Batch, run func()) {
	var done atomic.Bool
	var writer sync.WaitGroup
	started := make(chan struct{})
	writer.Go(func() {
		for close(started); !done.Load(); runtime.Gosched() {
			for row := range b.Rows {
				for i := range b.Length {
					*array.At[E](b.Input, row, i) ^= ^E(0)
				}
			}
		}
	})
	defer writer.Wait()
	defer done.Store(true)
	<-started
	run()
}

func TestWideColumnsStartAnywhereInACacheLine(t *testing.T) {
	forEachWidth(t, testWideColumns[int32, uint8], testWideColumns[int32, uint16], testWideColumns[int32, uint32], testWideColumns[int64, uint64])
}

func testWideColumns[K simd.Key, E simd.Bits](f *fence) {
	size, served := simd.Size[E](), 0
	for range trials(24) {
		b := randomBatch[E](f.random, f.take, 2048/size+f.random.IntN(64), 8+f.random.IntN(70), 2+f.random.IntN(5))
		step, skipped := simd.RoundUp(b.Rows*size, 64), f.random.IntN(64/size)
		columns := array.Plane{Data: f.take((b.Length-1)*step + (skipped+b.Rows)*size), Row: size, Step: step}.From(skipped, 0)
		array.Copy[E](columns, b.Input, b.Rows, b.Length)
		b.Input = columns
		if r, fits := laneRouteWith(b, 2*f.random.IntN(3)); fits {
			served += simd.One(r.method == byLanesOfColumns && columnsBeforeLine(b) > 0)
			checkOnEveryISA[E](f.t, b, func(scratch *arena.Arena) { workerFor[K, E](b, scratch).follow(b, r) })
		}
		f.free()
	}
	if served == 0 {
		f.t.Error("no batch had columns before a cache line")
	}
}
