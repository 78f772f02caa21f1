package pypto_test

import (
	"errors"
	"fmt"
	"log"

	"pypto-go/pkg/pypto"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func ExampleTensor_TopK() {
	scores := must(pypto.FromSlice([]float32{1, 2, 3, 9, 5, 9}, 2, 3))
	values, indices, err := scores.TopK(2, -1, true)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values.Shape(), must(pypto.Elements[float32](values)), must(pypto.Elements[int32](indices)))
	// Output: [2 2] [3 2 9 9] [2 1 0 2]
}

func ExampleTopK() {
	distances := must(pypto.FromSlice([]int8{6, -128, 2}))
	values, indices, err := pypto.TopK(distances, 2, -1, false, pypto.RadixSelect)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(must(pypto.Elements[int8](values)), must(pypto.Elements[int32](indices)))
	// Output: [-128 2] [1 2]
}

func ExampleSetVecTileShapes() {
	if err := pypto.SetVecTileShapes(1, 32); err != nil {
		log.Fatal(err)
	}
	defer pypto.SetVecTileShapes()

	_, _, err := must(pypto.NewTensor(pypto.FP32, 2, 160)).TopK(40, -1, true)
	fmt.Println(pypto.GetVecTileShapes(), errors.Is(err, pypto.ErrTileShape))
	fmt.Println(err)
	// Output:
	// (1, 32) true
	// k=40 exceeds the 32 that the tile (1, 32) has for the last axis; a legal tile is SetVecTileShapes(2, 160)
}
