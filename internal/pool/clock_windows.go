package pool

import (
	"syscall"
	"time"
	"unsafe"
)

// Go's own clock moves here in steps of up to 16 ms, and a worker polls for 100 µs.
var (
	performanceCounter = systemCall("kernel32.dll", "QueryPerformanceCounter")
	nanosecondsPerTick = 1e9 / float64(query(systemCall("kernel32.dll", "QueryPerformanceFrequency")))
	firstTick          = query(performanceCounter)
)

func query(function uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&value)))
	return value
}

func clock() time.Duration {
	return time.Duration(float64(query(performanceCounter)-firstTick) * nanosecondsPerTick)
}
