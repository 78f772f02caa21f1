package device

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/array/arraytest"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/topk"
)

func lowered(t *testing.T, r Request, extents ...int) *Plan {
	t.Helper()
	tile, err := NewTileShape(extents...)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Lower(&r, &Settings{Target: arch.DAV3510, Tile: tile, Lenient: true})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestLiteralGraphEqualsHostSchedule(t *testing.T) {
	simd.EachImplementation(func(simd.Name) {
		random := rand.New(rand.NewPCG(3, 4))
		for i := range 300 {
			rows, n := 1+random.IntN(5), arraytest.LogUniform(random, 6000)
			r := Request{Shape: []int{rows, n}, DType: dtype.FP32, K: arraytest.LogUniform(random, n), Dim: -1, Largest: i%4 < 2}
			width := r.K + random.IntN(100)
			if i%2 == 0 {
				r.Algo, r.DType, width = RadixSelect, dtype.All()[random.IntN(11)], n
			}
			if i%3 == 0 { // a view that overhangs
				r.Shape, r.Valid, width = []int{rows + 2, n + 90}, r.Shape, width+90
			}
			input := arraytest.NewBuffer(r.DType, rows, n)
			arraytest.Fill(input, random.IntN(len(arraytest.Patterns)), random)
			var values, indices [2]arraytest.Buffer
			for j := range values {
				values[j], indices[j] = arraytest.NewBuffer(r.DType, rows, r.K), arraytest.NewBuffer(dtype.Int32, rows, r.K)
			}

			plan := lowered(t, r, 2, width)
			if err := plan.Run(input.Array, values[0].Array, indices[0].Array, 0, plan.RowTiles()); err != nil {
				t.Fatal(err)
			}
			s := topk.Selection{
				Input: input.Array, Values: values[1].Array, Indices: indices[1].Array,
				K: r.K, Axis: -1, Largest: r.Largest,
			}
			if err := s.Run(); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(values[0].Bytes, values[1].Bytes) || !slices.Equal(indices[0].Bytes, indices[1].Bytes) {
				t.Fatalf("%+v with tiles of %d: the graph and the host disagree", r, width)
			}
		}
	})
}

func TestGraphIsATreeOverTheChunks(t *testing.T) {
	for chunks := 1; chunks <= 70; chunks++ {
		plan := lowered(t, Request{Shape: []int{32*chunks - 5}, DType: dtype.FP32, K: 3, Dim: -1}, 32)
		count := plan.NodeCount()
		uses := make([]int, count)
		for number := range count {
			node := plan.Node(number)
			for _, input := range node.Inputs {
				if uses[input]++; input >= number || len(node.Inputs) > 4 {
					t.Fatalf("%d chunks: node %d reads %v", chunks, number, node.Inputs)
				}
			}
		}
		if want := append(slices.Repeat([]int{1}, count-3), 2, 0, 0); !slices.Equal(uses, want) {
			t.Fatalf("%d chunks: the nodes are used %v times", chunks, uses)
		}
	}
}

// endsOnWrite is a context that ends once an index is not 0.
type endsOnWrite struct {
	context.Context
	watched *int32
}

func (c endsOnWrite) Err() error {
	if *c.watched != 0 {
		return context.Canceled
	}
	return nil
}

func TestALongNodeRunsInParts(t *testing.T) {
	const n = 1<<20 + 77
	input, values, indices := make([]float32, n), make([]float32, n), make([]int32, n)
	for i := range input {
		input[i] = float32(i)
	}
	for _, algo := range []Algo{MergeSort, RadixSelect} {
		plan := lowered(t, Request{Shape: []int{n}, DType: dtype.FP32, K: n, Dim: -1, Largest: true, Algo: algo}, n+19)
		run := func(ctx context.Context) error {
			clear(indices)
			clear(values)
			return plan.RunContext(ctx, array.Contiguous(unsafe.Pointer(&input[0]), dtype.FP32, n),
				array.Contiguous(unsafe.Pointer(&values[0]), dtype.FP32, n), array.Contiguous(unsafe.Pointer(&indices[0]), dtype.Int32, n), 0, 1)
		}
		if err := run(endsOnWrite{t.Context(), &indices[0]}); !errors.Is(err, context.Canceled) {
			t.Errorf("%v: the last node, cancelled midway, gave %v", algo, err)
		}
		if err := run(t.Context()); err != nil {
			t.Fatal(err)
		}
		for rank, index := range indices {
			if int(index) != n-1-rank || values[rank] != input[index] {
				t.Fatalf("%v: rank %d has %v at %d", algo, rank, values[rank], index)
			}
		}
	}
}
