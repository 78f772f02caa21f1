//go:build !unix && !windows

package arena

// Where the system maps no memory, the chunks come from the Go heap.

func mapChunk(size int) ([]byte, error) { return make([]byte, size), nil }

func unmap([]byte) {}
