package arena

import "golang.org/x/sys/unix"

// adviseHugePages spares a large chunk most of its page faults, which cost as much as sorting it.
func adviseHugePages(chunk []byte) {
	if len(chunk) >= 4<<20 {
		_ = unix.Madvise(chunk, unix.MADV_HUGEPAGE) // only advice
	}
}
