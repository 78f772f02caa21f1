package simd

import "math"

// widestVector is the bytes of the widest instruction set's vectors.
const widestVector = 64

// Census counts keys by where they lie against two bounds. If the bounds are one key, both OnHigh
// and OnLow count its ties.
type Census struct{ Above, OnHigh, Inside, OnLow int }

// Bracket counts the elements whose keys are low or more. It copies to dst, in order, the keys that
// lie strictly between low and high, tagged with their places. dst has room for all of src.
func Bracket[K Key, E Bits](dst Tagged[K], src []E, c *Codec, low, high K) (n Census) {
	require(Size[K]() == max(4, Size[E]()) && low <= high && len(src) <= min(cap(dst.Keys), cap(dst.Tags), math.MaxInt32))
	done, dst := kernelShare(len(src)), dst.Front(len(src))
	if done > 0 {
		n.Above, n.OnHigh, n.Inside, n.OnLow = bracket(Size[E](), One(c.float), address(dst.Keys), address(dst.Tags),
			address(src), c, done, int64(low), int64(high))
	}
	for i := done; i < len(src); i++ {
		key := K(KeyOf(c, src[i]))
		dst.Keys[n.Inside], dst.Tags[n.Inside] = key, int32(i)
		n.Above += One(key > high)
		n.OnHigh += One(key == high)
		n.Inside += One(key > low) & One(key < high)
		n.OnLow += One(key == low)
	}
	return n
}

// Mark writes whether each element's key is floor or more.
func Mark[K Key, E Bits](dst []bool, src []E, c *Codec, floor K) {
	require(Size[K]() == max(4, Size[E]()) && len(dst) == len(src))
	if vectorised() && len(src) >= widestVector {
		mark(Size[E](), One(c.float), address(dst), address(src), c, len(src), int64(floor))
		return
	}
	for i, element := range src {
		dst[i] = KeyOf(c, element) >= int64(floor)
	}
}

// Standings writes, for rows of 2 to Group keys, minus the number in its row that beat each key. The
// earlier one wins a tie. padded is the keys with a Group of any others on each side, and columns
// has each key's place in its row. It may use the spare capacity of dst and columns, up to Group.
func Standings[K Key](dst, padded, columns []K, width int) {
	room := RoundUp(len(dst), Group)
	require(width >= 2 && width <= Group && len(dst) > 0 && len(dst)%width == 0 &&
		room+2*Group <= cap(padded) && room <= min(cap(dst), cap(columns)))
	keys := padded[Group:]
	if vectorised() {
		standings(Size[K](), address(dst), address(keys), address(columns), len(dst), width)
		return
	}
	for i := range dst {
		first, losses := i-int(columns[i]), 0
		for j := first; j < first+width; j++ {
			losses += One(keys[j] > keys[i]) | One(keys[j] == keys[i])&One(j < i)
		}
		dst[i] = K(-losses)
	}
}

// Magnitudes writes the absolute values of floats, or else of signed integers, which are then to be
// read as unsigned. dst may be src.
func Magnitudes[E Bits](dst, src []E, float bool) {
	require(len(dst) == len(src))
	if bytes := len(src) * Size[E](); vectorised() && bytes >= widestVector {
		magnitudes(Size[E](), One(float), address(dst), address(src), bytes)
		return
	}
	for i, element := range src {
		if negative := E(signed(element) >> 63); float {
			dst[i] = element & (^E(0) >> 1)
		} else {
			dst[i] = element ^ negative - negative
		}
	}
}
