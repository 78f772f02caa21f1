package simd

import "math"

// Quotients writes src / divisor where the key reaches floor, and -inf elsewhere. It returns how
// many keys equal floor, and how many of those quotients exceed limit in magnitude.
func Quotients[K Key, F Float](dst, src []F, keys []K, floor K, divisor, limit F) (onFloor, beyond int) {
	require(Size[K]() == Size[F]() && len(dst) == len(src) && len(keys) == len(src) && len(src) <= math.MaxInt32)
	done, masked := kernelShare(len(src)), F(math.Inf(-1))
	if options := [...]F{divisor, limit, masked}; done > 0 {
		onFloor, beyond = quotients(Size[F](), address(dst), address(src), address(keys), address(options[:]), done, int64(floor))
	}
	for i := done; i < len(src); i++ {
		dst[i] = masked
		if keys[i] >= floor {
			dst[i] = src[i] / divisor
			onFloor, beyond = onFloor+One(keys[i] == floor), beyond+One(dst[i] > limit || dst[i] < -limit)
		}
	}
	return onFloor, beyond
}
