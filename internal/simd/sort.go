package simd

import (
	"math/bits"
	"slices"
	"unsafe"

	"pypto-go/internal/arena"
)

// SortRoom returns the capacity that SortWords and ClosePairs need for count words.
func SortRoom(count int) int {
	// No height is more than a fifth above the one before.
	return RoundUp(max(count+count/5+Group, min(2*count, mostRows*Group)), 64) + 1
}

func lanesOf[W Key]() int { return sets[active].vectorBytes / Size[W]() }

// sortedRows returns the vectors to which count words are padded. If the registers do not hold
// them, that is a power of two of stacks of some height.
func sortedRows[W Key](count int) (rows, height int) {
	rows = (max(count, shortestSort)-1)>>bits.TrailingZeros(uint(lanesOf[W]())) + 1
	if rows <= mostRows {
		return powerFrom(rows), 0
	}
	stacks := powerFrom(rows) / mostRows
	for _, height = range heights {
		if height*stacks >= rows {
			break
		}
	}
	return height * stacks, height
}

// powerFrom returns the least power of two that is at least n.
func powerFrom(n int) int { return 1 << bits.Len(uint(n-1)) }

// SortWords sorts words, greatest first. It uses their spare capacity, up to SortRoom.
func SortWords[W Key](scratch *arena.Arena, words []W, wanted *Wanted) {
	if !vectorised() || len(words) == 0 {
		slices.Sort(words)
		slices.Reverse(words)
		return
	}
	rows, height := sortedRows[W](len(words))
	padded := words[:rows*lanesOf[W]()]
	_, worst := leastAndWorstWord[W]()
	for i := len(words); i < len(padded); i++ {
		padded[i] = worst
	}
	if height == 0 {
		sortBlocks(Size[W](), len(padded), address(padded), address(padded), 1, wanted.next(sortedHalves, address(padded), len(padded)*Size[W]()))
		return
	}
	mark := scratch.Mark()
	columns := address(arena.Make[W](scratch, len(padded)))
	s, count := stacks{Size[W](), height, height * sets[active].vectorBytes, wanted}, powerFrom(rows)/mostRows
	s.sort(columns, address(padded), count)
	for level := range bits.TrailingZeros(uint(lanesOf[W]())) {
		s.merge(columns, count, count, twoLanes+level)
	}
	unstack(Size[W](), address(padded), columns, rows)
	scratch.Release(mark)
}

// stacks is a bitonic sort down the columns of some stacks of vectors.
type stacks struct {
	size, height, bytes int // of a word, in rows, and of a stack
	wanted              *Wanted
}

// cachedSort is the most bytes that go through a step together: they stay in the L1 cache.
const cachedSort = 28 << 10

// sort sorts each column of count stacks.
func (s *stacks) sort(dst, src unsafe.Pointer, count int) {
	if half := count / 2 * s.bytes; 2*half > cachedSort {
		s.sort(dst, src, count/2)
		s.sort(unsafe.Add(dst, half), unsafe.Add(src, half), count/2)
		s.merge(dst, count, count, twoSorted)
		return
	}
	sortStacks(s.size, s.height, dst, src, count, s.wanted.next(sortedHalves, src, count*s.bytes))
	for length := 2; length <= count; length *= 2 {
		s.merge(dst, count, length, twoSorted)
	}
}

// merge sorts each sequence of length stacks among count, which is of one of cross's kinds.
func (s *stacks) merge(first unsafe.Pointer, count, length, kind int) {
	for ; length > 1; kind = bitonic {
		levels := s.levelsAtOnce(length, kind)
		cross(s.size, kind, 1<<levels, first, length>>levels*s.bytes, count>>bits.TrailingZeros(uint(length)))
		if length >>= levels; count*s.bytes > cachedSort {
			together := min(count, max(length, powerFrom(cachedSort/s.bytes+1)/2))
			for done := 0; done < count; done += together {
				s.merge(unsafe.Add(first, done*s.bytes), together, length, bitonic)
			}
			return
		}
	}
	cleanStacks(s.size, s.height, first, first, count, s.wanted.next(cleanedHalves, first, count*s.bytes))
}

// levelsAtOnce takes the fewest passes, each of which stores every word. But parts that lie whole
// pages apart compete for the eight ways of one set of the cache.
func (s *stacks) levelsAtOnce(length, kind int) int {
	levels := bits.TrailingZeros(uint(length))
	switch {
	case kind >= twoLanes || levels > 4 && length/mostRows*s.bytes%4096 == 0:
		return min(levels, bits.TrailingZeros(mostLaneParts))
	case levels == 5 || levels == 6:
		return 3
	}
	return min(levels, bits.TrailingZeros(mostRows))
}
