//go:build unix

package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

func normals[F Float](random *rand.Rand, count int) []F {
	values := make([]F, count)
	for i := range values {
		values[i] = F(random.NormFloat64() * math.Exp2(float64(random.IntN(8))))
	}
	return values
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(address(values)), len(values)*Size[T]())
}

func checkExact[F Float](t *testing.T) {
	random := seeded()
	for length := PartialSums; length < 44; length++ {
		for _, rows := range []int{1, 2, 4, 6} {
			const count = 2 * ExactItems
			difference, items, queries := random.IntN(2) == 0, normals[F](random, count*length), normals[float64](random, rows*length)
			tile, offsets := make([]float64, rows*RoundUp(length, PartialSums)), random.Perm(count)
			for row := range rows {
				PutQuery(tile, row, rows, queries[row*length:][:length])
			}
			for i := range offsets {
				offsets[i] *= length * Size[F]()
			}
			got := agree(t, [2]int{length, rows}, func(f *fence) []float64 {
				sums := fenced(f, make([]float64, rows*count))
				listed := Rows{address(fenced(f, items)), fenced(f, offsets), fenced(f, slices.Repeat([]int{1 << 40}, count)), length, Size[F]() == 8}
				Exact(sums, fenced(f, tile), rows, &listed, count, difference)
				return sums
			})
			for at, sum := range got {
				want, size := 0.0, 0.0
				for j, x := range items[offsets[at%count]/Size[F]():][:length] {
					q := queries[at/count*length+j]
					term := [2]float64{q * float64(x), (q - float64(x)) * (q - float64(x))}[One(difference)]
					want, size = want+term, size+math.Abs(term)
				}
				if math.Abs(sum-want) > 1e-14*size {
					t.Fatalf("length %d gives %v, not %v", length, sum, want)
				}
			}
		}
	}
}

func TestExact(t *testing.T) {
	checkExact[float32](t)
	checkExact[float64](t)
}

func TestWidenBytesAndNarrow(t *testing.T) {
	random := seeded()
	for count := 1; count < 50; count++ {
		src, doubles, centre := awkward[uint8](random, count), normals[float64](random, count), normals[float64](random, count)
		agree(t, count, func(f *fence) []float32 {
			widened, narrowed := fenced(f, make([]float32, count)), fenced(f, make([]float32, count))
			WidenBytes(widened, fenced(f, src), count%3 == 0)
			Narrow(narrowed, fenced(f, doubles), 0.3, fenced(f, centre))
			return slices.Concat(widened, narrowed)
		})
	}
}

func TestQuantiseAndInterleave(t *testing.T) {
	random := seeded()
	for length := 4; length < 60; length += 4 {
		pitch := length + random.IntN(3)
		rows, centre := normals[float32](random, (PanelItems-1)*pitch+length), normals[float32](random, length)
		factors := normals[float32](random, PanelItems)
		agree(t, length, func(f *fence) []byte {
			panel, m, lines := fenced(f, make([]byte, Size[Header]()+length*PanelItems)), fenced(f, []Measures{{}}), fenced(f, make([]PanelLine, length))
			Quantise((*Header)(address(panel)), &m[0], fenced(f, make([]float32, Group*length)), address(fenced(f, rows)), 4*pitch,
				(*[PanelItems]float32)(fenced(f, factors)), fenced(f, centre), Streams{})
			Interleave(lines, address(fenced(f, rows)), 4*pitch, Streams{})
			return slices.Concat(panel, bytesOf(m), bytesOf(lines))
		})
	}
}

// heaviest returns digits whose Load is the most that the narrowest kernel takes.
func heaviest(random *rand.Rand, strides int) []Stride {
	tile := make([]Stride, strides)
	for stride := range tile {
		for row := range TileQueries {
			digits := [8]float64(normals[float64](random, 8))
			for j, digit := range digits {
				tile[stride][row][j] = int8(digit * 127.9 / Load(&digits, true))
			}
		}
	}
	return tile
}

func TestScreenAndHamming(t *testing.T) {
	random := seeded()
	for trial := range 80 {
		strides, panels := 1+trial%40, 1+random.IntN(3)
		tile := Tile{Queries: 1 + trial%TileQueries, Fine: heaviest(random, strides), Coarse: heaviest(random, strides)}
		pitch := Size[Header]() + 2*strides*Size[PanelLine]()
		codes, limits := awkward[uint8](random, panels*pitch), Limits{Weights: [TileQueries]float32(normals[float32](random, TileQueries))}
		for panel := range panels {
			header := (*Header)(address(codes[panel*pitch:]))
			header.Scales, header.Addends = [PanelItems]float32(normals[float32](random, PanelItems)), [PanelItems]float32(normals[float32](random, PanelItems))
			header.Addends[5] = float32(math.NaN())
		}
		for stride := range strides {
			listed := trial%3 == 0 && random.IntN(2) == 0
			if listed {
				tile.Listed = append(tile.Listed, int32(stride))
			}
			for at := range 8 * TileQueries {
				tile.Totals[at/8] += int32(tile.Fine[stride][at/8][at%8]) + int32(One(listed))*int32(tile.Coarse[stride][at/8][at%8])<<CoarseShift
			}
		}
		for row := range TileQueries {
			limits.Starts[row], limits.Floors[row] = random.Int32N(1000), uint32(32*strides)
		}
		for _, kernel := range []func(*Verdicts, *Limits, *Tile, *Block){Screen, Hamming} {
			agree(t, trial, func(f *fence) (seen []uint32) {
				v, own := &fenced(f, []Verdicts{{}})[0], tile
				own.Fine, own.Coarse, own.Listed = fenced(f, tile.Fine), fenced(f, tile.Coarse), fenced(f, tile.Listed)
				kernel(v, &limits, &own, &Block{address(fenced(f, codes)), panels, pitch, 0, 4096, 64})
				for row := range tile.Queries {
					for i, value := range v.Values[row][:panels*PanelItems] {
						seen = append(seen, min(value&math.MaxInt32, 0x7FC0_0000), uint32(v.Dropped[row][i/64]>>(i%64)&1))
					}
				}
				return seen
			})
		}
	}
}

func TestCandidates(t *testing.T) {
	random := seeded()
	for count := 1; count < 70; count++ {
		uppers, likelies, places := normals[float32](random, count), normals[float32](random, count), awkward[int32](random, count)
		floor := uppers[random.IntN(count)]
		uppers[random.IntN(count)] = float32(math.NaN())
		agree(t, count, func(f *fence) []byte {
			c := Candidates{fenced(f, uppers), fenced(f, likelies), fenced(f, places)}
			above, end := CountAbove(c.Uppers, floor), KeepCandidates(&c, 0, &c, count, floor)
			if end <= above {
				t.Fatalf("%d are kept, with the NaN, and %d lie above the floor", end, above)
			}
			return slices.Concat([]byte{byte(above)}, bytesOf(c.Uppers[:end]), bytesOf(c.Likelies[:end]), bytesOf(c.Places[:end]))
		})
	}
}

func TestFirstReaching(t *testing.T) {
	random := seeded()
	for count := 1; count < 100; count++ {
		sums, factors, addends := normals[float64](random, count), normals[float64](random, count), normals[float64](random, count)
		sums[random.IntN(count)] = []float64{0, 1e9, math.Inf(-1), math.Inf(1), math.NaN()}[count%5]
		agree(t, count, func(f *fence) []int {
			return []int{FirstReaching(fenced(f, sums), fenced(f, factors), fenced(f, addends), count/8, 1e4)}
		})
	}
}
