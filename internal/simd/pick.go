package simd

import "unsafe"

// Pick writes, for each word, a position and the element of row that lies there. The word's tag,
// inverted in the bits of mask, is the position or, unless they are nil, its place in positions.
// The caller vouches that both are in range.
//
// No vector gather beats plain loads on every CPU, so the loads are Go, unrolled and without checks.
func Pick[E Bits, I int32 | int64](values []E, indices []I, row []E, words []int32, mask int32, positions []int32) {
	require(len(words) <= min(len(values), len(indices)))
	done := len(words) &^ 3
	switch {
	case positions != nil:
		pickIndirectly[E, I](address(values), address(indices), address(row), address(words), address(positions), done, mask)
	case vectorised() && done >= Group:
		tags(Size[I](), address(indices), &words[0], done, int64(mask))
		pickValues[E](address(values), address(row), address(words), done, mask)
	default:
		done = 0
	}
	for i := done; i < len(words); i++ {
		position := ^words[i] & mask
		if positions != nil {
			position = positions[position]
		}
		values[i], indices[i] = row[position], I(position)
	}
}

func element[T any](base unsafe.Pointer, i int) *T {
	return (*T)(unsafe.Add(base, i*int(unsafe.Sizeof(*new(T)))))
}

// pickValues does not read the positions back from the indices, to which another thread may write.
//
//go:noinline
func pickValues[E Bits](values, row, words unsafe.Pointer, count int, mask int32) {
	for i, m := 0, uint64(mask); i < count; i += 4 {
		w, v := (*[4]uint32)(unsafe.Add(words, 4*i)), (*[4]E)(unsafe.Pointer(element[E](values, i)))
		v[0], v[1] = *element[E](row, int(^uint64(w[0])&m)), *element[E](row, int(^uint64(w[1])&m))
		v[2], v[3] = *element[E](row, int(^uint64(w[2])&m)), *element[E](row, int(^uint64(w[3])&m))
	}
}

//go:noinline
func pickIndirectly[E Bits, I int32 | int64](values, indices, row, words, positions unsafe.Pointer, count int, mask int32) {
	for i, m := 0, uint64(mask); i < count; i += 4 {
		w, v, to := (*[4]uint32)(unsafe.Add(words, 4*i)), (*[4]E)(unsafe.Pointer(element[E](values, i))), (*[4]I)(unsafe.Pointer(element[I](indices, i)))
		a, b := *element[uint32](positions, int(^uint64(w[0])&m)), *element[uint32](positions, int(^uint64(w[1])&m))
		c, d := *element[uint32](positions, int(^uint64(w[2])&m)), *element[uint32](positions, int(^uint64(w[3])&m))
		to[0], to[1], to[2], to[3] = I(a), I(b), I(c), I(d)
		v[0], v[1], v[2], v[3] = *element[E](row, int(a)), *element[E](row, int(b)), *element[E](row, int(c)), *element[E](row, int(d))
	}
}
