// Package dtype lists the element types.
package dtype

import "fmt"

// Type is an element type. The values are PyPTO's.
type Type int

// The element types.
const (
	Int8   Type = 1
	Int16  Type = 2
	Int32  Type = 3
	Int64  Type = 4
	FP16   Type = 6
	FP32   Type = 7
	BF16   Type = 8
	Uint8  Type = 11
	Uint16 Type = 12
	Uint32 Type = 13
	Uint64 Type = 14
	Bool   Type = 15
	Double Type = 16
)

type traits struct {
	name     string
	size     int
	signed   bool
	infinity uint64
}

var table = [...]traits{
	Int8:   {"DT_INT8", 1, true, 0},
	Int16:  {"DT_INT16", 2, true, 0},
	Int32:  {"DT_INT32", 4, true, 0},
	Int64:  {"DT_INT64", 8, true, 0},
	FP16:   {"DT_FP16", 2, true, 0x7C00},
	FP32:   {"DT_FP32", 4, true, 0x7F80_0000},
	BF16:   {"DT_BF16", 2, true, 0x7F80},
	Uint8:  {"DT_UINT8", 1, false, 0},
	Uint16: {"DT_UINT16", 2, false, 0},
	Uint32: {"DT_UINT32", 4, false, 0},
	Uint64: {"DT_UINT64", 8, false, 0},
	Bool:   {"DT_BOOL", 1, false, 0},
	Double: {"DT_DOUBLE", 8, true, 0x7FF0_0000_0000_0000},
}

func (t Type) traits() *traits {
	if t < 0 || int(t) >= len(table) {
		t = 0
	}
	return &table[t]
}

// All returns every type.
func All() []Type {
	return []Type{Int8, Int16, Int32, Int64, FP16, FP32, BF16, Uint8, Uint16, Uint32, Uint64, Bool, Double}
}

// Size returns the bytes of one element, or 0 for an unknown type.
func (t Type) Size() int { return t.traits().size }

// Signed reports whether the type has negative values.
func (t Type) Signed() bool { return t.traits().signed }

// Infinity returns the bits of +inf, or 0 for a type that is not a float.
func (t Type) Infinity() uint64 { return t.traits().infinity }

// Extremes returns the bits of the least and the greatest value of a known type, NaN aside.
func (t Type) Extremes() (least, greatest uint64) {
	sign := uint64(1) << (8*t.Size() - 1)
	switch {
	case t == Bool:
		return 0, 1
	case t.Infinity() != 0:
		return sign | t.Infinity(), t.Infinity()
	case t.Signed():
		return sign, sign - 1
	}
	return 0, sign<<1 - 1
}

func (t Type) String() string {
	if t.Size() == 0 {
		return fmt.Sprintf("DataType(%d)", int(t))
	}
	return t.traits().name
}
