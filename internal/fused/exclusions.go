package fused

import (
	"slices"

	"pypto-go/internal/fault"
)

// Exclusions are the ids that some rows never take. Those of a row are
// IDs[Starts[row]:Starts[row+1]], each once and ascending. The zero value excludes nothing.
type Exclusions struct{ Starts, IDs []int }

// ExclusionsOf takes a Go caller's ids for each of some rows, in any order.
func ExclusionsOf(lists [][]int, rows int) (e Exclusions, err error) {
	if len(lists) != rows {
		return e, fault.New(fault.Parameter, "Exclude has %d lists; give one for each of the %d rows", len(lists), rows)
	}
	e.Starts = make([]int, 1, rows+1)
	for row, ids := range lists {
		if ids = slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) > 0 && ids[0] < 0 {
			return e, fault.New(fault.Parameter, "Exclude[%d] holds %d; ids count from 0", row, ids[0])
		}
		e.IDs = append(e.IDs, ids...)
		e.Starts = append(e.Starts, len(e.IDs))
	}
	return e, nil
}

// Of returns a row's excluded ids.
func (e *Exclusions) Of(row int) []int {
	if len(e.IDs) == 0 {
		return nil
	}
	return e.IDs[e.Starts[row]:e.Starts[row+1]]
}

// Within returns a row's excluded ids from first up to end.
func (e *Exclusions) Within(row, first, end int) []int {
	if len(e.IDs) == 0 {
		return nil
	}
	ids := e.Of(row)
	from, _ := slices.BinarySearch(ids, first)
	to, _ := slices.BinarySearch(ids, end)
	return ids[from:to]
}

// Has reports whether a row excludes an id.
func (e *Exclusions) Has(row, id int) bool {
	_, found := slices.BinarySearch(e.Of(row), id)
	return found
}
