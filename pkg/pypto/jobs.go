package pypto

import (
	"unsafe"

	"pypto-go/internal/array"
	"pypto-go/internal/fused"
)

// The whole jobs on memory that the caller describes, as the bindings need them. Their types are
// internal and may change; Sample and Route are the stable way in.
type (
	// Sampling draws a token from each row of logits.
	Sampling = fused.Sampling
	// Routing chooses experts for each row of logits.
	Routing = fused.Routing
	// Segments selects from each stretch of a vector.
	Segments = fused.Segments
	// RunningStep is one call on the best items of a stream.
	RunningStep = fused.Step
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
