package simd

import (
	"math"
	"slices"

	"pypto-go/internal/arena"
)

// Cut keeps the keys above Key, and the first Ties of those equal to it.
type Cut[K Key] struct {
	Key  K
	Ties int
}

// AllTies is a Cut.Ties that keeps every tie.
const AllTies = math.MaxInt

// Tagged is keys, each with a tag that says where it came from.
// Nil Tags stand for 0, 1, 2 and so on.
type Tagged[K Key] struct {
	Keys []K
	Tags []int32
}

// MakeTagged returns room to filter count keys into.
func MakeTagged[K Key](scratch *arena.Arena, count int) Tagged[K] {
	room := RoundUp(count, Group)
	return Tagged[K]{arena.Make[K](scratch, room), arena.Make[int32](scratch, room)}
}

// Tag returns the tag of the i-th key.
func (t Tagged[K]) Tag(i int) int32 {
	if t.Tags == nil {
		return int32(i)
	}
	return t.Tags[i]
}

// Front returns the first count keys, which have tags.
func (t Tagged[K]) Front(count int) Tagged[K] { return Tagged[K]{t.Keys[:count], t.Tags[:count]} }

// Filter copies to dst, in order, the keys that pass cut and do not exceed ceiling. It returns
// their number, and how many of them tie with the cut. dst has room for all of src rounded up to
// Group, and may be src.
func Filter[K Key](dst, src Tagged[K], cut Cut[K], ceiling K) (kept, ties int) {
	room := RoundUp(len(src.Keys), Group)
	require(room <= cap(dst.Keys) && room <= cap(dst.Tags) && len(src.Keys) <= math.MaxInt32 &&
		(src.Tags == nil || len(src.Tags) == len(src.Keys)) && cut.Key <= ceiling && cut.Ties >= 0)
	dst = Tagged[K]{dst.Keys[:room], dst.Tags[:room]}
	if !vectorised() {
		return filterPortable(dst, src, 0, cut, ceiling)
	}
	// The kernel reads whole vectors, so it must leave alone a last group that overhangs src.
	whole := len(src.Keys)
	if room > cap(src.Keys) || src.Tags != nil && room > cap(src.Tags) {
		whole &^= Group - 1
	}
	kept, ties = filterVector(dst, src, whole, cut, ceiling)
	if whole < len(src.Keys) {
		more, moreTies := filterPortable(After(dst, kept), src, whole, Cut[K]{cut.Key, cut.Ties - ties}, ceiling)
		kept, ties = kept+more, ties+moreTies
	}
	return kept, ties
}

// After returns the keys, which have tags, from first on.
func After[K Key](t Tagged[K], first int) Tagged[K] { return Tagged[K]{t.Keys[first:], t.Tags[first:]} }

func filterPortable[K Key](dst, src Tagged[K], first int, cut Cut[K], ceiling K) (kept, ties int) {
	for i := first; i < len(src.Keys); i++ {
		key := src.Keys[i]
		dst.Keys[kept], dst.Tags[kept] = key, src.Tag(i)
		tie := One(key == cut.Key) & One(ties < cut.Ties)
		ties += tie
		kept += tie + One(key > cut.Key)&One(key <= ceiling)
	}
	return kept, ties
}

// filterVector filters the first count keys. The kernel keeps all ties or none, so it is stopped
// now and then while ties are wanted, and the few too many are then taken out.
func filterVector[K Key](dst, src Tagged[K], count int, cut Cut[K], ceiling K) (kept, ties int) {
	bias := Highest[K]() - ceiling
	for read := 0; read < count; {
		floor, enough, tags := cut.Key, min(cut.Ties-ties, count)+kept/4+4*Group, src.Tags
		if ties == cut.Ties && floor == ceiling {
			break
		} else if ties == cut.Ties {
			floor, enough = floor+1, count
		}
		if tags != nil {
			tags = tags[read:]
		}
		out := After(dst, kept)
		unread, added, onFloor := filter(Size[K](), One(tags != nil), address(out.Keys), address(out.Tags),
			address(src.Keys[read:]), address(tags), read, count-read, enough, int64(floor+bias), int64(bias))
		if floor != cut.Key {
			onFloor = 0
		} else if onFloor > cut.Ties-ties && onFloor == added {
			added, onFloor = cut.Ties-ties, cut.Ties-ties
		} else if onFloor > cut.Ties-ties {
			added, onFloor = filterPortable(out, out.Front(added), 0, Cut[K]{cut.Key, cut.Ties - ties}, ceiling)
		}
		read, kept, ties = count-unread, kept+added, ties+onFloor
	}
	return kept, ties
}

// Nth returns the key that would have index rank if sample were sorted best first.
func Nth[K Key](sample *[SampleSize]K, rank int) K {
	require(uint(rank) < SampleSize)
	if vectorised() {
		return K(nth(Size[K](), address(sample[:]), rank))
	}
	sorted := *sample
	slices.Sort(sorted[:])
	return sorted[SampleSize-1-rank]
}

// Span returns the least and the greatest of keys, which is not empty.
func Span[K Key](keys []K) (low, high K) {
	low, high, _ = Spread(keys)
	return low, high
}

// Spread is Span, and also returns the bits in which any two keys differ.
func Spread[K Key](keys []K) (low, high, varying K) {
	if vectorised() && len(keys) >= Group {
		low, high, varying := span(Size[K](), address(keys), len(keys))
		return K(low), K(high), K(varying)
	}
	low, high = keys[0], keys[0]
	for _, key := range keys {
		low, high, varying = min(low, key), max(high, key), varying|(key^keys[0])
	}
	return low, high, varying
}
