package vec

import "slices"

// coalesce makes one register of the two of a move, where the source exists only to be moved and
// the destination is not needed meanwhile. Loops that carry values round are full of such moves.
func (f *Func) coalesce() {
	first, last := map[*Reg]int{}, map[*Reg]int{}
	for i, s := range f.code {
		for _, r := range slices.Concat(s.reads, s.writes) {
			if _, seen := first[r]; !seen {
				first[r] = i
			}
			last[r] = i
		}
	}
	for i, move := range f.code {
		if !move.isMove {
			continue
		}
		dst, src := move.writes[0], move.reads[0]
		inTheWay := func(s step) bool {
			return s.endsBlock || slices.Contains(s.reads, dst) || slices.Contains(s.writes, dst)
		}
		if start := first[src]; first[dst] < start && last[src] == i && !slices.ContainsFunc(f.code[start+1:i], inTheWay) {
			for j := start; j <= i; j++ {
				f.code[j].rename(src, dst)
			}
		}
	}
}

// rename has the step use another register, under the name that it prints.
func (s *step) rename(old, renamed *Reg) {
	for _, list := range []*[]*Reg{&s.reads, &s.writes} {
		*list = slices.Clone(*list)
		for i, r := range *list {
			if r == old {
				(*list)[i] = renamed
			}
		}
	}
	print := s.print
	s.print = func() {
		old.Number = renamed.Number
		print()
	}
}
