package simd

import "unsafe"

// Ahead is memory that will be read soon. The kernels that are given it prefetch a part each, evenly
// along their work, so that the wait for memory and the work overlap. The zero value is nothing.
type Ahead struct {
	next uintptr
	pace int // the bytes for each fullPace of work
}

// NewAhead spreads some bytes over some work: the bytes that kernels will read. They lie a distance
// after the address that After is given.
func NewAhead(distance, bytes, work int) Ahead {
	return Ahead{uintptr(distance), min(fullPace, (bytes*fullPace+work-1)/work)}
}

// After places the result of NewAhead.
func (a Ahead) After(origin unsafe.Pointer) Ahead {
	if a.pace > 0 {
		a.next += uintptr(origin)
	}
	return a
}

// take returns the parameters for a kernel. With nothing to prefetch, it asks for lines at hand.
func (a *Ahead) take(work int) (from uintptr, pace int) {
	if a.pace == 0 {
		return uintptr(unsafe.Pointer(&atHand)), 0
	}
	from = a.next
	a.next += uintptr(work * a.pace / fullPace)
	return from, a.pace
}

// atHand is as long as any kernel's prefetches reach. An address without a page would cost a walk.
var atHand = [4096]byte{1}

// Prefetch asks for some rows of memory that will be used soon. It changes nothing, and cannot fault.
func Prefetch(from uintptr, bytes, rows, stride int) {
	if vectorised() {
		fetch(from, bytes, rows, stride)
	}
}

// Wanted is memory that will be used soon. A sort has time to prefetch it, stretch by stretch.
type Wanted [3]struct{ from, end uintptr }

// Want sets one of the stretches.
func Want[T any](w *Wanted, stretch int, from *T, count int) {
	w[stretch].from = uintptr(unsafe.Pointer(from))
	w[stretch].end = w[stretch].from + uintptr(count*Size[T]())
}

// The stretches of a Wanted.
const (
	WantedValues = iota
	WantedIndices
	WantedInput
)

// next returns where to prefetch so many halves of the bytes of some words. Once nothing is wanted,
// that is the words themselves.
func (w *Wanted) next(halves int, words unsafe.Pointer, bytes int) uintptr {
	for i := range w {
		if from := w[i].from; from < w[i].end {
			w[i].from += uintptr(bytes * halves / 2)
			return from
		}
	}
	return uintptr(words)
}

// inputDuring returns as much of the wanted input as some work has time to prefetch.
func (w *Wanted) inputDuring(work int) Ahead {
	input := &w[WantedInput]
	bytes := min(work, int(input.end-min(input.from, input.end)))
	input.from += uintptr(bytes)
	return NewAhead(int(input.from)-bytes, bytes, work)
}
