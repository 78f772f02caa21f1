package companion

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

const rows, length = 100, 1_100

func matrix[T any](t dtype.Type, elements []T) array.Array {
	return array.Contiguous(unsafe.Pointer(&elements[0]), t, rows, len(elements)/rows)
}

func run(t *testing.T, call interface{ RunContext(context.Context) error }) {
	t.Helper()
	if err := call.RunContext(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func stableDescending(row []float32) []int32 {
	order := make([]int32, len(row))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(row[b], row[a]) })
	return order
}

func TestBothRoutesSortEveryRow(t *testing.T) {
	random, input := rand.New(rand.NewPCG(3, 4)), make([]float32, rows*length)
	for i := range input {
		input[i] = float32(random.IntN(200) - 100)
	}
	var want []int32
	for row := range slices.Chunk(input, length) {
		want = append(want, stableDescending(row)...)
	}
	simd.EachImplementation(func(isa simd.Name) {
		order, gathered := make([]int32, len(input)), make([]uint32, len(input))
		runs, merged := matrix(dtype.FP32, make([]uint32, 2*len(input))), make([]uint32, 2*len(input))
		source, indices := matrix(dtype.FP32, input), matrix(dtype.Int32, order)
		spare := matrix(dtype.FP32, make([]float32, len(input)))
		run(t, &Argsort{Input: source, Dim: -1, Descending: true, Values: spare, Indices: indices})
		run(t, &Gather{source, indices, 1, matrix(dtype.FP32, gathered)})
		run(t, &Sort32{source, 5, runs})
		run(t, &MrgSort{runs, 32, matrix(dtype.FP32, merged)})
		for i, position := range want {
			value := math.Float32bits(input[i/length*length+int(position)])
			if order[i] != position || gathered[i] != value || merged[2*i] != value || merged[2*i+1] != uint32(position)+5 {
				t.Fatalf("%s: result %d is not that of position %d", isa, i, position)
			}
		}
	})
}

func TestBadDataInTheLastRowIsRefused(t *testing.T) {
	input, index := make([]float32, rows*length), make([]int64, rows*length)
	input[len(input)-2], index[len(index)-1] = 1, length
	source, output := matrix(dtype.FP32, input), matrix(dtype.FP32, make([]float32, len(input)))
	if err := (&MrgSort{source, 32, output}).RunContext(t.Context()); !errors.Is(err, fault.Parameter) {
		t.Errorf("an unsorted run gave %v", err)
	}
	if err := (&Gather{source, matrix(dtype.Int64, index), 1, output}).RunContext(t.Context()); !errors.Is(err, fault.Parameter) {
		t.Errorf("an index past the end gave %v", err)
	}
}

// risingPairs returns one row, longer than the stretch between two polls, in which each pair's
// value and index are its position.
func risingPairs() (input, output []float32, call *MrgSort) {
	const pairs = 1<<20 + 77
	input, output = make([]float32, 2*pairs), make([]float32, 2*pairs)
	for i := range input {
		input[i] = float32(i / 2)
	}
	row := func(elements []float32) array.Array {
		return array.Contiguous(unsafe.Pointer(&elements[0]), dtype.FP32, len(elements))
	}
	return input, output, &MrgSort{row(input), 1, row(output)}
}

func TestALongRowIsMerged(t *testing.T) {
	input, output, call := risingPairs()
	run(t, call)
	if slices.Reverse(output); !slices.Equal(output, input) {
		t.Error("the pairs are not in falling order")
	}
}

func TestARunIsCheckedAcrossAPoll(t *testing.T) {
	input, _, call := risingPairs()
	clear(input)
	input[2<<20], call.MergeSize = 1, 1000
	if err := call.RunContext(t.Context()); !errors.Is(err, fault.Parameter) {
		t.Errorf("an unsorted run gave %v", err)
	}
}

// endsOnWrite is a context that ends once a value is not 0.
type endsOnWrite struct {
	context.Context
	watched *float32
}

func (c endsOnWrite) Err() error {
	if *c.watched != 0 {
		return context.Canceled
	}
	return nil
}

func TestALongRowIsAbandonedMidway(t *testing.T) {
	_, output, call := risingPairs()
	if err := call.RunContext(endsOnWrite{t.Context(), &output[0]}); !errors.Is(err, context.Canceled) {
		t.Errorf("the merge gave %v", err)
	}
}
