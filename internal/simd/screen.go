package simd

import (
	"math"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Stride is eight digits, or bytes, of each query of a tile.
type Stride [TileQueries][8]int8

// Tile is up to TileQueries queries as integers. An element is its fine digit plus, in the listed
// strides, its coarse digit shifted by CoarseShift.
type Tile struct {
	Queries      int
	Fine, Coarse []Stride
	Listed       []int32
	Totals       [TileQueries]int32 // of each query's elements
}

// Limits are the numbers of each query that change from one block to the next.
type Limits struct {
	Starts  [TileQueries]int32
	Weights [TileQueries]float32
	Floors  [TileQueries]uint32 // the bits of a float32 for Screen, and a distance for Hamming
}

// Block is up to BlockItems items, in panels that start Pitch bytes apart. A kernel prefetches in
// the Span bytes from Ahead on, Pace of them for each cache line that it reads.
type Block struct {
	First         unsafe.Pointer
	Panels, Pitch int
	Ahead         uintptr
	Span, Pace    int
}

// Verdicts are a value and a bit for each query of a tile and item of a block.
type Verdicts struct {
	Values  [TileQueries][BlockItems]uint32
	Dropped [TileQueries][BlockItems / 64]uint64
}

// Load returns how far eight digits strain the kernel in use, which takes up to 128. Digits lie
// from -127 to 127 as well. It grows with them in proportion.
func Load(digits *[8]float64, narrow bool) float64 {
	if !narrow {
		var peak uint64
		for _, digit := range digits {
			peak = max(peak, math.Float64bits(digit)&math.MaxInt64)
		}
		return math.Float64frombits(peak)
	}
	// Four products share 16 bits. A code is at most 255, so the positive digits may total 128, as
	// may the negative ones. The greater of those totals is half of this.
	twice := func(a, b, c, d float64) uint64 {
		return math.Float64bits(math.Abs(a) + math.Abs(b) + math.Abs(c) + math.Abs(d) + math.Abs(a+b+c+d))
	}
	return math.Float64frombits(max(twice(digits[0], digits[1], digits[4], digits[5]), twice(digits[2], digits[3], digits[6], digits[7]))) / 2
}

// NarrowSums reports whether the kernel of Screen sums some products in 16 bits, for Load.
func NarrowSums() bool {
	name := sets[active].name
	return name == AVX2 || name == AVX512 && !(extended && cpu.X86.HasAVX512VNNI)
}

// ProductsPerCycle returns roughly how many Exact and Screen add up.
func ProductsPerCycle() (exact, screened float64) {
	bytes := float64(sets[active].vectorBytes)
	switch name := sets[active].name; {
	case name == Portable || name == AVX2 && !(extended && cpu.X86.HasFMA):
		return 0.3, 0.3
	case name == NEON:
		return 5, 12 + 36*float64(One(extended && cpu.ARM64.HasASIMDDP))
	case NarrowSums():
		return bytes / 6, 24 + bytes/3
	}
	return bytes / 6, 100
}

func (t *Tile) rows(b *Block) int {
	require(t.Queries > 0 && t.Queries <= TileQueries && len(t.Fine) > 0 && b.Panels > 0 && b.Panels <= BlockItems/PanelItems)
	return 1 << bits.Len(uint(t.Queries-1))
}

// Screen writes, as a float32,
//
//	(start + the query's product with the item's codes) * scale + weight * addend
//
// and drops the items for which that is below the floor. The sum in brackets must fit an int32.
func Screen(v *Verdicts, limits *Limits, t *Tile, b *Block) {
	own := *limits
	if sets[active].name != NEON { // There alone the kernel takes the 128 off each code.
		for row, total := range t.Totals {
			own.Starts[row] -= 128 * total
		}
	}
	if screen(t.rows(b), v, &own, b.First, address(t.Fine), b.Panels, b.Pitch, len(t.Fine), b.Ahead, b.Span, b.Pace, address(t.Coarse), address(t.Listed), len(t.Listed)) {
		return
	}
	v.judge(t, b, func(row int, panel unsafe.Pointer, item int) (uint32, bool) {
		header, sum := (*Header)(panel), own.Starts[row]
		lines := header.Lines(2 * len(t.Fine))
		for _, stride := range t.Listed {
			sum += dotStride(lines[2*stride:], item, &t.Coarse[stride][row]) << CoarseShift
		}
		for stride := range t.Fine {
			sum += dotStride(lines[2*stride:], item, &t.Fine[stride][row])
		}
		bound := mulAdd(header.Addends[item], own.Weights[row], float32(sum)*header.Scales[item])
		return math.Float32bits(bound), bound < math.Float32frombits(own.Floors[row])
	})
}

func dotStride(lines []PanelLine, item int, digits *[8]int8) (sum int32) {
	for j, digit := range digits {
		sum += int32(digit) * int32(lines[j/4][item][j%4])
	}
	return sum
}

// Hamming writes the bits in which the fine digits differ from the items of panels that have no
// header, and drops the items for which those are more than the limit in Floors.
func Hamming(v *Verdicts, limits *Limits, t *Tile, b *Block) {
	if hamming(t.rows(b), v, limits, b.First, address(t.Fine), b.Panels, b.Pitch, len(t.Fine), b.Ahead, b.Span, b.Pace) {
		return
	}
	v.judge(t, b, func(row int, panel unsafe.Pointer, item int) (distance uint32, dropped bool) {
		for j, line := range unsafe.Slice((*[PanelItems]uint32)(panel), 2*len(t.Fine)) {
			distance += uint32(bits.OnesCount32(line[item] ^ *(*uint32)(unsafe.Pointer(&t.Fine[j/2][row][j%2*4]))))
		}
		return distance, int32(distance) > int32(limits.Floors[row])
	})
}

func (v *Verdicts) judge(t *Tile, b *Block, verdict func(row int, panel unsafe.Pointer, item int) (uint32, bool)) {
	for row := range t.Queries {
		for i := range b.Panels * PanelItems {
			value, dropped := verdict(row, unsafe.Add(b.First, i/PanelItems*b.Pitch), i%PanelItems)
			word := &v.Dropped[row][i/64]
			v.Values[row][i], *word = value, *word&^(1<<(i%64))|uint64(One(dropped))<<(i%64)
		}
	}
}
