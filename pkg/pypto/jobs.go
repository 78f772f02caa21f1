package pypto

import (
	"unsafe"

	"pypto-go/internal/array"
)

// Float is a type of logits.
type Float interface{ float32 | float64 }

func arrayOf[F Float](numbers []F, shape ...int) Array {
	element := FP32
	if unsafe.Sizeof(F(0)) == 8 {
		element = Double
	}
	return array.Contiguous(unsafe.Pointer(unsafe.SliceData(numbers)), element, shape...)
}
