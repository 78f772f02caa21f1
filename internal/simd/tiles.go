package simd

import (
	"unsafe"

	"pypto-go/internal/arena"
)

// MostLanes is the widest tile whose lanes make a LaneSet.
const MostLanes = 64

// LaneSet has a bit for each lane.
type LaneSet = uint64

// Line is one number for each lane.
type Line[K Key] [MostLanes]K

// LaneTile is lines of keys, in which each lane belongs to another row. One instruction then works on
// many short rows, which never need to meet. Kernels may use its lanes up to a multiple of Group.
//
// The keys of narrow elements lie at the top of their lanes, which leaves room for a tag.
type LaneTile[K Key] struct {
	first        *K
	pitch        int // the bytes from one line to the next
	lines, lanes int
}

// MakeTile returns a tile with any contents.
func MakeTile[K Key](scratch *arena.Arena, lines, lanes int) LaneTile[K] {
	pitch := RoundUp(lanes, Group)
	if lanes > MostLanes { // An odd number of cache lines apart, long lines do not compete for cache sets.
		pitch |= 64 / Size[K]()
	}
	return LaneTile[K]{unsafe.SliceData(arena.Make[K](scratch, max(lines, 1)*pitch)), pitch * Size[K](), lines, lanes}
}

// TileOf returns a tile of one line, whose lanes are a multiple of Group.
func TileOf[K Key](line []K) LaneTile[K] { return DenseTile(line, len(line)) }

// DenseTile returns the tile whose lines, of a multiple of Group, follow each other in keys.
func DenseTile[K Key](keys []K, lanes int) LaneTile[K] {
	require(lanes%Group == 0)
	return LaneTile[K]{&keys[0], lanes * Size[K](), len(keys) / lanes, lanes}
}

// Lines returns the number of lines.
func (t LaneTile[K]) Lines() int { return t.lines }

// Lanes returns the number of lanes.
func (t LaneTile[K]) Lanes() int { return t.lanes }

// Pitch returns the bytes from one line to the next.
func (t LaneTile[K]) Pitch() int { return t.pitch }

// At returns the place of a key. The caller vouches for it.
func (t LaneTile[K]) At(line, lane int) *K {
	return (*K)(unsafe.Add(unsafe.Pointer(t.first), line*t.pitch+lane*int(unsafe.Sizeof(*t.first))))
}

// Line returns a line, with the lanes that kernels may use.
func (t LaneTile[K]) Line(line int) []K {
	require(uint(line) < uint(t.lines))
	return unsafe.Slice(t.At(line, 0), (t.lanes+Group-1)&^(Group-1))
}

// Part returns count lines from first on.
func (t LaneTile[K]) Part(first, count int) LaneTile[K] {
	require(first|count >= 0 && first+count <= t.lines)
	return LaneTile[K]{(*K)(unsafe.Add(unsafe.Pointer(t.first), first*t.pitch)), t.pitch, count, t.lanes}
}

// Window returns count lanes from first on, a multiple of Group.
func (t LaneTile[K]) Window(first, count int) LaneTile[K] {
	require(first|count >= 0 && first%Group == 0 && first+count <= t.lanes)
	return LaneTile[K]{t.At(0, first), t.pitch, t.lines, count}
}

// Keys returns all the memory from the first key to the last.
func (t LaneTile[K]) Keys() []K { return unsafe.Slice(t.first, (t.lines-1)*t.pitch/Size[K]()+t.lanes) }

// Fill sets every key.
func (t LaneTile[K]) Fill(key K) {
	four := [4]K{key, key, key, key}
	for line := range t.lines {
		for lane := 0; lane < t.lanes; lane += Group {
			group := (*[Group / 4][4]K)(unsafe.Pointer(t.At(line, lane)))
			group[0], group[1], group[2], group[3] = four, four, four, four
		}
	}
}

func (t LaneTile[K]) address() unsafe.Pointer { return unsafe.Pointer(t.first) }

// spareBits returns the low bits of a tile's keys that are 0.
func spareBits[K Key, E Bits]() int { return 8 * (Size[K]() - Size[E]()) }

// Gather fills dst with the keys of equal stretches, of at least 4 elements, one after another. Each
// line of offsets has the bytes from src to a stretch, also in the lanes that only kernels use.
func Gather[K Key, E Bits](dst, offsets LaneTile[K], src *E, c *Codec, length int, ahead *Ahead) {
	require(Size[K]() == max(4, Size[E]()) && length >= 4 && offsets.lines > 0 && offsets.lines*length <= dst.lines && offsets.lanes == dst.lanes)
	if vectorised() {
		from, pace := ahead.take(offsets.lines * length * dst.lanes * Size[E]())
		gather(wholeVectors[K](length), Size[E](), One(c.float), dst.address(), unsafe.Pointer(src), offsets.address(), c,
			dst.pitch, offsets.pitch, offsets.lines, length, dst.lanes, from, pace)
		return
	}
	for stretch := range offsets.lines {
		for lane, offset := range offsets.Line(stretch)[:dst.lanes] {
			for i, element := range unsafe.Slice((*E)(unsafe.Add(unsafe.Pointer(src), offset)), length) {
				*dst.At(stretch*length+i, lane) = K(KeyOf(c, element)) << spareBits[K, E]()
			}
		}
	}
}

// wholeVectors returns 1 if stretches are best read by whole vectors, the last of them overlapping.
func wholeVectors[K Key](length int) int {
	lanes := VectorLanes(Size[K]())
	return One(sets[active].vectorBytes > 16 && length >= lanes && 4*RoundUp(length, lanes) <= 5*RoundUp(length, 4))
}

// Transpose copies the first length elements, at least 4, of count rows, at least a Group, that start
// step bytes apart. The i-th of each go side by side, pitch*i bytes after dst. K stands for any
// element of its size, and the caller vouches for the memory.
func Transpose[K Key](dst, src *K, count, length, step, pitch int) {
	size, lanes, same := Size[K](), Group, IntegerCodec(Size[K](), true, true)
	isStream := 0 < step && step <= length*size+64
	if isStream { // More rows that lie far apart would compete for the cache's sets.
		lanes = min(count&^(Group-1), MostLanes)
	}
	var offsets Line[K]
	for lane := range lanes {
		offsets[lane] = K(lane * step)
	}
	require(count >= Group && int(offsets[lanes-1]) == (lanes-1)*step)
	for next := 0; next < count; next += lanes {
		lanes = min(lanes, RoundUp(count-next, Group))
		first := min(next, count-lanes)
		to, from := LaneTile[K]{element[K](unsafe.Pointer(dst), first), pitch, length, lanes}, unsafe.Add(unsafe.Pointer(src), first*step)
		var ahead Ahead
		if isStream {
			ahead = Ahead{uintptr(from) + uintptr(max(lanes*step, PrefetchDistance/2)), fullPace}
		} else {
			Prefetch(uintptr(from)+uintptr(lanes*step), length*size, lanes, step)
		}
		if size == 4 {
			Gather(to, TileOf(offsets[:lanes]), (*uint32)(from), &same, length, &ahead)
		} else {
			Gather(to, TileOf(offsets[:lanes]), (*uint64)(from), &same, length, &ahead)
		}
	}
}

// Columns describes rows that lie side by side, one for each lane that kernels may use. The caller
// vouches for Block elements of each, Step bytes apart, for each line.
type Columns struct {
	Block, Step int
	Ahead       int // the bytes from each read to its prefetch
}

// ColumnMaxima fills dst with the best key of each block.
func ColumnMaxima[K Key, E Bits](dst LaneTile[K], src *E, c *Codec, s Columns) {
	require(Size[K]() == max(4, Size[E]()) && min(dst.lines, dst.lanes, s.Block) > 0)
	if vectorised() {
		columnMaxima(Size[E](), c.kind(), dst.address(), unsafe.Pointer(src), c, dst.pitch, dst.lines, s.Block, s.Step, dst.lanes, s.Ahead)
		return
	}
	for place := range dst.lines * s.Block {
		line := dst.Line(place / s.Block)
		for lane, element := range unsafe.Slice((*E)(unsafe.Add(unsafe.Pointer(src), place*s.Step)), dst.lanes) {
			if key := K(KeyOf(c, element)) << spareBits[K, E](); place%s.Block == 0 || key > line[lane] {
				line[lane] = key
			}
		}
	}
}

// Truncate replaces each lane's keys, from the line of its length on, with the lowest key.
func Truncate[K Key](keys LaneTile[K], lengths *Line[K]) {
	first := keys.lines
	for _, length := range lengths[:keys.lanes] {
		first = min(first, int(max(length, 0)))
	}
	if vectorised() && first < keys.lines {
		truncate(Size[K](), unsafe.Pointer(keys.At(first, 0)), unsafe.Pointer(lengths), keys.pitch, first, keys.lines-first, keys.lanes)
		return
	}
	for lane, length := range lengths[:keys.lanes] {
		for line := int(max(length, 0)); line < keys.lines; line++ {
			*keys.At(line, lane) = Lowest[K]()
		}
	}
}
