package pypto

import (
	"errors"
	"math"
	"testing"
)

func TestRefusals(t *testing.T) {
	second := func(_ any, err error) error { return err }
	third := func(_, _ any, err error) error { return err }
	halves, err := FromSlice([]Float16{1, 2, 3})
	if err != nil {
		t.Fatal(err)
	}
	if err := SetNPUArch("2201"); err != nil {
		t.Fatal(err)
	}
	defer SetNPUArch("DAV_3510")
	for name, c := range map[string]struct{ got, want error }{
		"unknown type":      {second(NewTensor(5, 2)), ErrDType},
		"negative size":     {second(NewTensor(FP32, 2, -1)), ErrParameter},
		"overflowing shape": {second(NewTensor(FP32, math.MaxInt/2, 4)), ErrParameter},
		"too little data":   {second(FromSlice([]float32{1}, 2)), ErrParameter},
		"other Go type":     {second(Elements[BFloat16](halves)), ErrDType},
		"nil elements":      {second(Elements[bool](nil)), ErrParameter},
		"nil input":         {third(TopK(nil, 1, -1, true, MergeSort)), ErrParameter},
		"zero Tensor":       {third(new(Tensor).TopK(1, -1, true)), ErrDType},
		"merge of FP16":     {third(halves.TopK(1, -1, true)), ErrDType},
		"radix on 2201":     {third(TopK(halves, 1, -1, true, RadixSelect)), ErrArch},
		"unknown target":    {SetNPUArch("DAV_1"), ErrArch},
		"empty tile":        {SetVecTileShapes(0), ErrTileShape},
		"no threads":        {SetNumThreads(0), ErrParameter},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want a %v", name, c.got, c.want)
		}
	}
}
