package simd

import (
	"math/bits"
	"unsafe"
)

const hasSortKernels = true

// For each mask of kept lanes, the 32-bit lanes that move to the front.
// shuffles64 has 16 orders for four keys, then 16 for their tags.
var shuffles32, shuffles64 = func() (narrow [256][8]uint32, wide [32][8]uint32) {
	for mask := range narrow {
		for slot, rest := 0, uint(mask); rest != 0; slot, rest = slot+1, rest&(rest-1) {
			narrow[mask][slot] = uint32(bits.TrailingZeros(rest))
		}
	}
	for mask := range 16 {
		wide[16+mask] = narrow[mask]
		for slot := range wide[mask] {
			wide[mask][slot] = 2*narrow[mask][slot/2] + uint32(slot%2)
		}
	}
	return narrow, wide
}()

func filterVector[K Key](dst, src Tagged[K], cut Cut[K], ceiling K) (kept, ties int) {
	dstKeys, dstTags, keys, tags := address(dst.Keys), address(dst.Tags), address(src.Keys), address(src.Tags)
	bias, unused := Highest[K]()-ceiling, 0
	if Size[K]() == 4 {
		kept, unused = filter32(dstKeys, dstTags, keys, tags, &shuffles32[0],
			len(src.Keys), int64(cut.Key+bias), int64(bias), cut.Ties)
	} else {
		kept, unused = filter64(dstKeys, dstTags, keys, tags, &shuffles64[0],
			len(src.Keys), int64(cut.Key+bias), int64(bias), cut.Ties)
	}
	return kept, cut.Ties - unused
}

func nthVector[K Key](sample *[SampleSize]K, rank int) K {
	if Size[K]() == 4 {
		return K(nth32(unsafe.Pointer(sample), rank))
	}
	return K(nth64(unsafe.Pointer(sample), rank))
}

func spanVector[K Key](keys []K) (K, K) {
	var low, high int64
	if Size[K]() == 4 {
		low, high = span32(address(keys), len(keys))
	} else {
		low, high = span64(address(keys), len(keys))
	}
	return K(low), K(high)
}

func packVector[K Key](dst []Record, keys []K, l Layout, firstTag int) {
	lastRun, tag := &dst[len(dst)-RunLength], l.record(l.Base, firstTag)
	if Size[K]() == 4 {
		pack32(&dst[0], lastRun, address(keys), len(keys), l.Base, l.Shift, l.TagBits, tag)
	} else {
		pack64(&dst[0], lastRun, address(keys), len(keys), l.Base, l.Shift, l.TagBits, tag)
	}
}

func mergeVector(dst, a, b []Record) {
	var unwanted [MergeStep]Record
	held, steps := &unwanted[0], len(dst)/MergeStep
	if len(dst) == len(a)+len(b) {
		held, steps = &dst[len(dst)-MergeStep], steps-1
	}
	merge(&dst[0], held, &a[0], len(a), &b[0], len(b), steps)
}

func bestVector(records []Record, keys, tags []int32, rows, length, width, tagStride int) {
	dst, steps, tagBytes := &records[0], length/BestStep(width), 4*tagStride
	switch width {
	case 1:
		best1(dst, &keys[0], &tags[0], rows, steps, tagBytes)
	case 2:
		best2(dst, &keys[0], &tags[0], rows, steps, tagBytes)
	case 4:
		best4(dst, &keys[0], &tags[0], rows, steps, tagBytes)
	case 8:
		best8(dst, &keys[0], &tags[0], rows, steps, tagBytes)
	case 16:
		best16(dst, &keys[0], &tags[0], rows, steps, tagBytes)
	}
}

//go:noescape
func filter32(dstKeys, dstTags, keys, tags unsafe.Pointer, shuffles *[8]uint32, count int, cut, bias int64, quota int) (kept, unused int)

//go:noescape
func filter64(dstKeys, dstTags, keys, tags unsafe.Pointer, shuffles *[8]uint32, count int, cut, bias int64, quota int) (kept, unused int)

//go:noescape
func nth32(sample unsafe.Pointer, rank int) (key int64)

//go:noescape
func nth64(sample unsafe.Pointer, rank int) (key int64)

//go:noescape
func span32(keys unsafe.Pointer, count int) (low, high int64)

//go:noescape
func span64(keys unsafe.Pointer, count int) (low, high int64)

//go:noescape
func pack32(dst, lastRun *Record, keys unsafe.Pointer, count int, base int64, shift, tagBits int, firstTag Record)

//go:noescape
func pack64(dst, lastRun *Record, keys unsafe.Pointer, count int, base int64, shift, tagBits int, firstTag Record)

//go:noescape
func ranks(dst *int32, keys *int64, rows, groups, count, stride int)

//go:noescape
func sortRuns(records *Record, runs int)

//go:noescape
func merge(dst, held, a *Record, aCount int, b *Record, bCount, steps int)

//go:noescape
func best1(dst *Record, keys, tags *int32, rows, steps, tagStride int)

//go:noescape
func best2(dst *Record, keys, tags *int32, rows, steps, tagStride int)

//go:noescape
func best4(dst *Record, keys, tags *int32, rows, steps, tagStride int)

//go:noescape
func best8(dst *Record, keys, tags *int32, rows, steps, tagStride int)

//go:noescape
func best16(dst *Record, keys, tags *int32, rows, steps, tagStride int)
