// Package arena provides scratch memory with the discipline of a stack.
//
// The memory lies outside the Go heap, where running out is fatal and freeing is slow. Here
// running out is a panic with a fault.Memory error, which fault.Catch turns into a result.
package arena

import (
	"math"
	"unsafe"

	"pypto-go/internal/fault"
)

const (
	cacheLine     = 64
	smallestChunk = 1 << 20
)

// Arena hands out scratch. The zero value is ready for use, and Free must end its life.
type Arena struct {
	chunks [][]byte
	top    Mark
}

// Mark is a height of the stack.
type Mark struct {
	chunksInUse int
	next        unsafe.Pointer
	room        int
}

// Make returns count values with arbitrary contents. T must hold no pointers, not even to scratch:
// the collector follows the old value of a pointer that is overwritten, and a wild one is fatal.
func Make[T any](a *Arena, count int) []T {
	requirePlain[T]()
	var value T
	if uint(count) > math.MaxInt/2/uint(unsafe.Sizeof(value)) {
		panic(fault.New(fault.Memory, "no memory can hold %d elements; use a smaller size", count))
	}
	// Never 0, and never the whole room, so that next stays inside the chunk.
	size := (count*int(unsafe.Sizeof(value)) | (cacheLine - 1)) + 1
	if size >= a.top.room {
		a.nextChunk(size + cacheLine)
	}
	start := a.top.next
	a.top.next, a.top.room = unsafe.Add(start, size), a.top.room-size
	return unsafe.Slice((*T)(start), count)
}

func (a *Arena) nextChunk(size int) {
	i := a.top.chunksInUse
	if i == len(a.chunks) {
		a.chunks = append(a.chunks, nil)
	}
	if len(a.chunks[i]) < size {
		unmap(a.chunks[i])
		a.chunks[i] = nil
		chunk, err := mapChunk(max(size, smallestChunk))
		if err != nil {
			panic(fault.New(fault.Memory,
				"cannot get %d bytes of scratch (%v); free some memory, or use a smaller k or fewer threads", size, err))
		}
		a.chunks[i] = chunk
	}
	a.top = Mark{i + 1, unsafe.Pointer(&a.chunks[i][0]), len(a.chunks[i])}
}

// Mark returns the present height, for Release.
func (a *Arena) Mark() Mark { return a.top }

// Release takes back all that was made since the mark.
func (a *Arena) Release(mark Mark) { a.top = mark }

// Reset takes everything back, and returns all but at most keep bytes to the system.
func (a *Arena) Reset(keep int) (kept int) {
	a.top = Mark{}
	for i, chunk := range a.chunks {
		if kept+len(chunk) > keep {
			unmap(chunk)
			a.chunks[i] = nil
		} else {
			kept += len(chunk)
		}
	}
	return kept
}

// Free returns all memory to the system.
func (a *Arena) Free() { a.Reset(0) }
