//go:build unix

package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKeyPrimitives(t *testing.T) {
	testKeyPrimitives[int32](t)
	testKeyPrimitives[int64](t)
}

func testKeyPrimitives[K Key](t *testing.T) {
	random := seeded()
	for trial := range 800 {
		keys := awkward[K](random, 1+trial%100)
		a, b := keys[random.IntN(len(keys))], keys[random.IntN(len(keys))]
		cut := Cut[K]{min(a, b), []int{0, 1, 2, 5, AllTies}[random.IntN(5)]}
		ceiling, tags := []K{max(a, b), Highest[K]()}[random.IntN(2)], awkward[int32](random, len(keys))
		agree(t, []any{"Filter", keys, cut, ceiling}, func(f *fence) []K {
			room := RoundUp(len(keys), Group)
			dst := Tagged[K]{fenced(f, make([]K, room)), fenced(f, make([]int32, room))}
			src := Tagged[K]{Keys: fenced(f, keys)}
			switch trial % 3 {
			case 1:
				src.Tags = fenced(f, tags)
			case 2:
				src = Tagged[K]{append(dst.Keys[:0], keys...), append(dst.Tags[:0], tags...)}
			}
			kept, ties := Filter(dst, src, cut, ceiling)
			result := []K{K(ties)}
			for i := range kept {
				result = append(result, dst.Keys[i], K(dst.Tags[i]))
			}
			return result
		})
		agree(t, []any{"Span", keys}, func(f *fence) []K {
			low, high := Span(fenced(f, keys))
			return []K{low, high}
		})
		sample := awkward[K](random, SampleSize)
		agree(t, []any{"Nth", sample}, func(f *fence) []K {
			return []K{Nth((*[SampleSize]K)(fenced(f, sample)), trial%SampleSize)}
		})
		agree(t, []any{"Pack", keys}, func(f *fence) []Record {
			dst := fenced(f, make([]Record, RoundUp(len(keys), RunLength)))
			Pack(dst, fenced(f, keys), Layout{int64(slices.Min(keys)), 12, 10}, trial)
			return dst
		})
	}
}

func TestRanks(t *testing.T) {
	random := seeded()
	for count := 1; count <= 70; count++ {
		rows, stride := 1+random.IntN(3), RoundUp(count, Group)+Group*random.IntN(2)
		keys := awkward[int64](random, (rows-1)*stride+RoundUp(count, Group))
		agree(t, []int{rows, count, stride}, func(f *fence) []int32 {
			dst := fenced(f, make([]int32, len(keys)))
			Ranks(dst, fenced(f, keys), rows, count, stride)
			return dst
		})
	}
}

func randomRecords(random *rand.Rand, count int) []Record {
	records := make([]Record, RoundUp(count, RunLength))
	Pack(records, awkward[int32](random, count), BestLayout, random.IntN(1000))
	return records
}

func bestFirst(records []Record) []Record {
	sorted := slices.Sorted(slices.Values(records))
	slices.Reverse(sorted)
	return sorted
}

func TestSortRuns(t *testing.T) {
	random := seeded()
	for count := range 300 {
		records := randomRecords(random, count)
		got := agree(t, count, func(f *fence) []Record {
			runs := fenced(f, records)
			SortRuns(runs)
			return runs
		})
		for first := 0; first < len(records); first += RunLength {
			if !slices.Equal(got[first:][:RunLength], bestFirst(records[first:][:RunLength])) {
				t.Fatalf("the run at %d of %d records is not sorted", first, count)
			}
		}
	}
}

func TestMerge(t *testing.T) {
	random := seeded()
	for trial := range 600 {
		unit := []int{1, MergeStep, MergeStep}[trial%3]
		aUnits, bUnits := random.IntN(7), random.IntN(7)
		all := randomRecords(random, (aUnits+bUnits)*unit)[:(aUnits+bUnits)*unit]
		if trial%5 == 0 {
			all = bestFirst(all) // one queue ends before the other starts
		}
		a, b := bestFirst(all[:aUnits*unit]), bestFirst(all[aUnits*unit:])
		if trial%2 == 0 {
			a, b = b, a
		}
		keep := min(random.IntN(14)*unit, len(all))
		got := agree(t, []int{len(a), len(b), keep}, func(f *fence) []Record {
			dst := fenced(f, make([]Record, keep))
			Merge(dst, fenced(f, a), fenced(f, b))
			return dst
		})
		if !slices.Equal(got, bestFirst(all)[:keep]) {
			t.Fatalf("wrong merge of %d and %d records", len(a), len(b))
		}
	}
}

func TestBest(t *testing.T) {
	random := seeded()
	for trial := range 500 {
		width, rows := 1<<(trial%5), 1+random.IntN(3)
		length := BestStep(width) * (1 + random.IntN(5))
		keys, tagStride := awkward[int32](random, rows*length), trial%2*length/Group
		var tags []int32
		for _, group := range random.Perm((rows-1)*tagStride + length/Group) {
			tags = append(tags, int32(group*Group))
		}
		agree(t, []int{rows, length, width}, func(f *fence) []Record {
			dst := fenced(f, make([]Record, rows*width))
			Best(dst, fenced(f, keys), fenced(f, tags), rows, length, width, tagStride)
			return dst
		})
	}
}
