package fused

import (
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// measure says what elements rank by. The zero value ranks them as they are.
type measure[E simd.Bits] struct{ absolute, float bool }

// magnitudeOf returns the measure of absolute values, and the type as which to read those.
func magnitudeOf[E simd.Bits](element dtype.Type) (measure[E], dtype.Type) {
	if float := element.Infinity() != 0; float || !element.Signed() {
		return measure[E]{float, float}, element
	}
	return measure[E]{absolute: true}, [...]dtype.Type{1: dtype.Uint8, 2: dtype.Uint16, 4: dtype.Uint32, 8: dtype.Uint64}[element.Size()]
}

// ranked returns some rows one after another, as they are to be ranked.
func (m measure[E]) ranked(scratch *arena.Arena, p array.Plane, rows, length int) []E {
	elements := packed[E](scratch, p, rows, length)
	if !m.absolute {
		return elements
	}
	magnitudes := elements
	if unsafe.Pointer(&elements[0]) == p.Data {
		magnitudes = arena.Make[E](scratch, len(elements))
	}
	simd.Magnitudes(magnitudes, elements, m.float)
	return magnitudes
}

// flattened returns the same elements in the same row-major order, on as few axes as can be.
func flattened(a *array.Array) array.Array {
	flat := array.Array{Data: a.Data, DType: a.DType, Shape: []int{1}, Strides: []int{a.DType.Size()}}
	for axis, size := range a.Shape {
		last, stride := len(flat.Shape)-1, a.Strides[axis]
		switch {
		case size == 1:
		case flat.Shape[last] == 1 || flat.Strides[last] == size*stride:
			flat.Shape[last], flat.Strides[last] = flat.Shape[last]*size, stride
		default:
			flat.Shape, flat.Strides = append(flat.Shape, size), append(flat.Strides, stride)
		}
	}
	return flat
}

func elementAt[E simd.Bits](a *array.Array, place int) *E {
	return (*E)(unsafe.Add(a.Data, offsetOf(a, place)))
}

// offsetOf returns the bytes up to an element, whose place counts in row-major order.
func offsetOf(a *array.Array, place int) int {
	offset := 0
	for axis := len(a.Shape) - 1; axis > 0; axis-- {
		offset, place = offset+place%a.Shape[axis]*a.Strides[axis], place/a.Shape[axis]
	}
	return offset + place*a.Strides[0]
}

// longRow is an engine.Source: all of an array, in row-major order.
type longRow[E simd.Bits] struct {
	measure[E]
	array.Array
}

// Pick implements engine.Source. It works out the addresses first, so that the reads overlap.
func (r *longRow[E]) Pick(dst []E, places []int) {
	for i, place := range places {
		places[i] = offsetOf(&r.Array, place)
	}
	for i, offset := range places {
		dst[i] = *(*E)(unsafe.Add(r.Data, offset))
	}
	if r.absolute {
		simd.Magnitudes(dst, dst, r.float)
	}
}

// Read implements engine.Source.
func (r *longRow[E]) Read(scratch *arena.Arena, first, count int) []E {
	last := len(r.Shape) - 1
	width := r.Shape[last]
	from := func(place int) array.Plane {
		return array.Plane{Data: unsafe.Pointer(elementAt[E](&r.Array, place)), Row: r.Strides[max(last-1, 0)], Step: r.Strides[last]}
	}
	if first%width+count <= width {
		return r.ranked(scratch, from(first), 1, count)
	}
	elements, height := arena.Make[E](scratch, count), r.Shape[last-1]
	for done := 0; done < count; {
		place := first + done
		rows, columns := 1, min(width-place%width, count-done)
		if columns == width {
			rows = min((count-done)/width, height-place/width%height)
		}
		array.Copy[E](array.PlaneOf(elements[done:], columns), from(place), rows, columns)
		done += rows * columns
	}
	if r.absolute {
		simd.Magnitudes(elements, elements, r.float)
	}
	return elements
}
