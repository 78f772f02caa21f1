package fault

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func caught(work func() error) (err error) {
	defer Catch(&err)
	return work()
}

func TestKindsNestAsPythonsClassesDo(t *testing.T) {
	kinds := []Kind{Parameter, Rank, DType, Arch, TileShape, Memory, Internal}
	isParameter := map[Kind]bool{Rank: true, Arch: true, TileShape: true}
	for _, kind := range kinds {
		err := fmt.Errorf("wrapped: %w", New(kind, "k=%d", 3))
		for _, other := range kinds {
			if want := other == kind || other == Parameter && isParameter[kind]; errors.Is(err, other) != want {
				t.Errorf("errors.Is(%v, %v) is not %v", kind, other, want)
			}
		}
		if err.Error() != "wrapped: k=3" {
			t.Errorf("the message is %q", err)
		}
	}
}

func TestCatchKeepsResultsAndOurOwnErrors(t *testing.T) {
	own := New(Memory, "full")
	if err := caught(func() error { return nil }); err != nil {
		t.Errorf("success became %v", err)
	}
	if err := caught(func() error { return own }); err != own {
		t.Errorf("a returned error became %v", err)
	}
	if err := caught(func() error { panic(own) }); err != own {
		t.Errorf("a thrown error became %v", err)
	}
}

func TestCatchReportsOtherPanicsWithTheirStack(t *testing.T) {
	var none []error
	var nowhere *error
	for cause, work := range map[string]func() error{
		"some text":          func() error { panic("some text") },
		"nil argument":       func() error { panic(nil) },
		"index out of range": func() error { return none[len(none)] },
		"nil pointer":        func() error { return *nowhere },
	} {
		err := caught(work)
		if !errors.Is(err, Internal) || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "fault_test.go") {
			t.Errorf("%s became %v", cause, err)
		}
	}
}

func TestList(t *testing.T) {
	if none, some := List([]int{}), List([]int{1, -2, 3}); none != "" || some != "1, -2, 3" {
		t.Errorf("got %q and %q", none, some)
	}
}
