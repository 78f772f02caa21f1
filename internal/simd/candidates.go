package simd

import "math"

// Candidates are items that have passed Screen, in lists of one length.
type Candidates struct {
	Uppers, Likelies []float32
	Places           []int32
}

// CountAbove returns how many values exceed a floor.
func CountAbove(values []float32, floor float32) (above int) {
	done := kernelShare(len(values))
	if done > 0 {
		above = countAbove(address(values), done, uint64(math.Float32bits(floor)))
	}
	for _, value := range values[done:] {
		above += One(value > floor)
	}
	return above
}

// KeepCandidates copies those of the first count whose upper is not below a floor, to dst from a
// place on, and returns where they end. dst has room for all, and may be src if that place is 0.
func KeepCandidates(dst *Candidates, to int, src *Candidates, count int, floor float32) (end int) {
	require(to >= 0 && to+count <= min(len(dst.Uppers), len(dst.Likelies), len(dst.Places)) && count <= min(len(src.Uppers), len(src.Likelies), len(src.Places)))
	done := kernelShare(count)
	if done > 0 {
		to = keepCandidates(dst, src, to, done, uint64(math.Float32bits(floor)))
	}
	for i := done; i < count; i++ {
		upper := src.Uppers[i]
		dst.Uppers[to], dst.Likelies[to], dst.Places[to] = upper, src.Likelies[i], src.Places[i]
		to += One(!(upper < floor))
	}
	return to
}
