package topk

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pypto-go/internal/array/arraytest"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

func TestEveryKOfShortRows(t *testing.T) {
	simd.EachImplementation(func(simd.Name) {
		random := seeded()
		for n := 1; n <= 140; n++ {
			for k := 1; k <= n; k += 1 + random.IntN(16/trials(16)) {
				randomTrial(random, 1+random.IntN(3), n, k).check(t, random)
			}
		}
	})
}

func TestLengthsAroundPowersOfTwo(t *testing.T) {
	simd.EachImplementation(func(simd.Name) {
		random := seeded()
		for range trials(1500) {
			n := 128<<random.IntN(8) + random.IntN(19) - 9
			randomTrial(random, 1+random.IntN(2), n, arraytest.LogUniform(random, n)).check(t, random)
		}
	})
}

func TestThreadsShareRowsAndSplitLongOnes(t *testing.T) {
	random := seeded()
	for i := range 24 + trials(96) {
		threads := []int{1, 2, 3, 8}[i%4]
		useThreads(t, threads)
		rows := []int{1, 1, 1, 3, 1001}[i%5]
		n := (150_000 + random.IntN(100_000)) / rows
		c := randomTrial(random, rows, n, arraytest.LogUniform(random, n))
		c.check(t, random)
	}
}

func TestPartitionOfEveryPattern(t *testing.T) {
	random := seeded()
	useThreads(t, 3)
	for i := range max(len(arraytest.Patterns), trials(6*len(arraytest.Patterns))) {
		n := 200_000 + random.IntN(9)
		c := randomTrial(random, 1, n, []int{n, n - 1, n / 3, n / 20}[random.IntN(4)])
		if i/len(arraytest.Patterns)%4 == 1 { // sparse enough for blocks
			c.N, c.K = 4*n, 9000
		}
		c.Pattern = i % len(arraytest.Patterns)
		c.check(t, random)
	}
}

func TestLongRowsWithSmallK(t *testing.T) {
	random := seeded()
	useThreads(t, 2)
	for _, k := range []int{1, 9, 300, 5000}[:1+trials(3)] {
		c := randomTrial(random, 1, 1_000_003, k)
		c.Type = dtype.FP32
		c.check(t, random)
	}
}

func TestStridedRowsAndLengths(t *testing.T) {
	random := seeded()
	for i := range trials(400) {
		n := arraytest.LogUniform(random, 20_000)
		c := randomTrial(random, 1+random.IntN(2), n, arraytest.LogUniform(random, n))
		c.Inner, c.HasLength = arraytest.LogUniform(random, 40_000/n), i%3 == 0
		c.check(t, random)
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	random := seeded()
	useThreads(t, 2)
	for _, shape := range [][4]int{
		{1, 256, 1, 8}, {500, 256, 1, 8}, {8, 30_000, 1, 50}, {1, 1 << 20, 1, 50}, {1, 100_000, 1, 50_000}, {2, 9000, 9, 20},
	} {
		c := randomTrial(random, shape[0], shape[1], shape[3])
		c.Inner = shape[2]
		s, _, _, _, _ := c.selection(random)
		if allocations := testing.AllocsPerRun(10, func() {
			if err := s.Run(); err != nil {
				t.Fatal(err)
			}
		}); allocations > 0 {
			t.Errorf("%+v allocates %v times a call", c, allocations)
		}
	}
}

func TestConcurrentCallers(t *testing.T) {
	useThreads(t, 4)
	var callers sync.WaitGroup
	for caller := range uint64(8) {
		callers.Go(func() {
			t.Run("caller", func(t *testing.T) {
				random := rand.New(rand.NewPCG(caller, 0))
				for range 4 {
					randomTrial(random, 20, 2000, arraytest.LogUniform(random, 2000)).check(t, random)
				}
			})
		})
	}
	callers.Wait()
}

func TestChangingInputKeepsIndicesInRange(t *testing.T) {
	if underRaceDetector {
		t.Skip("this test is a race")
	}
	random := seeded()
	useThreads(t, 2)
	for _, k := range []int{4, 100, 3000, 9000, 60_000, 200_000} {
		c := randomTrial(random, 1, 200_000, k)
		s, input, _, indices, _ := c.selection(random)
		var stop atomic.Bool
		var writer sync.WaitGroup
		writer.Go(func() {
			for own := rand.New(rand.NewPCG(5, 6)); !stop.Load(); {
				arraytest.Fill(input, own.IntN(len(arraytest.Patterns)), own)
			}
		})
		for range trials(16) {
			for i := range indices.Bytes {
				indices.Bytes[i] = 0x7F
			}
			err := s.Run()
			for i := 0; i < k && err == nil; i++ {
				if indices.Get(i) >= uint64(c.N) {
					err = errors.New("an index is out of range")
				}
			}
			if err != nil {
				t.Errorf("%+v: %v", c, err)
			}
		}
		stop.Store(true)
		writer.Wait()
	}
}

func TestInvalidSelectionsWriteNothing(t *testing.T) {
	for message, spoil := range map[string]func(*Selection){
		"k=11 is out of range":           func(s *Selection) { s.K = 11 },
		"dim=3 is out of range":          func(s *Selection) { s.Axis = 3 },
		"values has the shape [2, 3, 1]": func(s *Selection) { s.K = 4 },
		"values has the type DT_INT8":    func(s *Selection) { s.Values.DType = dtype.Int8 },
		"indices cannot be DT_FP32":      func(s *Selection) { s.Indices.DType = dtype.FP32 },
		"is not aligned":                 func(s *Selection) { s.Input.Strides[0]-- },
		"lengths holds 11": func(s *Selection) {
			lengths := arraytest.NewBuffer(dtype.Int64, 2, 1, 1)
			lengths.Set(0, 10)
			lengths.Set(1, 11)
			s.Lengths = lengths.Array
		},
	} {
		s, _, values, _, _ := trial{Type: dtype.FP32, Outer: 2, N: 10, Inner: 1, K: 3}.selection(seeded())
		spoil(&s)
		err := s.Run()
		if err == nil || errors.Is(err, fault.Internal) || !strings.Contains(err.Error(), message) || slices.Max(values.Bytes) > 0 {
			t.Errorf("want a refusal with %q and no writes, got %v", message, err)
		}
	}
}

func FuzzSelection(f *testing.F) {
	f.Add([]byte("0123456789abcdefghijklmnopqrstuvwxyz"), uint8(5), 3, 2, true)
	f.Add([]byte{0xFF, 0x7F, 0, 0x80, 0, 0, 0xFF, 0xFF}, uint8(4), 4, 1, false)
	f.Add([]byte{1}, uint8(0), math.MinInt, math.MaxInt, false)
	f.Fuzz(func(t *testing.T, data []byte, element uint8, k, copies int, largest bool) {
		typ := dtype.All()[int(element)%len(dtype.All())]
		input := arraytest.NewBuffer(typ, len(data)/typ.Size()*(1+copies&63))
		for i := range input.Bytes {
			input.Bytes[i] = data[i%len(data)]
		}
		room := min(max(k, 0), input.Len())
		indices := arraytest.NewBuffer(dtype.Int32, room)
		s := Selection{Input: input.Array, Values: arraytest.NewBuffer(typ, room).Array, Indices: indices.Array, K: k, Largest: largest}
		if err := s.Run(); room == k && err != nil || room != k && !errors.Is(err, fault.Parameter) {
			t.Fatalf("k=%d of %d: %v", k, input.Len(), err)
		} else if err != nil {
			return
		}
		row := make([]uint64, input.Len())
		for i := range row {
			row[i] = input.Get(i)
		}
		for i, want := range stableOrder(typ, row, largest, NaNFirst)[:k] {
			if indices.Get(i) != uint64(want) {
				t.Fatalf("index %d is %d, want %d", i, indices.Get(i), want)
			}
		}
	})
}
