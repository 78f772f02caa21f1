package simd

import "unsafe"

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

// PackWords makes a word of each key, with tags that count from firstTag.
// It may use the spare capacity of dst, up to Group.
func PackWords[W, K Key](dst []W, keys []K, p *Packing[K], firstTag int) {
	require(len(dst) >= len(keys))
	least, _ := leastAndWorstWord[W]()
	tag := least + W(1<<p.TagBits-1-firstTag)
	if vectorised() && min(cap(dst), cap(keys)) >= Group {
		squeezed := Size[K]() >= Size[W]() && p.Squeeze != Unsqueezed[K]()
		pack(Size[K](), Size[W](), One(squeezed), address(dst), address(keys), unsafe.Pointer(&p.Squeeze), max(len(keys), Group), p.Base, p.Shift, p.TagBits, int64(tag))
		return
	}
	for i, key := range keys {
		height := uint64(int64(key) - p.Base)
		if Size[K]() >= Size[W]() {
			height = unsigned(p.Squeeze.apply(key) - K(p.Base))
		}
		dst[i] = W(height>>p.Shift)<<p.TagBits + tag - W(i)
	}
}

func unsigned[K Key](key K) uint64 { return uint64(key) << (64 - 8*Size[K]()) >> (64 - 8*Size[K]()) }

// ClosePairs sets a bit of dst for each sorted word that differs from the next only in its tag. dst
// has a bit for each word, and the words have the capacity of SortRoom.
func ClosePairs[W Key](dst []uint64, words []W, tagMask W) {
	pairs := len(words) - 1
	require(pairs >= 0 && len(dst) == pairs/64+1 && cap(words) > 64*len(dst))
	if vectorised() {
		closePairs(Size[W](), &dst[0], address(words), len(dst), int64(tagMask))
		dst[pairs/64] &= 1<<(pairs%64) - 1
		return
	}
	clear(dst)
	for i := range pairs {
		dst[i/64] |= uint64(One(words[i]|tagMask == words[i+1]|tagMask)) << (i % 64)
	}
}
