package simd

import (
	"math"
	"unsafe"
)

// An exact score is a float64 sum in one order, which depends on the length alone. The head, which
// is the first 1 to 8 elements, and then each whole run of 8, add a term to each of 8 partial sums
// with one rounding. Those are added by halves: the upper four to the lower, and so on.

// ExactTile is the most queries that Exact takes at a time.
const ExactTile = 6

// ExactRows returns the rows of a tile that holds so many queries.
func ExactRows(queries int) int { return queries + queries&1*One(queries > 1) }

// Rows is vectors of at least PartialSums elements, each at an offset in bytes from a base.
type Rows struct {
	Base    unsafe.Pointer
	Offsets []int
	Later   []int // for each, the offset of a vector to prefetch meanwhile
	Length  int
	Doubles bool // whether the elements are float64, and not float32
}

func headOf(length int) int { return (length-1)%PartialSums + 1 }

// PutQuery writes a query as one of a tile's rows. A tile starts as zeros, and has room for its
// rows' length rounded up to PartialSums.
func PutQuery(tile []float64, row, rows int, query []float64) {
	head := headOf(len(query))
	copy(tile[row*PartialSums:], query[:head])
	for at, to := head, rows+row; at < len(query); at, to = at+PartialSums, to+rows {
		*(*[PartialSums]float64)(tile[to*PartialSums:]) = [PartialSums]float64(query[at:])
	}
}

var headMasks = [2 * PartialSums]int64{-1, -1, -1, -1, -1, -1, -1, -1}

// Exact writes the inner products, or else the sums of squared differences, of each of a tile's
// rows with the first count items, a multiple of ExactItems. sums has as many rows, of equal length.
func Exact(sums, tile []float64, rows int, items *Rows, count int, difference bool) {
	pitch, head, size := len(sums)/rows, headOf(items.Length), 4<<One(items.Doubles)
	require(rows == ExactRows(rows) && rows <= ExactTile && len(tile) >= rows*RoundUp(items.Length, PartialSums) &&
		items.Length >= PartialSums && count > 0 && count%ExactItems == 0 && count <= min(pitch, len(items.Offsets), len(items.Later)))
	if exact(size, One(difference), rows, address(sums), address(tile), items.Base, address(items.Offsets), address(items.Later),
		address(headMasks[PartialSums-head:]), count, head*size, (items.Length-head)*size, 8*pitch) {
		return
	}
	for i, offset := range items.Offsets[:count] {
		for row := range rows {
			if item, query := unsafe.Add(items.Base, offset), tile[row*PartialSums:]; items.Doubles {
				sums[row*pitch+i] = exactSum(query, rows, unsafe.Slice((*float64)(item), items.Length), difference)
			} else {
				sums[row*pitch+i] = exactSum(query, rows, unsafe.Slice((*float32)(item), items.Length), difference)
			}
		}
	}
}

func exactSum[F Float](query []float64, rows int, item []F, difference bool) float64 {
	var s [PartialSums]float64
	for at, run := 0, headOf(len(item)); len(item) > 0; at, item, run = at+rows*PartialSums, item[run:], PartialSums {
		for lane, x := range item[:run] {
			a, b := query[at+lane], float64(x)
			if difference {
				a, b = a-b, a-b
			}
			s[lane] = math.FMA(a, b, s[lane])
		}
	}
	return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

// FirstReaching returns the first place, from one on, whose sum is not finite, or whose sum times
// its factor plus its addend is not below a hurdle. If there is none, it returns len(sums) or more.
func FirstReaching(sums, factors, addends []float64, i int, hurdle float64) int {
	factors, addends = factors[:len(sums)], addends[:len(sums)]
	if count := kernelShare(len(sums) - i); count > 0 {
		i += skipBelow(address(sums[i:]), address(factors[i:]), address(addends[i:]), count, math.Float64bits(hurdle))
	}
	for i < len(sums) && float64(sums[i]*factors[i])+addends[i] < hurdle && math.Abs(sums[i]) <= math.MaxFloat64 {
		i++
	}
	return i
}

// WidenBytes converts integers of one byte.
func WidenBytes(dst []float32, src []uint8, signed bool) {
	require(len(dst) == len(src))
	if len(src) >= Group && widenBytes(One(signed), address(dst), address(src), len(src)) {
		return
	}
	for i, x := range src {
		if dst[i] = float32(x); signed {
			dst[i] = float32(int8(x))
		}
	}
}
