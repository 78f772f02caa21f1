//go:build unix

package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// tileData is a tile's keys, apart from any memory. Its lines may be longer than its lanes.
type tileData[K Key] struct {
	keys                []K
	lines, lanes, pitch int
}

func awkwardTile[K Key](random *rand.Rand, lines, lanes int) tileData[K] {
	pitch := RoundUp(lanes, Group) + Group*random.IntN(2)
	return tileData[K]{awkward[K](random, (lines-1)*pitch+RoundUp(lanes, Group)), lines, lanes, pitch}
}

func (d tileData[K]) in(f *fence) LaneTile[K] {
	return LaneTile[K]{&fenced(f, d.keys)[0], d.pitch * Size[K](), d.lines, d.lanes}
}

// defined returns a tile's keys, without the lanes that only kernels use.
func defined[K Key](tile LaneTile[K]) (keys []K) {
	for line := range tile.lines {
		keys = append(keys, tile.Line(line)[:tile.lanes]...)
	}
	return keys
}

// unreadable is memory to prefetch, which must not fault.
func unreadable() *Ahead { return &Ahead{8, fullPace} }

func TestFillingTiles(t *testing.T) {
	testFillingTiles[int32, uint8](t)
	testFillingTiles[int32, uint16](t)
	testFillingTiles[int32, uint32](t)
	testFillingTiles[int64, uint64](t)
}

func testFillingTiles[K Key, E Bits](t *testing.T) {
	random := seeded()
	for _, c := range codecs(Size[E]()) {
		for length := 4; length <= 33; length++ {
			src, lanes := awkward[E](random, length+5), 1+random.IntN(MostLanes)
			offsets := awkwardTile[K](random, 1+random.IntN(3), lanes)
			for i := range offsets.keys {
				offsets.keys[i] = K(random.IntN(6) * Size[E]())
			}
			out := awkwardTile[K](random, offsets.lines*length, lanes)
			agree(t, []any{c, offsets, length}, func(f *fence) []K {
				dst := out.in(f)
				Gather(dst, offsets.in(f), &fenced(f, src)[0], &c, length, unreadable())
				return defined(dst)
			})

			step, block := random.IntN(60), 1+random.IntN(4)
			src = awkward[E](random, (out.lines*block-1)*step+RoundUp(lanes, Group))
			agree(t, []any{c, step, block, lanes}, func(f *fence) []K {
				dst := out.in(f)
				ColumnMaxima(dst, &fenced(f, src)[0], &c, Columns{Block: block, Step: step * Size[E]()})
				return defined(dst)
			})
		}
	}
}

func TestRankingTiles(t *testing.T) {
	for trial := range 300 {
		random := rand.New(rand.NewPCG(uint64(trial), 2))
		testRankingTile[int32](t, random, trial)
		testRankingTile[int64](t, random, trial)
		testRearrangingTile[int32](t, random)
		testRearrangingTile[int64](t, random)
	}
}

func testRankingTile[K Key](t *testing.T, random *rand.Rand, trial int) {
	lines, unit := TopLines(1 + random.IntN(1<<(trial%7+1)))
	lanes := 1 + random.IntN(MostLanes)
	keys, out := awkwardTile[K](random, RoundUp(lines, unit)+unit*random.IntN(5), lanes), awkwardTile[K](random, max(lines, 4), lanes)
	tagging, losers := Tagging[K]{^255, 255, K(random.IntN(2))}, random.IntN(keys.lines)
	agree(t, []any{"Top", lines, keys.lines, lanes, tagging}, func(f *fence) []K {
		dst := out.in(f).Part(out.lines-lines, lines)
		Top(dst, keys.in(f), tagging, unreadable())
		return defined(dst)
	})
	agree(t, []any{"MeasureRuns", keys}, func(f *fence) []K {
		dst, words := keys.in(f), keys.in(f)
		MeasureRuns(dst, words, ^3, 32, trial%5)
		return defined(dst)
	})
	agree(t, []any{"Insert", keys}, func(f *fence) []K {
		dst := out.in(f).Part(0, 1+trial%WidestInsertion)
		Insert(dst, keys.in(f), unreadable())
		return defined(dst)
	})
	agree(t, []any{"Crowded, Mixed and Blurred", keys}, func(f *fence) []LaneSet {
		src, sorted, words := keys.in(f), out.in(f).Part(0, 4), out.in(f).Part(0, 4)
		Top(sorted, src.Part(0, 4), Tagging[K]{Keep: -1}, new(Ahead))
		Top(words, src.Part(0, 4), Tagging[K]{^3, 3, 1}, new(Ahead))
		some := words.Part(0, 1+trial%4)
		return []LaneSet{
			Crowded(words, src.Part(trial%2, src.lines-trial%2), losers, ^3), Mixed(some, src, ^3),
			Blurred(some, sorted.Part(0, some.lines), ^3, 0), Blurred(some, some, ^3, 0), Blurred(some, some, ^3, 3),
		}
	})
}

func testRearrangingTile[K Key](t *testing.T, random *rand.Rand) {
	lines, lanes := fewestLines*(1+random.IntN(6)), 1+random.IntN(MostLanes)
	keys, out := awkwardTile[K](random, lines, lanes), awkwardTile[K](random, lines, lanes)
	floors := Line[K](awkward[K](random, MostLanes))
	var small Line[K]
	for lane := range small {
		small[lane] = K(random.IntN(lines + 2))
	}
	agree(t, []any{"Untag and Locate", keys}, func(f *fence) []K {
		places := out.in(f)
		Untag(places, keys.in(f), 7, 1, fenced(f, []K{1, 0, 1, MostLanes - 1: 0}))
		Locate(places, keys.in(f).Part(0, 4), lines-1, 4)
		return defined(places.Part(0, lines-1))
	})
	agree(t, []any{"Rebase and Truncate", keys, small}, func(f *fence) []K {
		dst, src := out.in(f), keys.in(f)
		Rebase(dst, src, &floors, &small, 3)
		Truncate(src, &small)
		return slices.Concat(defined(dst), defined(src))
	})
	if lanes >= Group {
		agree(t, []any{"Distances", keys}, func(f *fence) []K {
			src := keys.in(f)
			src.Fill(5)
			*src.At(lines/2, lanes-1), *src.At(lines-1, lanes/2) = floors[0], small[0]
			return []K{Distances(src, 5)}
		})
	}
	count := Group + random.IntN(100)
	rows := awkward[K](random, count*lines)
	agree(t, []any{"Transpose", rows}, func(f *fence) []K {
		dst := fenced(f, make([]K, len(rows)))
		Transpose(&dst[0], &fenced(f, rows)[0], count, lines, lines*Size[K](), count*Size[K]())
		return dst
	})
}

func TestKernelsShareWhatLiesAhead(t *testing.T) {
	rows := make([]byte, 8192)
	origin := uintptr(unsafe.Pointer(&rows[0]))
	ahead := NewAhead(4096, 4096, 4*4096).After(unsafe.Pointer(&rows[0]))
	for part := range uintptr(4) {
		if from, pace := ahead.take(4096); from != origin+4096+1024*part || pace != fullPace/4 {
			t.Errorf("part %d starts at %d, with the pace %d", part, from-origin, pace)
		}
	}
}
