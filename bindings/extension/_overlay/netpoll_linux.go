// The build puts this file in place of the Go runtime's netpoll_epoll.go.
//
// Go's timers sleep in its network poller, which on Linux is two descriptors. If the process closes
// them, as a daemon does, Go aborts, or writes into whichever file has their numbers next. The
// engine polls no files, so this poller is only the sleep. runtime/netpoll.go has the contract.

package runtime

import "internal/runtime/atomic"

// netpollBroken is a futex: 1 from a netpollBreak until a sleeper has seen it.
var netpollBroken uint32

func netpoll(delay int64) (gList, int32) {
	if delay != 0 {
		futexsleep(&netpollBroken, 0, delay)
		atomic.Store(&netpollBroken, 0)
	}
	return gList{}, 0
}

func netpollBreak() {
	if atomic.Xchg(&netpollBroken, 1) == 0 {
		futexwakeup(&netpollBroken, 1)
	}
}

// netpollopen answers EPERM, as epoll does for a plain file. Package os then uses blocking calls.
func netpollopen(uintptr, *pollDesc) uintptr { return 1 }

func netpollinit()                         {}
func netpollclose(uintptr) uintptr         { return 0 }
func netpollarm(*pollDesc, int)            {}
func netpollIsPollDescriptor(uintptr) bool { return false }
