package simd

import "unsafe"

// The primitives that rank the lanes of a tile. The tiles of one call have the same lanes.

// TopLines returns the lines that Top writes to give the best k, and the number of which its input
// must have a multiple.
func TopLines(k int) (lines, unit int) {
	switch {
	case k > 2*widestTop:
		return RoundUp(k, widestTop), widestTop
	case k > widestTop:
		return RoundUp(k, widestTop/2), widestTop
	case k > widestTop/2:
		lines = RoundUp(k, widestTop/4)
		return lines, lines &^ (widestTop/2 - 1)
	}
	return powerFrom(k), max(powerFrom(k), fewestLines)
}

// Tagging says how Top makes a word of the key in line i: key&Keep | (FirstTag - i*TagStep).
type Tagging[K Key] struct{ Keep, FirstTag, TagStep K }

// Top fills dst, whose lines are from TopLines, with the greatest words of each lane, greatest first.
func Top[K Key](dst, keys LaneTile[K], t Tagging[K], ahead *Ahead) {
	lines, unit := TopLines(dst.lines)
	require(lines == dst.lines && lines <= keys.lines && keys.lines&(unit-1) == 0 && dst.lanes == keys.lanes)
	if vectorised() {
		from, pace := ahead.take(keys.lines * keys.lanes * Size[K]())
		top(Size[K](), min(lines, 3*widestTop), dst.address(), keys.address(), dst.pitch, keys.pitch, keys.lines, lines/widestTop, keys.lanes,
			int64(t.Keep), int64(t.FirstTag), int64(t.TagStep), from, pace)
		return
	}
	for lane := range keys.lanes {
		for i := range keys.lines {
			word := *keys.At(i, lane)&t.Keep | (t.FirstTag - K(i)*t.TagStep)
			insertInLane(dst, lane, i, word, func(held K) bool { return held < word })
		}
	}
}

// insertInLane puts a word in its place among those that a lane holds, if that is inside the tile.
func insertInLane[K Key](dst LaneTile[K], lane, held int, word K, passes func(K) bool) {
	place := min(held, dst.lines)
	for ; place > 0 && passes(*dst.At(place-1, lane)); place-- {
		if place < dst.lines {
			*dst.At(place, lane) = *dst.At(place-1, lane)
		}
	}
	if place < dst.lines {
		*dst.At(place, lane) = word
	}
}

// Insert fills dst, up to WidestInsertion lines, with the inverted numbers of the best lines in each
// lane, best first. The earlier line wins a tie.
func Insert[K Key](dst, keys LaneTile[K], ahead *Ahead) {
	require(uint(dst.lines-1) < WidestInsertion && dst.lines <= keys.lines && dst.lanes == keys.lanes)
	if vectorised() {
		from, pace := ahead.take(keys.lines * keys.lanes * Size[K]())
		insert(Size[K](), dst.lines, dst.address(), keys.address(), dst.pitch, keys.pitch, keys.lines, keys.lanes, from, pace)
		return
	}
	for lane := range keys.lanes {
		for i := range keys.lines {
			key := *keys.At(i, lane)
			insertInLane(dst, lane, i, ^K(i), func(held K) bool { return *keys.At(int(^held), lane) < key })
		}
	}
}

// Crowded checks words from Top, of which only the bits of keep are their keys'. It returns the lanes
// in which fewer than losers of keys are less than those bits of the last word.
func Crowded[K Key](words, keys LaneTile[K], losers int, keep K) (set LaneSet) {
	require(words.lines > 0 && keys.lines > 0 && words.lanes == keys.lanes && keys.lanes <= MostLanes)
	last := words.Line(words.lines - 1)
	if stride := 1 + (fewestLines-1)*One(keys.lines%fewestLines == 0); vectorised() {
		return crowded(Size[K](), stride, address(last), keys.address(), keys.pitch, keys.lines, losers, keys.lanes, int64(keep)) & (1<<keys.lanes - 1)
	}
	for lane, word := range last[:keys.lanes] {
		less := 0
		for i := range keys.lines {
			less += One(*keys.At(i, lane) < word&keep)
		}
		set |= LaneSet(One(less < losers)) << lane
	}
	return set
}

// Mixed returns the lanes in which the keys that agree with the last word, in the bits of keep, are
// not all equal. There is such a key in each lane, and keep has the top bit.
func Mixed[K Key](words, keys LaneTile[K], keep K) (set LaneSet) {
	require(words.lines > 0 && keys.lines > 0 && words.lanes == keys.lanes && keys.lanes <= MostLanes && keep < 0)
	last := words.Line(words.lines - 1)
	if vectorised() {
		return mixed(Size[K](), address(last), keys.address(), keys.pitch, keys.lines, keys.lanes, int64(keep)) & (1<<keys.lanes - 1)
	}
	for lane, word := range last[:keys.lanes] {
		some, all := K(0), ^K(0)
		for i := range keys.lines {
			if key := *keys.At(i, lane); key&keep == word&keep {
				some, all = some|key, all&key
			}
		}
		set |= LaneSet(One(some != all)) << lane
	}
	return set
}

// Blurred returns the lanes in which two neighbouring words agree in the bits of keep, although the
// same lines of exact differ. Where exact agrees, so must the words. A line of exact that differs from
// the last only in the settled bits counts as equal to it.
func Blurred[K Key](words, exact LaneTile[K], keep, settled K) (set LaneSet) {
	require(words.lines > 0 && words.lines == exact.lines && words.lanes == exact.lanes && words.lanes <= MostLanes)
	if vectorised() && words.lines > 1 {
		return blurred(Size[K](), One(exact != words || settled != 0), words.address(), exact.address(), words.pitch, exact.pitch, words.lines-1, words.lanes, int64(keep), int64(settled)) & (1<<words.lanes - 1)
	}
	for lane := range words.lanes {
		floor := *exact.At(exact.lines-1, lane) | settled
		for i := range words.lines - 1 {
			differ := max(*exact.At(i, lane), floor) != max(*exact.At(i+1, lane), floor)
			set |= LaneSet(One(*words.At(i, lane)&keep <= *words.At(i+1, lane) && differ)) << lane
		}
	}
	return set
}

// Distances returns the bits that are set in any key less base. The tile has at least a Group of lanes.
func Distances[K Key](keys LaneTile[K], base K) (bits K) {
	require(keys.lines > 0 && keys.lanes >= Group)
	if vectorised() {
		return K(distances(Size[K](), keys.address(), keys.pitch, keys.lines, keys.lanes, int64(base)))
	}
	for line := range keys.lines {
		for _, key := range keys.Line(line)[:keys.lanes] {
			bits |= key - base
		}
	}
	return bits
}

// Rebase writes -1 for a key below its lane's floor and 0 for one on it. Above, it writes 1 more
// than the distance, shifted right. It then shifts all of these left by lift.
func Rebase[K Key](dst, keys LaneTile[K], floors, shifts *Line[K], lift int) {
	require(keys.lines > 0 && dst.lines >= keys.lines && dst.lanes == keys.lanes && keys.lanes <= MostLanes)
	if vectorised() {
		rebase(Size[K](), dst.address(), keys.address(), unsafe.Pointer(floors), unsafe.Pointer(shifts), dst.pitch, keys.pitch, keys.lines, keys.lanes, lift)
		return
	}
	for i := range keys.lines {
		for lane, key := range keys.Line(i)[:keys.lanes] {
			height := K(-1)
			if key >= floors[lane] {
				height = K(unsigned(key-floors[lane])>>shifts[lane]) + K(One(key > floors[lane]))
			}
			*dst.At(i, lane) = height << lift
		}
	}
}

// Untag fills dst with base + tag<<lift for each word, which has its tag, inverted, in mask. bases
// is a line.
func Untag[K Key](dst, words LaneTile[K], mask K, lift int, bases []K) {
	require(dst.lines > 0 && words.lines >= dst.lines && dst.lanes == words.lanes && len(bases) >= RoundUp(dst.lanes, Group))
	if vectorised() {
		untag(Size[K](), dst.address(), words.address(), address(bases), dst.pitch, words.pitch, dst.lines, dst.lanes, lift, int64(mask))
		return
	}
	for i := range dst.lines {
		for lane, word := range words.Line(i)[:dst.lanes] {
			*dst.At(i, lane) = bases[lane] + ^word&mask<<lift
		}
	}
}

// MeasureRuns takes the keys that sorted words stand for. A run is words that agree in the bits of
// keep. It replaces each key with its distance from the first of its run, less fall for each line
// before that one, and shifts it left by lift.
func MeasureRuns[K Key](keys, words LaneTile[K], keep, fall K, lift int) {
	require(keys.lines > 0 && words.lines >= keys.lines && keys.lanes == words.lanes)
	if vectorised() {
		measureRuns(Size[K](), keys.address(), words.address(), keys.pitch, words.pitch, keys.lines, keys.lanes, lift, int64(keep), int64(fall))
		return
	}
	for lane := range keys.lanes {
		var base K
		for i := range keys.lines {
			if i == 0 || (*words.At(i, lane)^*words.At(i-1, lane))&keep != 0 {
				base = *keys.At(i, lane) + K(i)*fall
			}
			*keys.At(i, lane) = (*keys.At(i, lane) - base) << lift
		}
	}
}

// Locate turns count lines of places within consecutive blocks, of a power of two, into places from
// each block's start. It may use the lines after them, up to a multiple of 4.
func Locate[K Key](places, starts LaneTile[K], count, block int) {
	require(count > 0 && RoundUp(count, fewestLines) <= places.lines && starts.lines > 0 && places.lanes == starts.lanes)
	if vectorised() {
		locate(Size[K](), places.address(), starts.address(), places.pitch, starts.pitch, count, starts.lines, block, places.lanes)
		return
	}
	for i := range count {
		for lane, place := range places.Line(i)[:places.lanes] {
			*places.At(i, lane) = starts.Line(int(place) / block)[lane] + place%K(block)
		}
	}
}
