package simd

import (
	"cmp"
	"unsafe"
)

// Line is one key of each of Group rows. A tile, a slice of lines, lets one instruction work on
// many short rows, which never need to meet. A set of lanes is a bit for each.
type Line[K Key] [Group]K

// Stretches says what Gather reads: Length elements, at least 4, from each offset in bytes.
type Stretches[K Key] struct {
	Offsets       []Line[K]
	Length, Lanes int
	Ahead         uintptr // the src of a later call, to prefetch from, or 0
}

// Gather writes the keys of each stretch to the lanes of consecutive lines. Lanes from s.Lanes on
// get anything, but the caller vouches for their offsets too.
func Gather[K Key, E Bits](dst []Line[K], src *E, c *Codec, s *Stretches[K]) {
	require(Size[K]() == max(4, Size[E]()) && s.Length >= 4 && len(s.Offsets) > 0 && len(s.Offsets)*s.Length <= len(dst) &&
		uint(s.Lanes-1) < Group)
	if vectorised() {
		gather(wholeVectors[K](s.Length), Size[E](), one(c.float), address(dst), unsafe.Pointer(src), c, address(s.Offsets),
			len(s.Offsets), s.Length, s.Lanes, Size[Line[K]](), cmp.Or(s.Ahead, uintptr(unsafe.Pointer(src))))
		return
	}
	for stretch, offsets := range s.Offsets {
		for lane, offset := range offsets[:s.Lanes] {
			for i, element := range unsafe.Slice((*E)(unsafe.Add(unsafe.Pointer(src), offset)), s.Length) {
				dst[stretch*s.Length+i][lane] = K(KeyOf(c, element))
			}
		}
	}
}

// wholeVectors returns 1 if stretches are best read by whole vectors, the last of them overlapping.
func wholeVectors[K Key](length int) int {
	lanes := sets[active].vectorBytes / Size[K]()
	return one(sets[active].vectorBytes > 16 && length >= lanes && 4*RoundUp(length, lanes) <= 5*RoundUp(length, 4))
}

// Transpose copies the first length elements, at least 4, of a Group of rows that start step bytes
// apart. The i-th of each go side by side, pitch*i bytes after dst. K stands for any element of its
// size, and the caller vouches for the memory.
func Transpose[K Key](dst, src *K, length, step, pitch int) {
	var offsets Line[K]
	for lane := range offsets {
		offsets[lane] = K(lane * step)
	}
	require(length >= 4 && int(offsets[Group-1]) == (Group-1)*step)
	if vectorised() {
		gather(wholeVectors[K](length), Size[K](), 0, unsafe.Pointer(dst), unsafe.Pointer(src), new(Codec), unsafe.Pointer(&offsets),
			1, length, Group, pitch, uintptr(unsafe.Pointer(src))+uintptr(Group*step))
		return
	}
	for lane, offset := range offsets {
		for i, element := range unsafe.Slice((*K)(unsafe.Add(unsafe.Pointer(src), offset)), length) {
			(*Line[K])(unsafe.Add(unsafe.Pointer(dst), i*pitch))[lane] = element
		}
	}
}

// Columns describes rows that lie side by side: Group of them for each tile. The caller vouches for
// Blocks times Block elements of each, Step bytes apart.
type Columns struct {
	Tiles, TileLines    int // TileLines is the distance between two tiles
	Blocks, Block, Step int
	Ahead               int // the bytes from each read to its prefetch
}

// ColumnMaxima writes the best key of each block to a line of its row's tile.
func ColumnMaxima[K Key, E Bits](dst []Line[K], src *E, c *Codec, s *Columns) {
	require(Size[K]() == max(4, Size[E]()) && min(s.Tiles, s.Blocks, s.Block) > 0 && s.TileLines >= 0 &&
		(s.Tiles-1)*s.TileLines+s.Blocks <= len(dst))
	if vectorised() {
		columnMaxima(Size[E](), one(c.float), address(dst), unsafe.Pointer(src), c,
			s.Blocks, s.Block, s.Step, s.Tiles, s.TileLines*Size[Line[K]](), s.Ahead)
		return
	}
	for place := range s.Blocks * s.Block {
		for row, element := range unsafe.Slice((*E)(unsafe.Add(unsafe.Pointer(src), place*s.Step)), s.Tiles*Group) {
			best := &dst[row/Group*s.TileLines+place/s.Block][row%Group]
			if key := K(KeyOf(c, element)); place%s.Block == 0 || key > *best {
				*best = key
			}
		}
	}
}

// Truncate replaces each lane's keys, from the line of its length on, with filler.
func Truncate[K Key](keys []Line[K], lengths *Line[K], filler K) {
	first := len(keys)
	for _, length := range lengths {
		first = min(first, int(max(length, 0)))
	}
	if vectorised() && first < len(keys) {
		truncate(Size[K](), address(keys[first:]), unsafe.Pointer(lengths), first, len(keys)-first, int64(filler))
		return
	}
	for line := first; line < len(keys); line++ {
		for lane, length := range lengths {
			if K(line) >= length {
				keys[line][lane] = filler
			}
		}
	}
}

// TopLines returns the lines that Top writes to give the best k, and the number of which its input
// must have a multiple.
func TopLines(k int) (lines, unit int) {
	if k > widestTop {
		return RoundUp(k, widestTop), widestTop
	}
	return powerFrom(k), max(powerFrom(k), fewestLines)
}

// Tagging says how Top makes a word of the key in line i: key<<Lift&Keep | (FirstTag - i*TagStep).
type Tagging[K Key] struct {
	Lift                    int
	Keep, FirstTag, TagStep K
}

// Top fills dst, of a length from TopLines, with the greatest words of each of the first lanes,
// greatest first.
func Top[K Key](dst, keys []Line[K], lanes int, t Tagging[K]) {
	lines, unit := TopLines(len(dst))
	require(lines == len(dst) && lines <= len(keys) && len(keys)&(unit-1) == 0 && uint(lanes-1) < Group)
	if vectorised() {
		top(Size[K](), min(lines, 2*widestTop), address(dst), address(keys), len(keys), lines/widestTop, lanes,
			t.Lift, int64(t.Keep), int64(t.FirstTag), int64(t.TagStep))
		return
	}
	for lane := range lanes {
		for i := range keys {
			word, place := keys[i][lane]<<t.Lift&t.Keep|(t.FirstTag-K(i)*t.TagStep), min(i, lines)
			for ; place > 0 && dst[place-1][lane] < word; place-- {
				if place < lines {
					dst[place][lane] = dst[place-1][lane]
				}
			}
			if place < lines {
				dst[place][lane] = word
			}
		}
	}
}

// Insert fills dst, up to WidestInsertion lines, with the inverted numbers of the best lines in each
// of the first lanes, best first. The earlier line wins a tie.
func Insert[K Key](dst, keys []Line[K], lanes int) {
	require(uint(len(dst)-1) < WidestInsertion && len(dst) <= len(keys) && uint(lanes-1) < Group)
	if vectorised() {
		insert(Size[K](), len(dst), address(dst), address(keys), len(keys), lanes)
		return
	}
	for lane := range lanes {
		for i := range keys {
			place := min(i, len(dst))
			for ; place > 0 && keys[^dst[place-1][lane]][lane] < keys[i][lane]; place-- {
				if place < len(dst) {
					dst[place][lane] = dst[place-1][lane]
				}
			}
			if place < len(dst) {
				dst[place][lane] = ^K(i)
			}
		}
	}
}

// Doubts checks words from Top, of which only the bits of keep are their keys'. It returns the lanes
// that are crowded, as fewer than losers of keys are less than those bits of the last word, and the
// lanes that are blurred: two neighbouring words agree in those bits, although the same lines of
// exact differ. Either of keys and exact may be empty. Where exact agrees, so must the words.
func Doubts[K Key](words, exact, keys []Line[K], losers int, keep K) (crowded, blurred int) {
	require(len(words) > 0 && len(exact) <= len(words))
	pairs := max(0, len(exact)-1)
	if vectorised() {
		return doubts(Size[K](), address(words), address(exact), address(keys), len(words)-1, pairs, len(keys), losers, int64(keep))
	}
	for lane, last := range &words[len(words)-1] {
		less := 0
		for i := range keys {
			less += one(keys[i][lane] < last&keep)
		}
		crowded |= one(less < losers) << lane
		for i := range pairs {
			blurred |= one(words[i][lane]&keep <= words[i+1][lane] && exact[i][lane] != exact[i+1][lane]) << lane
		}
	}
	return crowded, blurred
}

// Rebase writes -1 for a key below its lane's floor and 0 for one on it. Above, it writes 1 more
// than the distance, shifted right.
func Rebase[K Key](dst, keys []Line[K], floors, shifts *Line[K]) {
	require(len(keys) > 0 && len(dst) >= len(keys))
	if vectorised() {
		rebase(Size[K](), address(dst), address(keys), unsafe.Pointer(floors), unsafe.Pointer(shifts), len(keys))
		return
	}
	for i := range keys {
		for lane, key := range &keys[i] {
			if dst[i][lane] = -1; key >= floors[lane] {
				dst[i][lane] = K(unsigned(key-floors[lane])>>shifts[lane]) + K(one(key > floors[lane]))
			}
		}
	}
}

// Untag writes base + tag<<lift for each word, which has its tag, inverted, in mask<<shift.
func Untag[K Key](dst, words []Line[K], shift int, mask K, lift int, bases *Line[K]) {
	require(len(dst) > 0 && len(words) >= len(dst))
	if vectorised() {
		untag(Size[K](), address(dst), address(words), unsafe.Pointer(bases), len(dst), shift, lift, int64(mask))
		return
	}
	for i := range dst {
		for lane, word := range &words[i] {
			dst[i][lane] = bases[lane] + ^word>>shift&mask<<lift
		}
	}
}

// Locate turns places within consecutive blocks, of a power of two, into places from each block's
// start. It does the first lanes, and uses the spare capacity of places, up to a multiple of 4.
func Locate[K Key](places, starts []Line[K], block, lanes int) {
	require(len(places) > 0 && RoundUp(len(places), fewestLines) <= cap(places) && len(starts) > 0 && uint(lanes-1) < Group)
	if vectorised() {
		locate(Size[K](), address(places), address(starts), len(places), len(starts), block, lanes)
		return
	}
	for i := range places {
		for lane, place := range places[i][:lanes] {
			places[i][lane] = starts[int(place)/block][lane] + place%K(block)
		}
	}
}
