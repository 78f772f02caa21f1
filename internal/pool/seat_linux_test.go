package pool

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestASeatKeepsOffOneCPUUntilItIsLeft(t *testing.T) {
	cpus := func(thread int) (set unix.CPUSet) {
		if err := unix.SchedGetaffinity(thread, &set); err != nil {
			t.Fatal(err)
		}
		return set
	}
	var s seat
	s.take()
	before := cpus(s.thread)
	s.moveAway()
	if during := cpus(s.thread); during.Count() != max(1, before.Count()-1) {
		t.Errorf("it may use %d of %d CPUs", during.Count(), before.Count())
	}
	if s.leave(); cpus(s.thread) != before {
		t.Error("it has not got its CPUs back")
	}
}
