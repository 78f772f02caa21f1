package array

import (
	"unsafe"

	"pypto-go/internal/simd"
)

// Plane is rows of elements. Row is the bytes from one row to the next, and Step those from one
// element of a row to the next.
type Plane struct {
	Data      unsafe.Pointer
	Row, Step int
}

// PlaneOf describes contiguous rows that start stride elements apart.
func PlaneOf[T any](elements []T, stride int) Plane {
	size := int(unsafe.Sizeof(*new(T)))
	return Plane{unsafe.Pointer(unsafe.SliceData(elements)), stride * size, size}
}

// From returns the plane that starts at a row and a column of p.
func (p Plane) From(row, column int) Plane {
	return Plane{unsafe.Add(p.Data, row*p.Row+column*p.Step), p.Row, p.Step}
}

// Transposed swaps rows and columns.
func (p Plane) Transposed() Plane { return Plane{p.Data, p.Step, p.Row} }

// At returns the place of an element.
func At[T any](p Plane, row, column int) *T {
	return (*T)(unsafe.Add(p.Data, row*p.Row+column*p.Step))
}

// Dense reports whether rows of that length are slices of T.
func Dense[T any](p Plane, length int) bool {
	return p.Step == int(unsafe.Sizeof(*new(T))) || length <= 1
}

// RowOf returns a row of a plane that is Dense.
func RowOf[T any](p Plane, row, length int) []T { return unsafe.Slice(At[T](p, row, 0), length) }

// Slot returns the count elements that a row has in a contiguous output.
func Slot[T any](data unsafe.Pointer, row, count int) []T {
	return unsafe.Slice((*T)(unsafe.Add(data, row*count*int(unsafe.Sizeof(*new(T))))), count)
}

// Copy copies rows by columns elements, along the direction in which src is denser. Where that crosses
// the lines of dst, it takes four at a time, so that both sides touch several neighbours together.
func Copy[T any](dst, src Plane, rows, columns int) {
	size := simd.Size[T]()
	if dst.Row == size && src.Row == 2*size && rows >= simd.MostLanes {
		dst, src, rows, columns = dst.Transposed(), src.Transposed(), columns, rows
	}
	if dst.Row == columns*dst.Step && src.Row == columns*src.Step {
		rows, columns = min(rows, 1), rows*columns
	}
	along := columns >= 16 && dst.Step == size
	if along && (src.Step == size || src.Step == 2*size || rows < 4 || abs(src.Row) >= abs(src.Step)) {
		for row := range rows {
			copyToDense(RowOf[T](dst, row, columns), src.From(row, 0))
		}
		return
	}
	if columns < min(4, rows) || rows >= min(4, columns) && abs(src.Row) < abs(src.Step) {
		dst, src, rows, columns = dst.Transposed(), src.Transposed(), columns, rows
	}
	row := 0
	for ; row+4 <= rows; row += 4 {
		copyFourLines[T](dst.From(row, 0), src.From(row, 0), columns)
	}
	for ; row < rows; row++ {
		copyLine[T](dst.From(row, 0), src.From(row, 0), columns)
	}
}

func copyToDense[T any](dst []T, src Plane) {
	done, size := len(dst), simd.Size[T]()
	switch src.Step {
	case size:
		copy(dst, RowOf[T](src, 0, len(dst)))
	case 2 * size:
		if done = simd.Evens(dst, (*T)(src.Data)); done > 0 {
			break
		}
		fallthrough
	default:
		done = len(dst) &^ 3
		copyFourLines[T](Plane{unsafe.Pointer(&dst[0]), size, 4 * size}, Plane{src.Data, src.Step, 4 * src.Step}, done/4)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = *At[T](src, 0, i)
	}
}

// The next two step pointers rather than multiply. One may end up outside its array, but no call
// follows at which the collector would see it.

//go:noinline
//go:nocheckptr
func copyLine[T any](to, from Plane, count int) {
	for ; count > 0; count-- {
		*(*T)(to.Data) = *(*T)(from.Data)
		to.Data, from.Data = unsafe.Add(to.Data, to.Step), unsafe.Add(from.Data, from.Step)
	}
}

//go:noinline
//go:nocheckptr
func copyFourLines[T any](to, from Plane, count int) {
	toThird, fromThird := 3*to.Row, 3*from.Row
	for ; count > 0; count-- {
		*(*T)(to.Data) = *(*T)(from.Data)
		*(*T)(unsafe.Add(to.Data, to.Row)) = *(*T)(unsafe.Add(from.Data, from.Row))
		*(*T)(unsafe.Add(to.Data, 2*to.Row)) = *(*T)(unsafe.Add(from.Data, 2*from.Row))
		*(*T)(unsafe.Add(to.Data, toThird)) = *(*T)(unsafe.Add(from.Data, fromThird))
		to.Data, from.Data = unsafe.Add(to.Data, to.Step), unsafe.Add(from.Data, from.Step)
	}
}

func abs(n int) int { return max(n, -n) }

// CeilDiv divides and rounds up.
func CeilDiv(n, divisor int) int { return (n + divisor - 1) / divisor }
