package simd

import "unsafe"

// Pick writes, for each word, a position and the element of row that lies there. The word's tag,
// inverted in the bits of mask, is the position or, unless they are nil, its place in positions.
// The caller vouches that both are in range.
//
// No vector gather beats plain loads on every CPU, so this is Go, unrolled and without checks.
func Pick[E Bits, I int32 | int64](values []E, indices []I, row []E, words []int32, mask int32, positions []int32) {
	require(len(words) <= min(len(values), len(indices)))
	done := len(words) &^ 3
	if positions == nil {
		pickDirectly[E, I](address(values), address(indices), address(row), address(words), done, mask)
	} else {
		pickIndirectly[E, I](address(values), address(indices), address(row), address(words), address(positions), done, mask)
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

//go:noinline
func pickDirectly[E Bits, I int32 | int64](values, indices, row, words unsafe.Pointer, count int, mask int32) {
	for i := 0; i < count; i += 4 {
		w, v, to := (*[4]int32)(unsafe.Add(words, 4*i)), (*[4]E)(unsafe.Pointer(element[E](values, i))), (*[4]I)(unsafe.Pointer(element[I](indices, i)))
		a, b := uint32(^w[0]&mask), uint32(^w[1]&mask)
		v[0], v[1], to[0], to[1] = *element[E](row, int(a)), *element[E](row, int(b)), I(a), I(b)
		a, b = uint32(^w[2]&mask), uint32(^w[3]&mask)
		v[2], v[3], to[2], to[3] = *element[E](row, int(a)), *element[E](row, int(b)), I(a), I(b)
	}
}

//go:noinline
func pickIndirectly[E Bits, I int32 | int64](values, indices, row, words, positions unsafe.Pointer, count int, mask int32) {
	for i := 0; i < count; i += 2 {
		w, v, to := (*[2]int32)(unsafe.Add(words, 4*i)), (*[2]E)(unsafe.Pointer(element[E](values, i))), (*[2]I)(unsafe.Pointer(element[I](indices, i)))
		a, b := *element[uint32](positions, int(uint32(^w[0]&mask))), *element[uint32](positions, int(uint32(^w[1]&mask)))
		v[0], v[1], to[0], to[1] = *element[E](row, int(a)), *element[E](row, int(b)), I(a), I(b)
	}
}
