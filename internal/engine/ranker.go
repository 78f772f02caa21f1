package engine

import (
	"math/bits"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

// ranker finds the best k lines in each lane of one tile after another.
//
// A sorting network on bare keys costs two instructions for a comparison, and five if it carries
// positions along. So the line's number takes the place of each key's low bits. That is exact for
// narrow elements, and mostly right for others: a check tells, and where it fails the tile is
// ranked again in a way that loses nothing. The smallest k do carry positions.
type ranker[K simd.Key] struct {
	k, count    int // count is the lines that hold keys
	padded      int
	lines, unit int // of simd.TopLines
	tagBits     int
	narrow      bool // whether the keys have room for the tags

	words, exact, rebased simd.LaneTile[K]

	caution, cautious int  // how many tiles get no guess after the next wrong one, and now
	coarse            bool // whether rankCoarse has served every tile since that guess
	tangled           bool // whether the last mend needed sortRuns
}

// reset readies a ranker for the keys of elements of size bytes.
func (r *ranker[K]) reset(scratch *arena.Arena, count, lanes, k, size int) {
	r.lines, r.unit = simd.TopLines(k)
	r.k, r.count, r.padded, r.narrow = k, count, simd.RoundUp(count, r.unit), size < 4
	r.tagBits = tagBits(r.padded)
	room := simd.RoundUp(r.lines, r.unit)
	all := simd.MakeTile[K](scratch, 2*room+r.padded, lanes)
	r.words, r.exact, r.rebased = all.Part(0, room), all.Part(room, room), all.Part(2*room, r.padded)
}

func (r *ranker[K]) tagMask() K { return 1<<r.tagBits - 1 }

// makeTile returns room for keys, with its padding in place.
func (r *ranker[K]) makeTile(scratch *arena.Arena, lanes int) simd.LaneTile[K] {
	keys := simd.MakeTile[K](scratch, r.padded, lanes)
	keys.Part(r.count, r.padded-r.count).Fill(simd.Lowest[K]())
	return keys
}

// listLines writes, for each of the first ranks, base + its line<<lift.
func (r *ranker[K]) listLines(dst simd.LaneTile[K], lift int, bases []K) {
	simd.Untag(dst, r.words, r.tagMask(), lift, bases)
}

// rank fills words from a tile of makeTile: best first, or else in the order of the lines.
func (r *ranker[K]) rank(keys simd.LaneTile[K], bestFirst bool, ahead *simd.Ahead) {
	switch {
	case r.k <= alwaysInserted || r.k <= simd.WidestInsertion && !r.narrow && (r.cautious > 0 || r.count <= fewLines):
		r.cautious--
		simd.Insert(r.words.Part(0, r.k), keys.Part(0, r.count), ahead)
	case r.narrow:
		r.top(keys, ahead)
	case r.cautious > 0:
		r.cautious--
		r.rankExactly(keys, bestFirst, ahead)
	case r.guess(keys, bestFirst, ahead):
		r.caution /= 2
	default:
		r.cautious, r.caution = r.caution, min(2*r.caution+1, mostCaution)
		r.coarse, r.tangled = true, false
		if r.k <= simd.WidestInsertion {
			simd.Insert(r.words.Part(0, r.k), keys.Part(0, r.count), new(simd.Ahead))
		} else {
			r.rankExactly(keys, bestFirst, new(simd.Ahead))
		}
	}
	if !bestFirst && r.k > 1 {
		r.sortByLine()
	}
}

func (r *ranker[K]) top(keys simd.LaneTile[K], ahead *simd.Ahead) {
	simd.Top(r.words.Part(0, r.lines), keys, simd.Tagging[K]{Keep: ^r.tagMask(), FirstTag: r.tagMask(), TagStep: 1}, ahead)
}

// guess ranks by the keys' high bits, and reports whether that was enough.
func (r *ranker[K]) guess(keys simd.LaneTile[K], bestFirst bool, ahead *simd.Ahead) bool {
	r.top(keys, ahead)
	winners, keep := r.words.Part(0, r.k), ^r.tagMask()
	rivals, losers := keys.Part(0, r.count), r.count-r.k
	if r.k < r.lines { // The word past the k-th stands for all the keys that lost.
		rivals, losers = r.words.Part(r.k, 1), 1
	}
	crowded, blurred := r.k < r.count && simd.Crowded(winners, rivals, losers, keep) != 0, simd.LaneSet(0)
	if bestFirst && !crowded {
		blurred = simd.Blurred(winners, winners, keep, 0)
	}
	if few := keys.Lanes()/lanesPerRepair + 1; crowded || bits.OnesCount64(blurred) > few {
		if r.k <= simd.WidestInsertion { // Carrying positions costs no more than the next check.
			return false
		}
		// Masks and zeros tie with the k-th in all their bits, and then the tags have them in order.
		mixed := simd.Mixed(winners, keys.Part(0, r.count), keep) != 0
		if bestFirst && !mixed {
			blurred = simd.Blurred(winners, winners, keep, ^keep)
		}
		if crowded && mixed || bits.OnesCount64(blurred) > few {
			return false
		}
	}
	r.mend(keys, blurred)
	return true
}

// rankExactly finds the best keys first. It then measures keys from the k-th, which leaves the
// tags room, or else room to tell the winners from all others.
func (r *ranker[K]) rankExactly(keys simd.LaneTile[K], bestFirst bool, ahead *simd.Ahead) {
	if r.coarse = r.coarse && keys.Lanes() >= simd.Group && r.rankCoarse(keys, ahead); r.coarse {
		return
	}
	if r.tangled && r.k == r.count { // No key can be missed, and sortRuns needs no more.
		r.top(keys, ahead)
		r.sortRuns(keys)
		return
	}
	simd.Top(r.exact.Part(0, r.lines), keys, simd.Tagging[K]{Keep: -1}, ahead)
	var floors, shifts simd.Line[K]
	copy(floors[:], r.exact.Line(r.k-1))
	shifted := K(0)
	for lane, best := range r.exact.Line(0)[:keys.Lanes()] {
		shifts[lane] = K(max(0, keyBits(floors[lane], best)-r.room()))
		shifted |= shifts[lane]
	}
	simd.Rebase(r.rebased, keys, &floors, &shifts, r.tagBits)
	r.top(r.rebased, new(simd.Ahead))
	if bestFirst && shifted != 0 {
		r.mend(keys, simd.Blurred(r.words.Part(0, r.k), r.exact.Part(0, r.k), ^r.tagMask(), 0))
	}
}

// room returns the bits of a distance that simd.Rebase may leave beside a tag.
func (r *ranker[K]) room() int { return 8*simd.Size[K]() - 2 - r.tagBits }

// rankCoarse serves a tile whose keys have bits to spare, at the bottom as floats that were once
// narrower or at the top as small integers. It reports whether this is one.
func (r *ranker[K]) rankCoarse(keys simd.LaneTile[K], ahead *simd.Ahead) bool {
	base := *keys.At(0, 0) - 1<<(r.room()-1)
	switch distances := simd.Distances(keys.Part(0, r.count), base); {
	case distances&r.tagMask() == 0:
		r.top(keys, ahead)
	case distances>>r.room() == 0 && base < *keys.At(0, 0) && base+1<<r.room() > base:
		var floors, shifts simd.Line[K]
		simd.TileOf(floors[:]).Fill(base)
		simd.Rebase(r.rebased, keys, &floors, &shifts, r.tagBits)
		r.top(r.rebased, ahead)
	default:
		return false
	}
	return true
}

// sortByLine sorts the first k words by their tags alone.
func (r *ranker[K]) sortByLine() {
	r.words.Part(r.k, r.words.Lines()-r.k).Fill(0)
	simd.Top(r.exact.Part(0, r.lines), r.words, simd.Tagging[K]{Keep: r.tagMask()}, new(simd.Ahead))
	r.words, r.exact = r.exact, r.words
}

// keyBits returns the bits of the distance from one key up to another.
func keyBits[K simd.Key](low, high K) int { return bits.Len64(simd.Distance(low, high)) }
