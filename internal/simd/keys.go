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

// Front returns the first count keys, which have tags.
func (t Tagged[K]) Front(count int) Tagged[K] { return Tagged[K]{t.Keys[:count], t.Tags[:count]} }

// Filter copies to dst, in order, the keys that pass cut and do not exceed ceiling. It returns
// their number, and how many of them tie with the cut. dst has room for all of src rounded up to
// Group, and may be src.
func Filter[K Key](dst, src Tagged[K], cut Cut[K], ceiling K) (kept, ties int) {
	room := RoundUp(len(src.Keys), Group)
	require(room <= cap(dst.Keys) && room <= cap(dst.Tags) && len(src.Keys) <= math.MaxInt32 &&
		(src.Tags == nil || len(src.Tags) == len(src.Keys)) && cut.Key <= ceiling && cut.Ties >= 0)
	if vector && hasStreamKernels {
		return filterVector(dst, src, cut, ceiling)
	}
	keys, tags := dst.Keys[:room], dst.Tags[:room]
	for i, key := range src.Keys {
		tag := int32(i)
		if src.Tags != nil {
			tag = src.Tags[i]
		}
		keys[kept], tags[kept] = key, tag
		tie := one(key == cut.Key) & one(ties < cut.Ties)
		ties += tie
		kept += tie + one(key > cut.Key)&one(key <= ceiling)
	}
	return kept, ties
}

// SampleSize is the number of keys that Nth ranks.
const SampleSize = 32

// Nth returns the key that would have index rank if sample were sorted best first.
func Nth[K Key](sample *[SampleSize]K, rank int) K {
	require(uint(rank) < SampleSize)
	if vector && hasSortKernels {
		return nthVector(sample, rank)
	}
	sorted := *sample
	slices.Sort(sorted[:])
	return sorted[SampleSize-1-rank]
}

// Span returns the least and the greatest of keys, which is not empty.
func Span[K Key](keys []K) (low, high K) {
	if vector && hasSortKernels && len(keys) >= Group {
		return spanVector(keys)
	}
	return slices.Min(keys), slices.Max(keys)
}

// Ranks gives short rows of int64 keys int32 keys in the same order: minus the number of better
// keys in the row. Rows hold count keys and lie stride apart in both slices. It reads and writes
// whole Groups, and its time is quadratic in count.
func Ranks(dst []int32, keys []int64, rows, count, stride int) {
	padded := RoundUp(count, Group)
	require(rows > 0 && count > 0 && padded <= stride && (rows-1)*stride+padded <= min(len(dst), len(keys)))
	if vector && hasSortKernels {
		ranks(&dst[0], &keys[0], rows, padded/Group, count, stride)
		return
	}
	for row := 0; row < rows*stride; row += stride {
		for i, own := range keys[row:][:padded] {
			better := 0
			for _, key := range keys[row:][:count] {
				better += one(key > own)
			}
			dst[row+i] = int32(-better)
		}
	}
}
