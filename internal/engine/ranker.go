package engine

import (
	"math/bits"
	"unsafe"

	"pypto-go/internal/arena"
	"pypto-go/internal/simd"
)

const (
	// mostRepairs is the lanes of a tile whose order is quicker to mend one by one.
	mostRepairs = 3
	// mostMoves is the steps, beyond one for each word, after which mending a lane gives way to a sort.
	mostMoves = 8
	// fewLines is a tile so short that a check would cost more than carrying positions along.
	fewLines = 12
	// mostCaution is the tiles that are ranked exactly before a guess is tried again.
	mostCaution = 63
)

// ranker finds the best k lines in each lane of one tile after another.
//
// A sorting network on bare keys costs two instructions for a comparison, and five if it carries
// positions along. So the line's number takes the place of each key's low bits. That is exact for
// narrow elements, and mostly right for others: a check tells, and where it fails the tile is
// ranked again in a way that loses nothing. The smallest k do carry positions.
type ranker[K simd.Key] struct {
	scratch   *arena.Arena
	k, count  int // count is the lines that hold keys
	padded    int
	tagBits   int
	spareBits int // the unused top bits of a key

	words          []simd.Line[K]
	exact, rebased []simd.Line[K]
	shift          int // of the tags in words

	caution, cautious int  // how many tiles get no guess after the next wrong one, and now
	coarse            bool // whether rankCoarse has served every tile since that guess
}

// newRanker returns a ranker for the keys of elements of size bytes.
func newRanker[K simd.Key](scratch *arena.Arena, count, k, size int) ranker[K] {
	lines, unit := simd.TopLines(k)
	r := ranker[K]{
		scratch: scratch, k: k, count: count, padded: simd.RoundUp(count, unit),
		spareBits: 8 * (simd.Size[K]() - size),
	}
	r.tagBits = bits.Len(uint(r.padded - 1))
	all := arena.Make[simd.Line[K]](scratch, 2*max(lines, unit)+r.padded)
	room := max(lines, unit)
	r.words, r.exact, r.rebased = all[:lines:room], all[room:][:lines:room], all[2*room:]
	return r
}

// worst returns the key that no element's is below. It may be lifted by spareBits.
func (r *ranker[K]) worst() K { return simd.Lowest[K]() >> r.spareBits }

func (r *ranker[K]) tagMask() K { return 1<<r.tagBits - 1 }

// makeTiles returns room for tiles, each padded lines long, with their padding in place.
func (r *ranker[K]) makeTiles(scratch *arena.Arena, count, stride int) []simd.Line[K] {
	tiles := arena.Make[simd.Line[K]](scratch, count*stride)
	if r.count == r.padded {
		return tiles
	}
	var padding simd.Line[K]
	for lane := range padding {
		padding[lane] = r.worst()
	}
	for first := 0; first < len(tiles); first += stride {
		for line := r.count; line < r.padded; line++ {
			tiles[first+line] = padding
		}
	}
	return tiles
}

// line returns the number of the line that has a rank in a lane.
func (r *ranker[K]) line(rank, lane int) int {
	return int(^r.words[rank][lane] >> r.shift & r.tagMask())
}

// listLines writes, for each of the first ranks, base + its line<<lift.
func (r *ranker[K]) listLines(dst []simd.Line[K], lift int, bases *simd.Line[K]) {
	simd.Untag(dst, r.words, r.shift, r.tagMask(), lift, bases)
}

// rank fills words for the first lanes of a tile: best first, or else in the order of the lines.
func (r *ranker[K]) rank(keys []simd.Line[K], lanes int, bestFirst bool) {
	keys, r.shift = keys[:r.padded], 0
	switch {
	case r.k <= 2 || r.k <= simd.WidestInsertion && r.spareBits < r.tagBits && (r.cautious > 0 || r.count <= fewLines):
		r.cautious--
		simd.Insert(r.words[:r.k], keys[:r.count], lanes)
	case r.spareBits >= r.tagBits:
		r.top(keys, lanes, r.spareBits)
	case r.cautious > 0 || r.spareBits > 0:
		r.cautious--
		r.rankExactly(keys, lanes, bestFirst)
	case r.guess(keys, lanes, bestFirst):
		r.caution /= 2
	default:
		r.cautious, r.caution = r.caution, min(2*r.caution+1, mostCaution)
		r.coarse = true
		r.rankExactly(keys, lanes, bestFirst)
	}
	if !bestFirst && r.k > 1 {
		r.sortByLine(lanes)
	}
}

func (r *ranker[K]) top(keys []simd.Line[K], lanes, lift int) {
	simd.Top(r.words, keys, lanes, simd.Tagging[K]{Lift: lift, Keep: ^r.tagMask(), FirstTag: r.tagMask(), TagStep: 1})
}

// guess ranks by the keys' high bits, and reports whether that was enough.
func (r *ranker[K]) guess(keys []simd.Line[K], lanes int, bestFirst bool) bool {
	r.top(keys, lanes, 0)
	// The words past the k-th, if there are any, stand for all the keys that lost.
	winners, rivals, losers := r.words[:r.k], keys[:r.count], r.count-r.k
	if r.k < len(r.words) || losers == 0 {
		losers = min(losers, 1)
		rivals = r.words[r.k:][:losers]
	}
	var ordered []simd.Line[K]
	if bestFirst {
		ordered = winners
	}
	crowded, blurred := simd.Doubts(winners, ordered, rivals, losers, ^r.tagMask())
	used := 1<<lanes - 1
	if (crowded|blurred)&used == 0 {
		return true
	}
	if blurred &= used; crowded&used != 0 || bits.OnesCount(uint(blurred)) > mostRepairs {
		return false
	}
	r.repair(keys, blurred)
	return true
}

// rankExactly finds the best keys first. It then measures keys from the k-th, which leaves the
// tags room, or else room to tell the winners from all others.
func (r *ranker[K]) rankExactly(keys []simd.Line[K], lanes int, bestFirst bool) {
	if r.coarse = r.coarse && lanes == simd.Group && r.rankCoarse(keys); r.coarse {
		return
	}
	simd.Top(r.exact, keys, lanes, simd.Tagging[K]{Keep: -1})
	var shifts simd.Line[K]
	best, floors, shifted := &r.exact[0], &r.exact[r.k-1], K(0)
	for lane := range shifts[:lanes] {
		shifts[lane] = K(max(0, keyBits(floors[lane], best[lane])-r.room()))
		shifted |= shifts[lane]
	}
	simd.Rebase(r.rebased, keys, floors, &shifts)
	r.top(r.rebased, lanes, r.tagBits)
	if bestFirst && shifted != 0 {
		_, blurred := simd.Doubts(r.words[:r.k], r.exact[:r.k], nil, 0, ^r.tagMask())
		r.repair(keys, blurred&(1<<lanes-1))
	}
}

// room returns the bits of a distance that simd.Rebase may leave beside a tag.
func (r *ranker[K]) room() int { return 8*simd.Size[K]() - 2 - r.tagBits }

// rankCoarse serves a tile whose keys have bits to spare, at the bottom as floats that were once
// narrower or at the top as small integers. It reports whether this is one.
func (r *ranker[K]) rankCoarse(keys []simd.Line[K]) bool {
	switch all := rangeOf(unsafe.Slice(&keys[0][0], r.count*simd.Group)); {
	case all.sharedBits >= r.tagBits:
		r.top(keys, simd.Group, 0)
	case all.bits() <= r.room():
		var floors, shifts simd.Line[K]
		for lane := range floors {
			floors[lane] = all.low
		}
		simd.Rebase(r.rebased, keys, &floors, &shifts)
		r.top(r.rebased, simd.Group, r.tagBits)
	default:
		return false
	}
	return true
}

// repair sorts the words of some lanes by their whole keys. Mostly few are out of place.
func (r *ranker[K]) repair(keys []simd.Line[K], lanes int) {
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros(uint(lanes))
		for rank, moves := 1, 0; rank < r.k; rank++ {
			word, key, place := r.words[rank][lane], keys[r.line(rank, lane)][lane], rank
			for ; place > 0 && keys[r.line(place-1, lane)][lane] < key; place-- {
				r.words[place][lane] = r.words[place-1][lane]
			}
			r.words[place][lane] = word
			if moves += rank - place; moves > rank+mostMoves {
				r.sortLane(keys, lane)
				break
			}
		}
	}
}

// sortLane is repair for a lane in which many words are out of place.
func (r *ranker[K]) sortLane(keys []simd.Line[K], lane int) {
	mark := r.scratch.Mark()
	own, words := arena.Make[K](r.scratch, r.k+simd.Group)[:r.k], arena.Make[K](r.scratch, r.k)
	for rank := range own {
		own[rank], words[rank] = keys[r.line(rank, lane)][lane], r.words[rank][lane]
	}
	ranked := Rank(r.scratch, own, r.k)
	for rank := range own {
		r.words[rank][lane] = words[ranked.Index(rank)]
	}
	r.scratch.Release(mark)
}

// sortByLine lifts the tags to just below the sign bit, which it sets, and sorts again.
func (r *ranker[K]) sortByLine(lanes int) {
	words := r.words[:cap(r.words)]
	clear(words[r.k:])
	r.shift = 8*simd.Size[K]() - 1 - r.tagBits
	simd.Top(r.exact, words, lanes, simd.Tagging[K]{Lift: r.shift, Keep: -1, FirstTag: simd.Lowest[K]()})
	r.words, r.exact = r.exact, r.words
}

// keyBits returns the bits of the distance from one key up to another.
func keyBits[K simd.Key](low, high K) int { return bits.Len64(simd.Distance(low, high)) }
