//go:build unix

package arena

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapChunk avoids unix.Mmap, whose bookkeeping allocates.
func mapChunk(size int) ([]byte, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	chunk := unsafe.Slice((*byte)(start), size)
	adviseHugePages(chunk)
	return chunk, nil
}

func unmap(chunk []byte) {
	if chunk != nil {
		_ = unix.MunmapPtr(unsafe.Pointer(&chunk[0]), uintptr(len(chunk))) // a whole mapping: cannot fail
	}
}
