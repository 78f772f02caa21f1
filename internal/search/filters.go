package search

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"pypto-go/internal/arena"
	"pypto-go/internal/array"
	"pypto-go/internal/simd"
)

// catalogue is the items that a route goes through, by their places from 0 up to count. Those that
// are not allowed either have no place, or are masked.
type catalogue struct {
	count, allowed int
	list           []int    // each place's id, unless they are equal
	mask           []uint32 // for each panel of places, the allowed ones, unless all are
}

func newCatalogue(scratch *arena.Arena, count int, allowed []uint8) catalogue {
	if allowed == nil {
		return catalogue{count: count, allowed: count}
	}
	c := catalogue{count: count, mask: arena.Make[uint32](scratch, array.CeilDiv(count, simd.PanelItems))}
	for panel := range c.mask {
		flags := allowed[panel*simd.PanelItems:]
		if len(flags) < simd.PanelItems {
			flags = slices.Concat(flags, make([]uint8, simd.PanelItems))
		}
		c.mask[panel] = nonzero(flags) | nonzero(flags[8:])<<8 | nonzero(flags[16:])<<16 | nonzero(flags[24:])<<24
		c.allowed += bits.OnesCount32(c.mask[panel])
	}
	return c
}

// nonzero returns a bit for each of eight bytes.
func nonzero(flags []uint8) uint32 {
	const low, gatherTops = 0x7F7F_7F7F_7F7F_7F7F, 0x0002_0408_1020_4081
	word := binary.LittleEndian.Uint64(flags)
	return uint32((word&low + low | word) &^ low * gatherTops >> 56)
}

// listed returns the catalogue that has a place for the allowed items alone.
func (c *catalogue) listed(scratch *arena.Arena) *catalogue {
	if c.allowed == c.count {
		return &catalogue{count: c.count, allowed: c.count}
	}
	list := arena.Make[int](scratch, c.allowed)[:0]
	for panel, mask := range c.mask {
		for ; mask != 0; mask &= mask - 1 {
			list = append(list, panel*simd.PanelItems+bits.TrailingZeros32(mask))
		}
	}
	return &catalogue{count: c.allowed, allowed: c.allowed, list: list}
}

func (c *catalogue) id(place int) int {
	if c.list != nil {
		return c.list[place]
	}
	return place
}

// ids returns those from a place on, as many as room holds if there are so many.
func (c *catalogue) ids(room []int, first int) []int {
	count := min(len(room), c.count-first)
	if c.list != nil {
		return c.list[first:][:count]
	}
	for i := range count {
		room[i] = first + i
	}
	return room[:count]
}

// blockMask has a bit for each item of a block.
type blockMask [simd.BlockItems / 64]uint64

// passing returns the items that are present and not dropped, and a bit for each word that has any.
func (m *blockMask) passing(passed, dropped *blockMask) (words uint) {
	for i := range m {
		passed[i] = m[i] &^ dropped[i]
		words |= uint((passed[i]|-passed[i])>>63) << i
	}
	return words
}

// passes is a quick look at whether any item is passing.
func (m *blockMask) passes(dropped *blockMask) bool {
	return m[0]&^dropped[0]|m[1]&^dropped[1]|m[2]&^dropped[2]|m[3]&^dropped[3]|m[4]&^dropped[4]|m[5]&^dropped[5]|m[6]&^dropped[6]|m[7]&^dropped[7] != 0
}

// present returns the allowed ones of count places, which start a panel.
func (c *catalogue) present(first, count int) (present blockMask) {
	for at := 0; at < count; at += simd.PanelItems {
		word := uint64(1)<<min(count-at, simd.PanelItems) - 1
		if c.mask != nil {
			word &= uint64(c.mask[(first+at)/simd.PanelItems])
		}
		present[at/64] |= word << (at % 64)
	}
	return present
}
