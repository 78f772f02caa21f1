// Package ascendc models, bit for bit, Ascend C's TopK, sorts, merges and reduction.
// None of it has been compared with a device.
//
// Operands are flat buffers in the device's layout. Greater scores come first, NaN before all,
// and equal scores keep their order. A refused call writes nothing.
//
// An instruction returns the number of elements that its results span in dst, and takes a longer
// dst. Given the zero Buffer as dst it only measures: it checks the arguments, reads no data and
// returns the room that it needs.
package ascendc

import (
	"slices"
	"unsafe"

	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/arch"
	"pypto-go/pkg/dtype"
	"pypto-go/pkg/tileop"
)

const (
	blockBytes  = 32
	mostRepeats = 255
)

// Buffer is elements of one type, as in a LocalTensor. The zero Buffer is an absent operand.
type Buffer struct {
	DType dtype.Type
	Bytes []byte
}

// Number is a Go type that can hold elements. FP16 and BF16 are held as uint16 bits.
type Number interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32
}

// BufferOf returns the buffer that shares the memory of elements and reads it as type t.
func BufferOf[T Number](t dtype.Type, elements []T) Buffer {
	return Buffer{t, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(elements))), len(elements)*simd.Size[T]())}
}

func (b Buffer) absent() bool         { return b.DType == 0 && b.Bytes == nil }
func (b Buffer) data() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b.Bytes)) }

// The methods below need a known DType.

func (b Buffer) length() int { return len(b.Bytes) / b.DType.Size() }

// span returns the bytes of count elements from first on.
func (b Buffer) span(first, count int) []byte {
	return b.Bytes[first*b.DType.Size():][:count*b.DType.Size()]
}

// elementsOf reads an aligned buffer as a slice.
func elementsOf[T any](b Buffer) []T {
	return unsafe.Slice((*T)(b.data()), len(b.Bytes)/simd.Size[T]())
}

// check demands one of the types, and at least count aligned elements.
func (b Buffer) check(name string, count int, types ...dtype.Type) error {
	if err := checkType(name, b.DType, types); err != nil {
		return err
	}
	switch size := b.DType.Size(); {
	case b.length() < count:
		return fault.New(fault.Parameter,
			"%s holds %d elements, but the call reaches %d; pass a longer buffer, or ask for less", name, b.length(), count)
	case uintptr(b.data())%uintptr(size) != 0:
		return fault.New(fault.Parameter, "%s is not aligned to its %d-byte elements; use a copy", name, size)
	}
	return nil
}

// checkDestination demands count elements of type t that share no byte with the other operands.
func (b Buffer) checkDestination(name string, count int, t dtype.Type, others ...Buffer) error {
	if err := b.check(name, count, t); err != nil {
		return err
	}
	if slices.ContainsFunc(others, b.overlaps) {
		return fault.New(fault.Parameter, "%s overlaps another operand; give it memory of its own", name)
	}
	return nil
}

func (b Buffer) overlaps(other Buffer) bool {
	start, otherStart := uintptr(b.data()), uintptr(other.data())
	return max(start, otherStart) < min(start+uintptr(len(b.Bytes)), otherStart+uintptr(len(other.Bytes)))
}

var floats = []dtype.Type{dtype.FP16, dtype.FP32}

func checkType(name string, t dtype.Type, types []dtype.Type) error {
	if slices.Contains(types, t) {
		return nil
	}
	if len(types) == 1 {
		return fault.New(fault.DType, "%s has the type %v; convert it to %v", name, t, types[0])
	}
	return fault.New(fault.DType, "%s has the type %v; convert it to one of %s", name, t, fault.List(types))
}

func checkTarget(call string, target arch.Target, targets ...arch.Target) error {
	if slices.Contains(targets, target) {
		return nil
	}
	return fault.New(fault.Arch,
		"the target %v has no %s; %v a target that has it: %s",
		target, call, fault.Phrase{Go: "pass", Python: "set pypto.platform.npuarch to"}, fault.List(targets))
}

func checkRange(name string, value, least, most int) error {
	if value < least || value > most {
		return fault.New(fault.Parameter, "%s=%d is out of range; use %d to %d", name, value, least, most)
	}
	return nil
}

// run calls work with scratch. A panic in it, or a fault in memory that it reads, is the error.
func run(work func(scratch *tileop.Scratch)) error {
	if _, err := simd.ISA(); err != nil {
		return err
	}
	var scratch tileop.Scratch
	defer scratch.Free()
	return pool.Guard(func() { work(&scratch) })
}

// fill ends an instruction whose sources are checked: it measures, or checks dst and runs work.
func fill(dst Buffer, count int, t dtype.Type, sources []Buffer, work func(*tileop.Scratch)) (int, error) {
	if dst.absent() {
		return count, nil
	}
	err := dst.checkDestination("dst", count, t, sources...)
	if err == nil && count > 0 {
		err = run(work)
	}
	if err != nil {
		return 0, err
	}
	return count, nil
}
