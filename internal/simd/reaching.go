package simd

import (
	"math"
	"unsafe"
)

// ReachingSlack is the room that Reaching needs beyond its most: what the kernel reads at a time.
const ReachingSlack = 4 * Group

// Reaching returns the places in src of the elements whose keys are floor or more, in order, unless
// they are more than most. It is fast while few of them are, and writes them to room. It
// prefetches what lies ahead bytes further on.
func Reaching[K Key, E Bits](room []int32, src []E, c *Codec, floor K, most, ahead int) (places []int32, few bool) {
	require(Size[K]() == max(4, Size[E]()) && most >= 0 && most <= len(room)-ReachingSlack && len(src) <= math.MaxInt32)
	done, found := kernelShare(len(src)), 0
	if done > 0 {
		found = reaching(Size[E](), One(c.float), address(room), address(src), c, done, most, ahead, int64(floor))
	}
	for i := done; i < len(src) && found <= most; i++ {
		if KeyOf(c, src[i]) >= int64(floor) {
			room[found] = int32(i)
			found++
		}
	}
	if found > most {
		return nil, false
	}
	return room[:found], true
}

// PlacePitch is what a line adds to a place of ReachingInColumns, and the most lanes.
const PlacePitch = 1 << 16

// ReachingInColumns returns, in order, the places of the elements that reach their column's floor: a
// LaneTile's key for each of whole groups of columns. It reads s.Block lines, and writes to room.
func ReachingInColumns[K Key, E Bits](room []int32, src *E, c *Codec, floors []K, s Columns) []int32 {
	lanes, found := len(floors), 0
	require(Size[K]() == max(4, Size[E]()) && lanes > 0 && lanes%Group == 0 && lanes <= PlacePitch &&
		s.Block > 0 && s.Block <= math.MaxInt32/PlacePitch && s.Block*lanes <= len(room))
	if vectorised() {
		return room[:reachingInColumns(Size[E](), c.kind(), &room[0], unsafe.Pointer(src), address(floors), c, s.Block, lanes, PlacePitch, s.Step, s.Ahead)]
	}
	for line := range s.Block {
		for lane, element := range unsafe.Slice((*E)(unsafe.Add(unsafe.Pointer(src), line*s.Step)), lanes) {
			room[found] = int32(line*PlacePitch + lane)
			found += One(K(KeyOf(c, element))<<spareBits[K, E]() >= floors[lane])
		}
	}
	return room[:found]
}
