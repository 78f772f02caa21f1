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
	"pypto-go/pkg/tileop"
)

const (
	// groupChunk is the values that are compared with their groups' floors before any floor rises.
	groupChunk = 1024
	// mostEmptyResults take a few gigabytes.
	mostEmptyResults = 1 << 26
)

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
	reading, keeping := 5*length, 100*offers+10*kept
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

// grouper keeps the groups from first on, on one thread.
type grouper[K simd.Key, E simd.Bits] struct {
	*Groups
	Keeper[K, E]
	scratch *arena.Arena
	order   simd.Codec
	first   int
	floors  []K // the keeper's, close together, and then one for all other codes
}

func selectGroups[K simd.Key, E simd.Bits](groups *Groups, task array.Task, first, end int) {
	g := grouper[K, E]{Groups: groups, scratch: task.Scratch, order: groups.codec(groups.Input.DType), first: first}
	if g.K == 0 {
		end = first // The codes are still checked.
	}
	g.Keeper, g.floors = MakeKeeper[K, E](g.scratch, end-first, g.K), arena.Make[K](g.scratch, end-first+1)
	fill(g.floors, simd.Lowest[K]())
	g.floors[end-first] = simd.Highest[K]()
	for start, mark := 0, g.scratch.Mark(); start < g.Input.Shape[0]; start += groupChunk {
		task.Poll()
		g.read(start, min(groupChunk, g.Input.Shape[0]-start))
		g.scratch.Release(mark)
	}
	for group, worst := first, E(g.worst(g.Input.DType)); group < end; group++ {
		if group%groupChunk == 0 {
			task.Poll()
		}
		g.Write(g.scratch, group-first, slot[E](g.Values, group, g.K), slot[int64](g.Indices, group, g.K), worst)
	}
}

func (g *grouper[K, E]) read(start, count int) {
	values := packed[E](g.scratch, vectorFrom(&g.Input, start), 1, count)
	keys, rows := tileop.Keys[K](g.scratch, values, &g.order), arena.Make[int](g.scratch, count)
	g.readCodes(rows, start, g.first, len(g.floors)-1)
	places := reachingFloors(arena.Make[int32](g.scratch, count), keys, rows, g.floors)
	// Rising values are taken from the end, so that the best raise the floors before the rest come.
	next, step, firstID := 0, 1, int64(start+count)
	if len(places) > count/4 && rises(keys) {
		next, step, firstID = len(places)-1, -1, int64(start)
	}
	for ; uint(next) < uint(len(places)); next += step {
		place := places[next]
		if row := rows[place]; row < len(g.floors)-1 && keys[place] >= g.floors[row] {
			g.Offer(g.scratch, row, []Item[K, E]{{int64(start) + int64(place), keys[place], values[place]}})
			g.floors[row], _ = g.Floor(row, firstID)
		}
	}
}

// rises reports whether most of some neighbours do.
func rises[K simd.Key](keys []K) bool {
	balance := 0
	for i := 1; i < len(keys); i += 32 {
		balance += 2*one(keys[i] > keys[i-1]) - 1
	}
	return balance > 0
}

// reachingFloors returns the places of the keys that reach the floors of their rows.
//
//go:noinline
func reachingFloors[K simd.Key](places []int32, keys []K, rows []int, floors []K) []int32 {
	found := 0
	for i, row := range rows[:len(keys)] {
		places[found] = int32(i)
		if keys[i] >= floors[row] {
			found++
		}
	}
	return places[:found]
}

// readCodes checks the codes from start on. It writes each less first, or spare if that is not
// from 0 up to spare.
func (g *Groups) readCodes(rows []int, start, first, spare int) {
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
	read(g, rows, start, first, spare)
}

func readCodesOf[C int8 | int16 | int32 | int64 | simd.Bits](g *Groups, rows []int, start, first, spare int) {
	codes, count := vectorFrom(&g.Codes, start), uint64(g.Count)
	for i := range rows {
		code := *(*C)(unsafe.Add(codes.Data, i*codes.Step))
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
