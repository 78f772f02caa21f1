package pool

import (
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	waitOnAddress       = systemCall("api-ms-win-core-synch-l1-2-0.dll", "WaitOnAddress")
	wakeByAddressSingle = systemCall("api-ms-win-core-synch-l1-2-0.dll", "WakeByAddressSingle")
	switchToThread      = systemCall("kernel32.dll", "SwitchToThread")
)

// systemCall returns an address for syscall.SyscallN, which unlike Proc.Call allocates nothing.
func systemCall(library, name string) uintptr {
	return windows.NewLazySystemDLL(library).NewProc(name).Addr()
}

// sleepWhileZero may also end early, for no reason.
func sleepWhileZero(word *atomic.Uint32, limit time.Duration) {
	var zero uint32
	_, _, _ = syscall.SyscallN(waitOnAddress, uintptr(unsafe.Pointer(word)), uintptr(unsafe.Pointer(&zero)),
		unsafe.Sizeof(zero), uintptr(limit.Milliseconds()+1))
}

func wakeSleeper(word *atomic.Uint32) {
	_, _, _ = syscall.SyscallN(wakeByAddressSingle, uintptr(unsafe.Pointer(word)))
}

// yieldCPU lets any thread run that waits for this one's CPU.
func yieldCPU() { _, _, _ = syscall.SyscallN(switchToThread) }
