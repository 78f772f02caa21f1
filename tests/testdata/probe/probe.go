// Package probe has one function of each shape that the build exports, for test_native.py.
package probe

import (
	"errors"
	"runtime"
	"time"
)

// Int returns n.
func Int(n int) int { return n }

// Not returns the opposite of b.
func Not(b bool) bool { return !b }

// String returns s.
func String(s string) string { return s }

// Check fails with the message if fail is set.
func Check(fail bool, message string) error {
	if fail {
		return errors.New(message)
	}
	return nil
}

// CheckedInt returns the message's length, or fails with it.
func CheckedInt(fail bool, message string) (int, error) {
	return len(message), Check(fail, message)
}

// CheckedString returns the message, or fails with it.
func CheckedString(fail bool, message string) (string, error) {
	return message, Check(fail, message)
}

// Wide has as many parameters as a top-k call, and fails unless they arrive in order.
func Wide(a, b, c, d, e, f, g, h, i, j int, yes, no bool) error {
	ordered := [...]int{a, b, c, d, e, f, g, h, i, j} == [...]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
	return Check(!ordered || !yes || no, "arguments out of order")
}

// Sleep needs the runtime's own threads: it waits for a goroutine, a timer and a collection.
func Sleep(milliseconds int) error {
	done := make(chan error)
	go func() {
		time.Sleep(time.Duration(milliseconds) * time.Millisecond)
		runtime.GC()
		close(done)
	}()
	return <-done
}

// Configure is what the loader calls first.
func Configure(isa, threads string) error { return nil }
