//go:build race

package arena

import (
	"testing"
	"unsafe"
)

func refuses[T any]() (refused bool) {
	var a Arena
	defer a.Free()
	defer func() { refused = recover() != nil }()
	Make[T](&a, 1)
	return false
}

func TestOnlyTypesWithoutPointersAreMade(t *testing.T) {
	type numbers struct {
		_ bool
		_ uintptr
		_ [4]float32
	}
	type nested struct {
		_ numbers
		_ [2]struct{ _ []int32 }
	}
	if refuses[numbers]() {
		t.Error("a struct of numbers was refused")
	}
	if !refuses[nested]() || !refuses[unsafe.Pointer]() || !refuses[string]() {
		t.Error("a type with a pointer was made")
	}
}
