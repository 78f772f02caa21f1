package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Sorting networks over vectors of four records. Records are normal positive doubles, so a
// comparator is one VMAXPD and one VMINPD. Everything sorts descending.
//
// A cell is a vector of records in a register or, where 16 registers are too few, on the stack.

// mostInRegisters is how many cells a network keeps in registers.
const mostInRegisters = 8

// smallNetworks are the shortest networks for their sizes.
var smallNetworks = map[int][][2]int{
	2: {{0, 1}},
	4: {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}},
	8: {
		{0, 2}, {1, 3}, {4, 6}, {5, 7}, {0, 4}, {1, 5}, {2, 6}, {3, 7}, {0, 1}, {2, 3},
		{4, 5}, {6, 7}, {2, 4}, {3, 5}, {1, 4}, {3, 6}, {1, 2}, {3, 4}, {5, 6},
	},
}

func inRegister(cell Op) Op {
	if IsMem(cell) {
		return loadVector(cell)
	}
	return cell
}

func onStack(cell Op) Op {
	if IsMem(cell) {
		return cell
	}
	slot := AllocLocal(vectorBytes)
	VMOVDQU(cell, slot)
	return slot
}

func allOnStack(cells []Op) []Op {
	for i, cell := range cells {
		cells[i] = onStack(cell)
	}
	return cells
}

func larger(a, b Op) Op { return apply(variadic(VMAXPD), a, inRegister(b)) }

func exchange(a, b Op) (high, low Op) {
	a, b = inRegister(a), inRegister(b)
	return larger(a, b), apply(variadic(VMINPD), a, b)
}

// sortColumns sorts each lane on its own, down count cells that next supplies in pairs.
func sortColumns(count int, next func() (Op, Op)) []Op {
	if count > mostInRegisters {
		first := allOnStack(sortColumns(count/2, next))
		second := sortColumns(count/2, next)
		slices.Reverse(second)
		return cleanColumns(append(first, second...))
	}
	var cells []Op
	for len(cells) < count {
		a, b := next()
		cells = append(cells, a, b)
	}
	for _, pair := range smallNetworks[count] {
		cells[pair[0]], cells[pair[1]] = exchange(cells[pair[0]], cells[pair[1]])
	}
	return cells
}

// cleanColumns sorts each lane of cells, whose lanes are bitonic.
func cleanColumns(cells []Op) []Op {
	half := len(cells) / 2
	if half == 0 {
		return cells
	}
	tooMany := len(cells) > mostInRegisters
	for i := range half {
		cells[i], cells[i+half] = exchange(cells[i], cells[i+half])
		if tooMany {
			cells[i+half] = onStack(cells[i+half])
		}
	}
	for _, part := range [][]Op{cells[:half], cells[half:]} {
		if cleanColumns(part); tooMany {
			allOnStack(part)
		}
	}
	return cells
}

// keepBest returns, lane by lane and sorted, the best len(top) of two sorted columns.
// other(i) supplies the second column's cell i.
func keepBest(top []Op, other func(i int) Op) []Op {
	cells := make([]Op, len(top))
	for i := range cells {
		cells[i] = larger(top[i], other(len(top)-1-i))
		if i >= mostInRegisters {
			cells[i] = onStack(cells[i])
		}
	}
	return cleanColumns(cells)
}

// shuffle returns the cell with its lanes in the given order, two bits a lane.
func shuffle(cell Op, order uint8) Op {
	result := YMM()
	VPERMPD(U8(order), cell, result)
	return result
}

func reversed(cell Op) Op { return shuffle(cell, 0b00_01_10_11) }

// swapHalves returns (a0 a1 b0 b1) and (a2 a3 b2 b3).
func swapHalves(a, b Op) (Op, Op) {
	low, high := YMM(), YMM()
	VINSERTF128(U8(1), b.(VecVirtual).AsX(), a, low)
	VPERM2F128(U8(0x31), b, a, high)
	return low, high
}

// interleave returns (a0 b0 a2 b2) and (a1 b1 a3 b3).
func interleave(a, b Op) (Op, Op) {
	return apply(variadic(VUNPCKLPD), b, a), apply(variadic(VUNPCKHPD), b, a)
}

// transpose turns four cells' lanes into four cells.
func transpose(cells []Op) []Op {
	a, b := interleave(cells[0], cells[1])
	c, d := interleave(cells[2], cells[3])
	a, c = swapHalves(a, c)
	b, d = swapHalves(b, d)
	return []Op{a, b, c, d}
}

// mergeRows merges two sorted runs of equal length that lie cell after cell.
func mergeRows(a, b []Op) []Op {
	cells := slices.Clone(a)
	for _, cell := range slices.Backward(b) {
		cells = append(cells, reversed(cell))
	}
	cleanColumns(cells)
	for i := len(cells) - 2; i >= 0; i -= 2 {
		x, y := exchange(swapHalves(cells[i], cells[i+1]))
		x, y = exchange(interleave(x, y))
		cells[i], cells[i+1] = swapHalves(interleave(x, y))
	}
	return cells
}
