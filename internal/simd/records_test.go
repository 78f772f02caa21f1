//go:build unix

package simd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/arena"
)

func TestKeyPrimitives(t *testing.T) {
	testKeyPrimitives[int32](t)
	testKeyPrimitives[int64](t)
}

func testKeyPrimitives[K Key](t *testing.T) {
	random := seeded()
	for trial := range 800 {
		keys := awkward[K](random, 1+trial%100+trial/700*trial)
		a, b := keys[random.IntN(len(keys))], keys[random.IntN(len(keys))]
		cut := Cut[K]{min(a, b), []int{0, 1, 2, 5, 90, AllTies}[random.IntN(6)]}
		ceiling, tags := []K{max(a, b), Highest[K]()}[random.IntN(2)], awkward[int32](random, len(keys))
		agree(t, []any{"Filter", keys, cut, ceiling}, func(f *fence) []K {
			room := RoundUp(len(keys), Group)
			dst := Tagged[K]{fenced(f, make([]K, room)), fenced(f, make([]int32, room))}
			src := Tagged[K]{Keys: fenced(f, keys)}
			switch trial % 3 {
			case 1:
				src.Tags = fenced(f, tags)
			case 0:
				if trial%2 == 0 { // Spare capacity lets the kernel do the tail.
					src.Keys = fenced(f, append(keys, awkward[K](seeded(), room-len(keys))...))[:len(keys)]
				}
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
			low, high, varying := Spread(fenced(f, keys))
			return []K{low, high, varying}
		})
		sample := awkward[K](random, SampleSize)
		agree(t, []any{"Nth", sample}, func(f *fence) []K {
			return []K{Nth((*[SampleSize]K)(fenced(f, sample)), trial%SampleSize)}
		})
		agree(t, []any{"Pack", keys}, func(f *fence) []Record {
			dst := fenced(f, make([]Record, RoundUp(len(keys), RunLength)))
			Pack(dst, fenced(f, keys), Layout{int64(slices.Min(keys)), 14, 12}, trial)
			return dst
		})
	}
}

func randomRecords(random *rand.Rand, count int) []Record {
	records := make([]Record, RoundUp(count, RunLength))
	Pack(records, awkward[int32](random, count), Layout{Base: -1 << 31, TagBits: 30}, random.IntN(1000))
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

func TestWords(t *testing.T) {
	testWords[int32, int32](t)
	testWords[int32, int64](t)
	testWords[int64, int32](t)
	testWords[int64, int64](t)
}

func testWords[W, K Key](t *testing.T) {
	var scratch arena.Arena
	random := seeded()
	for trial := range 160 {
		keys, bounds := awkward[K](random, 1+trial+trial/100*random.IntN(5000)), awkward[K](random, 4)
		slices.Sort(bounds)
		p := Packing[K]{Squeeze[K](bounds), int64(bounds[0] + bounds[2]), max(0, 13+8*Size[K]()-WordBits[W]()), 13}
		if Size[K]() < Size[W]() {
			p.Base = int64(Lowest[K]())
		}
		if trial%3 == 0 {
			p.Squeeze, p.Base = Unsqueezed[K](), int64(Lowest[K]())
		}
		agree(t, []any{len(keys), p}, func(f *fence) []W {
			room := SortRoom(len(keys))
			words := fenced(f, make([]W, room))[:len(keys)]
			PackWords(words, fenced(f, keys), &p, 0)
			SortWords(&scratch, words, new(Wanted))
			result := slices.Clone(words)
			pairs := fenced(f, make([]uint64, (len(words)+63)/64))
			ClosePairs(pairs, words, 1<<13-1)
			for _, bits := range pairs {
				result = append(result, W(bits), W(bits>>32))
			}
			return result
		})
	}
}
