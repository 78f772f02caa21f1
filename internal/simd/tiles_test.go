//go:build unix

package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func awkwardTile[K Key](random *rand.Rand, count int) []Line[K] {
	keys, tile := awkward[K](random, count*Group), make([]Line[K], count)
	for i := range tile {
		copy(tile[i][:], keys[i*Group:])
	}
	return tile
}

// firstLanes returns a tile's keys in the lanes that are defined.
func firstLanes[K Key](tile []Line[K], lanes int) (keys []K) {
	for i := range tile {
		keys = append(keys, tile[i][:lanes]...)
	}
	return keys
}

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
			src := awkward[E](random, length+5)
			s := Stretches[K]{Offsets: make([]Line[K], 1+random.IntN(3)), Length: length, Lanes: 1 + random.IntN(Group)}
			for i := range len(s.Offsets) * Group {
				s.Offsets[i/Group][i%Group] = K(random.IntN(6) * Size[E]())
			}
			agree(t, []any{c, s}, func(f *fence) []K {
				dst := fenced(f, make([]Line[K], len(s.Offsets)*length))
				Gather(dst, &fenced(f, src)[0], &c, &s)
				return firstLanes(dst, s.Lanes)
			})

			columns := Columns{Tiles: 1 + random.IntN(3), TileLines: length, Blocks: length - random.IntN(2), Block: 1 + random.IntN(4)}
			step := random.IntN(60)
			columns.Step, src = step*Size[E](), awkward[E](random, (columns.Blocks*columns.Block-1)*step+columns.Tiles*Group)
			agree(t, []any{c, columns}, func(f *fence) []Line[K] {
				dst := fenced(f, make([]Line[K], (columns.Tiles-1)*length+columns.Blocks))
				ColumnMaxima(dst, &fenced(f, src)[0], &c, &columns)
				return dst
			})
		}
	}
}

func TestRankingTiles(t *testing.T) {
	testRankingTiles[int32](t)
	testRankingTiles[int64](t)
}

func testRankingTiles[K Key](t *testing.T) {
	random := seeded()
	for trial := range 400 {
		lines, unit := TopLines(1 + random.IntN(1<<(trial%7+1)))
		keys, lanes := awkwardTile[K](random, RoundUp(lines, unit)+unit*random.IntN(5)), 1+random.IntN(Group)
		tagging := Tagging[K]{random.IntN(3), ^255, 255, K(random.IntN(2))}
		agree(t, []any{"Top", lines, len(keys), lanes, tagging}, func(f *fence) []K {
			dst := fenced(f, make([]Line[K], lines))
			Top(dst, fenced(f, keys), lanes, tagging)
			return firstLanes(dst, lanes)
		})

		agree(t, []any{"Insert", keys, lanes}, func(f *fence) []K {
			dst := fenced(f, make([]Line[K], 1+trial%WidestInsertion))
			Insert(dst, fenced(f, keys), lanes)
			return firstLanes(dst, lanes)
		})

		sorted, words := make([]Line[K], 4), make([]Line[K], 4)
		Top(sorted, keys[:4], Group, Tagging[K]{Keep: -1})
		Top(words, keys[:4], Group, Tagging[K]{0, ^3, 3, 1})
		losers := random.IntN(len(keys))
		agree(t, []any{"Doubts", keys}, func(f *fence) []int {
			crowded, blurred := Doubts(fenced(f, words), fenced(f, sorted[:trial%5]), fenced(f, keys), losers, ^3)
			return []int{crowded, blurred}
		})

		agree(t, []any{"Untag and Locate", keys}, func(f *fence) []K {
			places := fenced(f, make([]Line[K], RoundUp(lines, fewestLines)))[:lines]
			Untag(places, fenced(f, keys), trial%20, 7, 1, &Line[K]{1, 0, 1})
			Locate(places, fenced(f, keys[:4]), 4, lanes)
			return firstLanes(places, lanes)
		})

		agree(t, []any{"Transpose", keys}, func(f *fence) []Line[K] {
			dst := fenced(f, make([]Line[K], len(keys)))
			Transpose(&dst[0][0], &fenced(f, keys)[0][0], len(keys), len(keys)*Size[K](), Size[Line[K]]())
			return dst
		})

		var small Line[K]
		for lane := range small {
			small[lane] = K(random.IntN(min(len(keys)+2, 32)))
		}
		agree(t, []any{"Rebase and Truncate", keys, small}, func(f *fence) []Line[K] {
			dst, src := fenced(f, make([]Line[K], len(keys))), fenced(f, keys)
			Rebase(dst, src, &src[0], &small)
			Truncate(src, &small, -7)
			return slices.Concat(dst, src)
		})
	}
}
