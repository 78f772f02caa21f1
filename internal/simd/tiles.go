package simd

import "unsafe"

// Line is one key of each of Group rows. A tile, a slice of lines, lets one instruction work on
// many short rows, which never need to meet. A set of lanes is a bit for each.
type Line[K Key] [Group]K

// Stretches says what Gather reads: Length elements, at least 4, from each offset in bytes.
type Stretches[K Key] struct {
	Offsets       []Line[K]
	Length, Lanes int
	Ahead         uintptr // where to prefetch as many bytes as are read
}

// Gather writes the keys of each stretch to the lanes of consecutive lines. Lanes from s.Lanes on
// get anything, but the caller vouches for their offsets too.
func Gather[K Key, E Bits](dst []Line[K], src *E, c *Codec, s *Stretches[K]) {
	require(Size[K]() == max(4, Size[E]()) && s.Length >= 4 && len(s.Offsets) > 0 && len(s.Offsets)*s.Length <= len(dst) &&
		uint(s.Lanes-1) < Group)
	if vectorised() {
		gather(Size[E](), one(c.float), address(dst), unsafe.Pointer(src), c, address(s.Offsets), len(s.Offsets), s.Length, s.Lanes, s.Ahead)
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
// greatest first. It prefetches as many bytes as it reads from ahead on.
func Top[K Key](dst, keys []Line[K], lanes int, t Tagging[K], ahead uintptr) {
	lines, unit := TopLines(len(dst))
	require(lines == len(dst) && lines <= len(keys) && len(keys)&(unit-1) == 0 && uint(lanes-1) < Group)
	if vectorised() {
		top(Size[K](), min(lines, 2*widestTop), address(dst), address(keys), len(keys), lines/widestTop, lanes,
			t.Lift, int64(t.Keep), int64(t.FirstTag), int64(t.TagStep), ahead)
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

// Crowded returns the lanes in which fewer than losers keys are less than last&keep.
func Crowded[K Key](keys []Line[K], last *Line[K], losers int, keep K) (lanes int) {
	require(len(keys) > 0)
	if vectorised() {
		return crowded(Size[K](), address(keys), unsafe.Pointer(last), len(keys), losers, int64(keep))
	}
	for lane, word := range last {
		less := 0
		for i := range keys {
			less += one(keys[i][lane] < word&keep)
		}
		lanes |= one(less < losers) << lane
	}
	return lanes
}

// Blurred returns the lanes in which two neighbouring words, which are sorted, agree in the bits of
// keep although the keys in the same places differ. Equal keys have words that agree.
func Blurred[K Key](words, keys []Line[K], keep K) (lanes int) {
	require(len(words) > 1 && len(keys) >= len(words))
	if vectorised() {
		return blurred(Size[K](), address(words), address(keys), len(words)-1, int64(keep))
	}
	for i := range words[1:] {
		for lane := range Group {
			lanes |= one(words[i][lane]&keep <= words[i+1][lane] && keys[i][lane] != keys[i+1][lane]) << lane
		}
	}
	return lanes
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
