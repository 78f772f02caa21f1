package arena

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapChunk(size int) ([]byte, error) {
	start, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), size), nil
}

func unmap(chunk []byte) {
	if chunk != nil {
		_ = windows.VirtualFree(uintptr(unsafe.Pointer(&chunk[0])), 0, windows.MEM_RELEASE) // a whole allocation: cannot fail
	}
}
