package fused

import (
	"cmp"
	"math/bits"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/engine"
	"pypto-go/internal/simd"
	"pypto-go/pkg/tileop"
)

const (
	// groupChunk is the values that are read at a time.
	groupChunk = 1024
	// A bin holds about binLength values, which fit the L2 cache, unless that made more than
	// mostBins, which are all written to at once.
	binLength, mostBins = 8 << 10, 64
	// leastBin repays setting up a selection.
	leastBin = 512
	// binRowBits number a row within its bin.
	binRowBits = 16
)

// grouper serves the groups from first on, on one thread. The outputs hold the best so far. A value
// that reaches its group's floor waits in a bin, with those of neighbouring groups. A full bin is
// sorted into segments, and the engine selects from all of them together, which raises the floors.
type grouper[K simd.Key, E simd.Bits] struct {
	*Groups
	scratch     *arena.Arena
	order       simd.Codec
	first, rows int
	held        []int // the results that each row has
	floors      []K   // for each row, and then one for all other codes
	backwards   bool

	binShift, binRoom int
	waiting           []candidate[E] // binRoom for each bin
	filled            []int          // by bin
}

// candidate is a value, with its place above the binRowBits of its row.
type candidate[E simd.Bits] struct {
	where int64
	value E
}

func selectGroups[K simd.Key, E simd.Bits](groups *Groups, task array.Task, first, end int) {
	g := grouper[K, E]{Groups: groups, scratch: task.Scratch, order: groups.codec(groups.Input.DType), first: first}
	if g.K > 0 { // Otherwise the codes are only checked.
		g.rows = end - first
	}
	g.prepare()
	chunks, mark := array.CeilDiv(g.Input.Shape[0], groupChunk), g.scratch.Mark()
	for chunk := range chunks {
		if task.Poll(); g.backwards {
			chunk = chunks - 1 - chunk
		}
		g.read(chunk*groupChunk, min(groupChunk, g.Input.Shape[0]-chunk*groupChunk))
		g.scratch.Release(mark)
	}
	for bin := range g.filled {
		task.Poll()
		g.empty(bin)
	}
}

func (g *grouper[K, E]) prepare() {
	g.held, g.floors = arena.Make[int](g.scratch, g.rows), arena.Make[K](g.scratch, g.rows+1)
	clear(g.held)
	fill(g.floors, simd.Lowest[K]())
	g.floors[g.rows], g.backwards = simd.Highest[K](), g.rises()
	// So many new values for each row repay selecting from those that it holds once more.
	perRow := g.K + g.K/2 + 2
	g.binShift = min(bits.Len(uint(max(binLength/2/perRow, g.rows/mostBins))), binRowBits)
	// An odd number of cache lines apart, the bins do not compete for cache sets.
	g.binRoom = min(max(leastBin, min(1<<g.binShift, g.rows)*perRow)&^7+4, g.Input.Shape[0]+1)
	g.filled = arena.Make[int](g.scratch, array.CeilDiv(g.rows, 1<<g.binShift))
	clear(g.filled)
	g.waiting = arena.Make[candidate[E]](g.scratch, len(g.filled)*g.binRoom)
}

func (g *grouper[K, E]) read(start, count int) {
	values := packed[E](g.scratch, vectorFrom(&g.Input, start), 1, count)
	keys, rows := tileop.Keys[K](g.scratch, values, &g.order), arena.Make[int](g.scratch, count)
	g.readCodes(g.scratch, rows, start, g.first, g.rows)
	places := reachingFloors(arena.Make[int32](g.scratch, count), keys, rows, g.floors)
	if g.rows > 0 && len(places) > count/4 {
		places = g.bestOfRuns(places, values, rows)
	}
	if g.backwards {
		slices.Reverse(places)
	}
	shift, room, waiting, filled := g.binShift&63, g.binRoom, g.waiting, g.filled
	for _, place := range places {
		row := rows[place]
		if row == g.rows || keys[place] < g.floors[row] { // The floor may have risen meanwhile.
			continue
		}
		bin := row >> shift
		waiting[bin*room+filled[bin]] = candidate[E]{int64(start+int(place))<<binRowBits | int64(row-bin<<shift), values[place]}
		if filled[bin]++; filled[bin] == room {
			g.empty(bin)
		}
	}
}

// bestOfRuns returns fewer places where a group's members lie together, as in a sorted table:
// those of the best K in each run. The last of them is a floor already.
func (g *grouper[K, E]) bestOfRuns(places []int32, values []E, rows []int) []int32 {
	offsets, most := append(arena.Make[int](g.scratch, len(rows)+1)[:0], 0), len(places)/(2*g.K+2)
	for i := 1; i <= len(rows); i++ {
		if i == len(rows) || rows[i] != rows[i-1] {
			if offsets = append(offsets, i); len(offsets) > most {
				return places
			}
		}
	}
	best := makeResults[E](g.scratch, (len(offsets)-1)*g.K)
	g.selectFrom(values, offsets, best)
	for run, start := range offsets[:len(offsets)-1] {
		if row, last := rows[start], run*g.K+g.K-1; best.indices[last] >= 0 {
			g.floors[row] = max(g.floors[row], K(simd.KeyOf(&g.order, best.values[last])))
		}
	}
	places = places[:0]
	for _, place := range best.indices {
		if place >= 0 {
			places = append(places, int32(place))
		}
	}
	return places
}

// selectFrom writes the best K of each segment of some values.
func (g *grouper[K, E]) selectFrom(values []E, offsets []int, best results[E]) {
	defer g.scratch.Release(g.scratch.Mark())
	segments := Segments{
		Ordering: g.Ordering, Input: array.Contiguous(unsafe.Pointer(unsafe.SliceData(values)), g.Input.DType, len(values)),
		Offsets: offsets, Values: unsafe.Pointer(&best.values[0]), Indices: unsafe.Pointer(&best.indices[0]),
	}
	selectSegments[E](&segments, g.scratch, 0, len(offsets)-1)
}

// empty gives a bin's rows the best of what they hold and of what waits.
func (g *grouper[K, E]) empty(bin int) {
	defer g.scratch.Release(g.scratch.Mark())
	first, k := bin<<g.binShift, g.K
	rows := min(1<<g.binShift, g.rows-first)
	output := results[E]{unsafe.Slice(&array.Slot[E](g.Values, g.first+first, k)[0], rows*k), unsafe.Slice(&array.Slot[int64](g.Indices, g.first+first, k)[0], rows*k)}
	members, offsets := g.sortByRow(g.waiting[bin*g.binRoom:][:g.filled[bin]], output, g.held[first:][:rows])
	g.selectFrom(members.values, offsets, output)
	for i := range rows {
		held := min(offsets[i+1]-offsets[i], k)
		places := output.indices[i*k:][:held]
		for j, member := range places {
			places[j] = members.indices[member]
		}
		if g.held[first+i] = held; held == k {
			floor := K(simd.KeyOf(&g.order, output.values[i*k+k-1]))
			g.floors[first+i] = floor + K(simd.One(!g.backwards && floor < simd.Highest[K]())) // Later values lose their ties.
		}
	}
	g.filled[bin] = 0
}

// sortByRow returns what some rows hold and what waits for them, as segments. Equal values lie in
// the order of their places.
func (g *grouper[K, E]) sortByRow(waiting []candidate[E], best results[E], held []int) (members results[E], offsets []int) {
	offsets, next := arena.Make[int](g.scratch, len(held)+1), arena.Make[int](g.scratch, len(held))
	clear(next)
	for i := range waiting {
		next[uint16(waiting[i].where)]++
	}
	offsets[0] = 0
	for row, count := range next {
		offsets[row+1] = offsets[row] + held[row] + count
	}
	members = makeResults[E](g.scratch, offsets[len(held)])
	for row, count := range held {
		heldFrom := offsets[row]
		if next[row] = heldFrom + count; g.backwards {
			heldFrom, next[row] = offsets[row+1]-count, heldFrom
		}
		if count > 0 {
			members.put(heldFrom, results[E]{best.values[row*g.K:], best.indices[row*g.K:]}.front(count))
		}
	}
	if g.backwards {
		slices.Reverse(waiting)
	}
	for _, c := range waiting {
		place := next[uint16(c.where)]
		members.values[place], members.indices[place], next[uint16(c.where)] = c.value, c.where>>binRowBits, place+1
	}
	return members, offsets
}

// rises reports whether values tend to beat earlier ones, near or far. They are then read from the
// end, so that the best raise the floors before the rest come. Ties count against that, since the
// earlier one wins them.
func (g *grouper[K, E]) rises() bool {
	const pairs = 128
	half, balance := g.Input.Shape[0]/2, 0
	keyAt := func(place int) int64 { return simd.KeyOf(&g.order, *array.At[E](vectorFrom(&g.Input, place), 0, 0)) }
	for i := 0; i < pairs && half >= groupChunk; i++ {
		place := engine.NewSampler(pairs, half, 0).Place(i)
		for _, later := range [...]int64{keyAt(place + 1), keyAt(place + half)} {
			balance += 4*cmp.Compare(later, keyAt(place)) - simd.One(later == keyAt(place))
		}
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
