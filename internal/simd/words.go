package simd

import (
	"math/bits"
	"slices"
	"unsafe"
)

// A word is as much of a key as fits above an inverted tag, so that words are distinct and any
// sort of them is stable. An int64 word is a Record. An int32 word is twice as quick to sort, but
// seldom holds all of its key.

// Squeeze keeps the order of keys, and closes up the ranges that few of them use: it adds a key
// clamped from [0] to [1] and that key clamped from [2] to [3].
type Squeeze[K Key] [4]K

// Unsqueezed returns the Squeeze that changes nothing.
func Unsqueezed[K Key]() Squeeze[K] { return Squeeze[K]{Lowest[K](), Highest[K]()} }

func (s *Squeeze[K]) apply(key K) K { return min(max(key, s[0]), s[1]) + min(max(key, s[2]), s[3]) }

// Packing says how PackWords fills a word: the squeezed key less Base, without its low Shift bits,
// and below it the inverted tag in TagBits bits. Keys that are narrower than words are not squeezed.
type Packing[K Key] struct {
	Squeeze        Squeeze[K]
	Base           int64
	Shift, TagBits int
}

// WordBits returns the room for key and tag together.
func WordBits[W Key]() int { return min(8*Size[W](), RecordBits) }

// leastAndWorstWord returns the word of the least key and the last tag, and one that beats no other.
func leastAndWorstWord[W Key]() (least, worst W) {
	if bias, empty := int64(recordBias), int64(Empty); Size[W]() == 8 {
		return W(bias), W(empty)
	}
	return Lowest[W](), Lowest[W]()
}

// PackWords makes a word of each key, with tags that count from firstTag. W is no narrower than K.
// It may use the spare capacity of dst, up to Group.
func PackWords[W, K Key](dst []W, keys []K, p *Packing[K], firstTag int) {
	require(len(dst) >= len(keys) && Size[W]() >= Size[K]())
	least, _ := leastAndWorstWord[W]()
	tag := least + W(1<<p.TagBits-1-firstTag)
	if vectorised() && min(cap(dst), cap(keys)) >= Group {
		pack(Size[K](), Size[W](), address(dst), address(keys), unsafe.Pointer(&p.Squeeze), max(len(keys), Group), p.Base, p.Shift, p.TagBits, int64(tag))
		return
	}
	for i, key := range keys {
		if Size[K]() == Size[W]() {
			key = p.Squeeze.apply(key)
		}
		dst[i] = W(unsigned(W(key)-W(p.Base))>>p.Shift)<<p.TagBits + tag - W(i)
	}
}

func unsigned[K Key](key K) uint64 { return uint64(key) << (64 - 8*Size[K]()) >> (64 - 8*Size[K]()) }

// SortRoom returns the capacity that SortWords and ClosePairs need for count words.
func SortRoom[W Key](count int) int { return paddedForSort[W](count) + Group }

// blockLength returns the most words that are sorted in registers.
func blockLength[W Key]() int { return max(shortestSort, sets[active].blockBytes/Size[W]()) }

// paddedForSort rounds up to whole blocks, and a last one of any power of two that has a kernel.
func paddedForSort[W Key](count int) int {
	rest := count & (blockLength[W]() - 1)
	if rest == 0 {
		return count
	}
	return count - rest + powerFrom(max(rest, shortestSort))
}

// powerFrom returns the least power of two that is at least n.
func powerFrom(n int) int { return 1 << bits.Len(uint(n-1)) }

// SortWords sorts words, greatest first. It uses their spare capacity, up to SortRoom.
func SortWords[W Key](words []W, wanted *Wanted) {
	if !vectorised() || len(words) == 0 {
		slices.Sort(words)
		slices.Reverse(words)
		return
	}
	padded := words[:paddedForSort[W](len(words))]
	_, worst := leastAndWorstWord[W]()
	for i := len(words); i < len(padded); i++ {
		padded[i] = worst
	}
	sortBitonic(padded, blockLength[W](), wanted)
}

// sortBitonic is a network whose comparisons all point one way. It therefore treats any length as
// padded with the worst word up to a power of two, and skips the comparisons with padding.
func sortBitonic[W Key](words []W, block int, wanted *Wanted) {
	if len(words) <= block {
		sortBlocks(Size[W](), len(words), address(words), 1, next(wanted, sortedHalves, words))
		return
	}
	half := powerFrom(len(words)) / 2
	if half == block && len(words) == 2*block {
		sortBlocks(Size[W](), block, address(words), 2, next(wanted, sortedHalves, words))
	} else {
		sortBitonic(words[:half], block, wanted)
		sortBitonic(words[half:], block, wanted)
	}
	mergeBitonic(words, block, true, wanted)
}

// mergeBitonic sorts more than a block of words that are bitonic or, if mirrored, two sorted halves.
func mergeBitonic[W Key](words []W, block int, mirrored bool, wanted *Wanted) {
	part := powerFrom(len(words)) / 4
	if part < block {
		part *= 2
		crossHalves(words, part, mirrored)
	} else {
		crossQuarters(words, part, mirrored)
	}
	if whole := len(words) / block; part == block {
		cleanBlocks(Size[W](), block, address(words), whole, next(wanted, cleanedHalves, words[:whole*block]))
		words = words[whole*block:]
	}
	for ; len(words) > 0; words = words[min(part, len(words)):] {
		if own := words[:min(part, len(words))]; len(own) <= block {
			cleanBlocks(Size[W](), len(own), address(own), 1, next(wanted, cleanedHalves, own))
		} else {
			mergeBitonic(own, block, false, wanted)
		}
	}
}

// crossAt runs the kernel cross on count words from four places on.
func crossAt[W Key](words []W, parts int, mirrored bool, a, b, c, d, count int) {
	// A place that is read backwards may be the end, which SortRoom keeps inside the capacity.
	at := func(place int) unsafe.Pointer { return unsafe.Add(address(words), place*Size[W]()) }
	if count > 0 {
		cross(Size[W](), parts, one(mirrored), at(a), at(b), at(c), at(d), count)
	}
}

func crossHalves[W Key](words []W, half int, mirrored bool) {
	if second := len(words) - half; mirrored {
		crossAt(words, 2, true, half-second, 0, len(words), 0, second)
	} else {
		crossAt(words, 2, false, 0, 0, half, 0, second)
	}
}

// crossQuarters splits the places within a quarter into those that the last, partial quarter has
// and those that it lacks.
func crossQuarters[W Key](words []W, quarter int, mirrored bool) {
	parts := (len(words) + quarter - 1) / quarter
	has := len(words) - (parts-1)*quarter
	crossRange := func(parts, first, end int) {
		a, c := first, 2*quarter+first
		if mirrored {
			a, c = quarter-end, 2*quarter+end
		}
		if parts == 2 {
			crossAt(words, 2, false, a, 0, a+quarter, 0, end-first)
		} else {
			crossAt(words, parts, mirrored, a, a+quarter, c, (c+quarter)*one(parts == 4), end-first)
		}
	}
	crossRange(parts, 0, has)
	crossRange(parts-1, has, quarter)
}

// ClosePairs returns, in dst, the places of the words that differ from the next only in their
// tags. Both slices have the capacity of SortRoom.
func ClosePairs[W Key](dst []int32, words []W, tagMask W) []int32 {
	pairs, found := len(words)-1, 0
	require(pairs >= 0 && min(cap(dst), cap(words)) > RoundUp(pairs, Group))
	if dst = dst[:cap(dst)]; vectorised() && pairs > 0 {
		found = closePairs(Size[W](), &dst[0], address(words), pairs, int64(tagMask))
		for found > 0 && int(dst[found-1]) >= pairs {
			found--
		}
		return dst[:found]
	}
	for i := range pairs {
		dst[found] = int32(i)
		found += one(words[i]|tagMask == words[i+1]|tagMask)
	}
	return dst[:found]
}
