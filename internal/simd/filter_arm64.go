package simd

import (
	"math/bits"
	"unsafe"
)

// filterTables are the constants of the NEON filter.
type filterTables struct {
	// For each mask of four keys, the bytes that move to the front.
	orders32    [16][16]uint8
	orders64    [16][32]uint8
	counts      [256]uint8       // the set bits of each mask
	laneBits    [2][Group]uint16 // each lane's bit, for a key above the cut and for a tie
	laneNumbers [Group]int32
}

var neonTables = func() (t filterTables) {
	for mask := range t.counts {
		t.counts[mask] = uint8(bits.OnesCount(uint(mask)))
	}
	for mask := range t.orders32 {
		fillOrder(t.orders32[mask][:], uint(mask), 4)
		fillOrder(t.orders64[mask][:], uint(mask), 8)
	}
	for lane := range Group {
		t.laneBits[0][lane], t.laneBits[1][lane] = 1<<lane, 1<<(Group+lane)
		t.laneNumbers[lane] = int32(lane)
	}
	return t
}()

func fillOrder(order []uint8, mask uint, size int) {
	for ; mask != 0; mask, order = mask&(mask-1), order[size:] {
		for i := range size {
			order[i] = uint8(size*bits.TrailingZeros(mask) + i)
		}
	}
}

func filterVector[K Key](dst, src Tagged[K], cut Cut[K], ceiling K) (kept, ties int) {
	bias, quota := Highest[K]()-ceiling, cut.Ties
	whole, tail := len(src.Keys)&^(Group-1), len(src.Keys)%Group
	// run filters groups of keys, in the lanes of a bit mask, and appends to dst.
	run := func(keys []K, tags []int32, lanes, firstTag int) {
		dstKeys, dstTags := address(dst.Keys[kept:kept+1]), address(dst.Tags[kept:kept+1])
		var added int
		if Size[K]() == 4 {
			added, quota = filter32(dstKeys, dstTags, address(keys), address(tags), &neonTables,
				len(keys)/Group, lanes, firstTag, int64(cut.Key+bias), int64(bias), quota)
		} else {
			added, quota = filter64(dstKeys, dstTags, address(keys), address(tags), &neonTables,
				len(keys)/Group, lanes, firstTag, int64(cut.Key+bias), int64(bias), quota)
		}
		kept += added
	}
	if whole > 0 {
		run(src.Keys[:whole], src.Tags, 1<<Group-1, 0)
	}
	if tail > 0 {
		// NEON has no masked load, so the last keys are copied to a whole group.
		var keys [Group]K
		var tags []int32
		copy(keys[:], src.Keys[whole:])
		if src.Tags != nil {
			tags = make([]int32, Group)
			copy(tags, src.Tags[whole:])
		}
		run(keys[:], tags, 1<<tail-1, whole)
	}
	return kept, cut.Ties - quota
}

//go:noescape
func filter32(dstKeys, dstTags, keys, tags unsafe.Pointer, tables *filterTables, groups, lanes, firstTag int, cut, bias int64, quota int) (kept, unused int)

//go:noescape
func filter64(dstKeys, dstTags, keys, tags unsafe.Pointer, tables *filterTables, groups, lanes, firstTag int, cut, bias int64, quota int) (kept, unused int)
