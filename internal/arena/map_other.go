//go:build !unix

package arena

// Without mmap the chunks come from the Go heap.

func mapChunk(size int) ([]byte, error) { return make([]byte, size), nil }

func unmap([]byte) {}
