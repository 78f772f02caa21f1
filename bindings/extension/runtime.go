//go:build extension

// The build copies this file beside the stubs. It fits the Go runtime to a process that is not Go's.

package main

// #include "process.h"
import "C"

import (
	"runtime"

	"pypto-go/internal/pool"
)

const (
	// headroom is the threads that workers leave to Go itself and to the rest of the process.
	headroom = 4
	// ampleRoom is the threads beyond which the start does not count.
	ampleRoom = 8
)

// usualProcessors is Go's processors while threads can be had.
var usualProcessors int

func init() {
	// GOMAXPROCS may ask for fewer cores than the process has, but not for more.
	asked := runtime.GOMAXPROCS(0)
	runtime.SetDefaultGOMAXPROCS()
	cores := min(asked, runtime.GOMAXPROCS(0))
	usualProcessors = processors(cores)
	pool.SetHost(pool.Host{Cores: cores, Room: roomForWorkers})
	// From here on, Go no longer reads the descriptors that it holds of the cgroup's CPU limit.
	runtime.GOMAXPROCS(usualProcessors)
}

func processors(cores int) int {
	if room := int(C.room_for_threads(ampleRoom)); room < ampleRoom {
		return max(1, room/2) // The collector may want a thread for each.
	}
	// A Python thread keeps its Go processor for a while after a call. With spare ones, the next
	// thread or worker need not wait for the runtime to take it back.
	return 2*cores + 4
}

func roomForWorkers(wanted int) int {
	room := int(C.room_for_threads(C.int(wanted+headroom))) - headroom
	if room > 0 {
		runtime.GOMAXPROCS(usualProcessors)
	} else {
		shedProcessors()
	}
	return room
}

// shedProcessors is for a cap on threads that is reached after the start. Go may want a thread for
// each processor, which would be more than the reserve holds.
//
//export shedProcessors
func shedProcessors() { runtime.GOMAXPROCS(min(usualProcessors, pool.Workers()+2)) }
