package simd

import "math"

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
