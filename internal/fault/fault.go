// Package fault is the one error type of the project, with the classes that Python mirrors.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
)

// Kind classifies an Error. A Kind is itself an error, for errors.Is.
type Kind string

// The kinds. The Python package maps these strings to its exception classes.
const (
	Parameter Kind = "parameter"
	Rank      Kind = "rank"
	DType     Kind = "dtype"
	Arch      Kind = "arch"
	TileShape Kind = "tile"
	Memory    Kind = "memory"
	Internal  Kind = "internal"
	Capacity  Kind = "capacity" // a warning: the call is allowed, but no device could run it
)

func (k Kind) Error() string { return string(k) + " error" }

// Unwrap returns the more general kind, if there is one.
func (k Kind) Unwrap() error {
	if k == Rank || k == Arch || k == TileShape {
		return Parameter
	}
	return nil
}

// Error is a refused or failed call. Its message names the value and the way out.
type Error struct {
	Kind    Kind
	Message string
	Python  string // the message for a caller in Python
}

// Phrase is a part of a message that names code, and so depends on the caller's language.
type Phrase struct{ Go, Python string }

// The ways out that many refusals share.
var (
	HostTopK  = Phrase{"pypto.HostTopK", "pypto.host.topk"}
	ToFP32    = Phrase{"cast to FP32", "cast to FP32, with astype(np.float32) or pypto.cast"}
	UnsetTile = Phrase{"call SetVecTileShapes() to unset the tile", "call set_vec_tile_shapes() to unset the tile"}
)

// SetTarget is the way to choose a target.
func SetTarget(target fmt.Stringer) Phrase {
	return Phrase{fmt.Sprintf("call SetNPUArch(%q)", target), fmt.Sprintf("set pypto.platform.npuarch = %q", target)}
}

// New returns an Error with a formatted message. An argument that is a Phrase or an *Error is
// worded for each language.
func New(kind Kind, format string, args ...any) *Error {
	inPython := slices.Clone(args)
	for i, arg := range args {
		switch worded := arg.(type) {
		case Phrase:
			inPython[i] = worded.Python
		case *Error:
			inPython[i] = worded.Python
		}
	}
	return &Error{kind, fmt.Sprintf(format, args...), fmt.Sprintf(format, inPython...)}
}

func (p Phrase) String() string { return p.Go }

func (e *Error) Error() string { return e.Message }

// Unwrap returns the kind.
func (e *Error) Unwrap() error { return e.Kind }

// ForPython returns any error's kind, and its message with Python's remedies.
func ForPython(err error) (Kind, string) {
	if known := (*Error)(nil); errors.As(err, &known) {
		return known.Kind, strings.Replace(err.Error(), known.Message, known.Python, 1)
	}
	return Internal, err.Error()
}

// Catch turns a panic into an error. Defer it directly.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	case interface{ Addr() uintptr }:
		*err = New(Internal, "the memory at %#x is gone; a mapped file must keep its size during a call", cause.Addr())
	default:
		*err = New(Internal, "internal error, please report it: %v\n%s", cause, debug.Stack())
	}
}

// List joins values with commas, for a message.
func List[T any](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, ", ")
}
