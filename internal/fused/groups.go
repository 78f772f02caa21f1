package fused

import (
	"context"
	"math"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/fault"
	"pypto-go/internal/pool"
	"pypto-go/internal/simd"
	"pypto-go/pkg/dtype"
)

// mostEmptyResults take a few gigabytes.
const mostEmptyResults = 1 << 26

// Groups selects the best K of each of Count groups, whose members lie anywhere in a vector.
type Groups struct {
	Ordering
	Input array.Array
	Codes array.Array // of any integers: each value's group, or -1 for none
	Count int

	// K elements and K int64 positions in Input for each group. Past a small group's end they hold
	// the worst value and -1. A bad code leaves them partly written.
	Values, Indices unsafe.Pointer
}

// Check checks all but the codes' values.
func (g *Groups) Check() error {
	switch t := g.Codes.DType; {
	case len(g.Input.Shape) != 1:
		return notAVector(&g.Input)
	case len(g.Codes.Shape) != 1 || g.Codes.Shape[0] != g.Input.Shape[0]:
		return fault.New(fault.Parameter,
			"groups has the shape [%s]; pass one code for each of the %d values", fault.List(g.Codes.Shape), g.Input.Shape[0])
	case t == dtype.Bool || t.Infinity() != 0:
		return fault.New(fault.DType, "groups has the type %v; pass integer codes", t)
	case g.Count < 0:
		return fault.New(fault.Parameter, "count=%d is negative; use 0 or more", g.Count)
	}
	return g.checkKept(g.Count)
}

// CheckInferredCount refuses a Count, taken from the highest code, that would fill the memory with
// empty groups.
func (g *Groups) CheckInferredCount() error {
	if g.Count <= g.Codes.Size() || float64(g.Count)*float64(max(g.K, 1)) <= mostEmptyResults {
		return nil
	}
	return fault.New(fault.Parameter,
		"groups holds %d among only %d codes, which would make as many rows; number the groups from 0, %v",
		g.Count-1, g.Codes.Size(), fault.Phrase{Go: "or set Count", Python: "as factorize does, or pass count"})
}

func notAVector(values *array.Array) error {
	return fault.New(fault.Parameter, "values has the shape [%s]; pass a vector", fault.List(values.Shape))
}

// RunContext writes the outputs. Each thread reads all the input and keeps a share of the groups,
// so that more threads need no more memory.
func (g *Groups) RunContext(ctx context.Context) error {
	if err := g.Check(); err != nil {
		return err
	}
	threads, err := pool.Threads()
	if err != nil {
		return err
	}
	// In random order, this many values are among their group's best when they come.
	length, kept := float64(g.Input.Shape[0]), float64(g.Count)*float64(g.K)
	offers := min(length, kept*(1+math.Log1p(length/max(kept, 1))))
	reading, keeping := 8*length, 50*offers+10*kept
	shares := max(1, min(threads, g.Count, int(2*keeping/(reading+1))))
	return array.WalkParts(ctx, array.JobFunc(func(first, end int, task array.Task) {
		g.selectGroups(task, g.Count*first/shares, g.Count*end/shares)
	}), array.Cost{Cycles: reading + keeping/float64(shares)}, shares)
}

func (g *Groups) selectGroups(task array.Task, first, end int) {
	switch g.Input.DType.Size() {
	case 1:
		selectGroups[int32, uint8](g, task, first, end)
	case 2:
		selectGroups[int32, uint16](g, task, first, end)
	case 4:
		selectGroups[int32, uint32](g, task, first, end)
	default:
		selectGroups[int64, uint64](g, task, first, end)
	}
}

// readCodes checks the codes from start on. It writes each less first, or spare if that is not
// from 0 up to spare.
func (g *Groups) readCodes(scratch *arena.Arena, rows []int, start, first, spare int) {
	read := readCodesOf[int64]
	switch g.Codes.DType {
	case dtype.Int8:
		read = readCodesOf[int8]
	case dtype.Int16:
		read = readCodesOf[int16]
	case dtype.Int32:
		read = readCodesOf[int32]
	case dtype.Uint8:
		read = readCodesOf[uint8]
	case dtype.Uint16:
		read = readCodesOf[uint16]
	case dtype.Uint32:
		read = readCodesOf[uint32]
	case dtype.Uint64:
		read = readCodesOf[uint64]
	}
	read(g, scratch, rows, start, first, spare)
}

func readCodesOf[C int8 | int16 | int32 | int64 | simd.Bits](g *Groups, scratch *arena.Arena, rows []int, start, first, spare int) {
	from, count := vectorFrom(&g.Codes, start), uint64(g.Count)
	for i, code := range packed[C](scratch, from, 1, len(rows))[:len(rows)] {
		if uint64(code) >= count && (code > 0 || code+1 != 0) {
			panic(g.badCode(start+i, code))
		}
		rows[i] = int(min(uint(int(code)-first), uint(spare)))
	}
}

func (g *Groups) badCode(place int, code any) error {
	return fault.New(fault.Parameter,
		"groups[%d]=%d is out of range for count=%d; use codes from 0 and below count, or -1 for no group", place, code, g.Count)
}

// vectorFrom returns the elements of a vector from a place on.
func vectorFrom(vector *array.Array, place int) array.Plane {
	return array.Plane{Data: vector.Data, Step: vector.Strides[0]}.From(0, place)
}
