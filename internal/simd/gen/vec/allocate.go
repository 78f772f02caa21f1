package vec

import (
	"slices"
)

// A value that lives across basic blocks is pinned to one register if there is room, the least
// used ones giving way first. All others have a home on the stack, and come and go within a block:
// when registers run out, the one whose next use is furthest makes room.

// life is what the allocator knows of a virtual register.
type life struct {
	reg        *Reg
	mentions   []int // the steps that name it, which have not been printed yet
	first, end int   // end is the last step during which it lives
	weight     int
	shared     bool // among basic blocks
	pinned     bool
	held       bool // in a real register
	dirty      bool // newer there than in its slot
	slot       int  // from 1, or 0 for none
}

type allocator struct {
	*Func
	lives     map[*Reg]*life
	inOrder   []*life
	blockOf   []int
	holders   [3][]*life
	slots     int
	freeSlots []int
}

// print gives out real registers and prints the steps. It returns the stack slots used.
func (f *Func) print() int {
	f.coalesce()
	a := &allocator{Func: f, lives: map[*Reg]*life{}}
	a.measureLives()
	for class := range a.holders {
		a.holders[class] = make([]*life, f.Registers(Class(class)))
		for a.unpinOne(Class(class)) {
		}
	}
	for i := range f.code {
		a.printStep(i)
	}
	return a.slots
}

func (a *allocator) measureLives() {
	block := 0
	for i, s := range a.code {
		a.blockOf = append(a.blockOf, block)
		for _, r := range slices.Concat(s.reads, s.writes) {
			l := a.lives[r]
			if l == nil {
				l = &life{reg: r, first: i}
				a.lives[r], a.inOrder = l, append(a.inOrder, l)
			}
			l.mentions, l.end, l.weight = append(l.mentions, i), i, l.weight+1<<(3*s.depth)
		}
		if s.endsBlock {
			block++
		}
	}
	for _, l := range a.inOrder {
		for _, loop := range a.loops {
			if l.first < loop[0] && l.end > loop[0] {
				l.end = max(l.end, loop[1])
			}
		}
		l.shared = a.blockOf[l.first] != a.blockOf[l.end]
		l.pinned = l.shared
	}
}

// unpinOne unpins a value at a step where more are wanted in registers than fit, if there is one.
func (a *allocator) unpinOne(class Class) bool {
	changes := make([]int, len(a.code)+1)
	for _, l := range a.inOrder {
		if l.reg.Class != class {
			continue
		}
		for _, stretch := range a.stretches(l) {
			changes[stretch[0]]++
			changes[stretch[1]+1]--
		}
	}
	wanted := 0
	for i := range a.code {
		if wanted += changes[i]; wanted <= len(a.holders[class]) {
			continue
		}
		var least *life
		for _, l := range a.inOrder {
			if l.pinned && l.reg.Class == class && l.first <= i && i <= l.end && (least == nil || l.weight < least.weight) {
				least = l
			}
		}
		if least != nil {
			least.pinned = false
			return true
		}
	}
	return false
}

// stretches returns the first and last steps of the times when a value wants a register.
func (a *allocator) stretches(l *life) (stretches [][2]int) {
	if l.pinned {
		return [][2]int{{l.first, l.end}}
	}
	for _, i := range l.mentions {
		if last := len(stretches) - 1; last >= 0 && a.blockOf[stretches[last][1]] == a.blockOf[i] && a.readsAt(l, i) {
			stretches[last][1] = i
		} else {
			stretches = append(stretches, [2]int{i, i})
		}
	}
	return stretches
}

func (a *allocator) readsAt(l *life, i int) bool { return slices.Contains(a.code[i].reads, l.reg) }

func (a *allocator) printStep(i int) {
	s := &a.code[i]
	for _, r := range s.reads {
		if l := a.lives[r]; !l.held {
			if l.slot == 0 {
				panic(a.Symbol + " reads a register before it is written")
			}
			a.take(l, i, -1)
			a.PrintReload(r, l.slot-1)
		}
	}
	for _, r := range s.reads {
		if !slices.Contains(s.writes, r) {
			a.pass(a.lives[r], i)
		}
	}
	for _, r := range s.writes {
		if l := a.lives[r]; !l.held && s.isMove {
			a.take(l, i, s.reads[0].Number)
		} else if !l.held {
			a.take(l, i, -1)
		}
	}
	s.print()
	for _, r := range s.writes {
		a.lives[r].dirty = true
		a.pass(a.lives[r], i)
	}
	for _, holders := range a.holders {
		for number, l := range holders {
			if l != nil && l.pinned && l.end == i {
				holders[number] = nil
			}
		}
	}
}

// pass notes that step i is done with a value, and frees its register if the block is too.
func (a *allocator) pass(l *life, i int) {
	for len(l.mentions) > 0 && l.mentions[0] <= i {
		l.mentions = l.mentions[1:]
	}
	wanted := len(l.mentions) > 0 && a.blockOf[l.mentions[0]] == a.blockOf[i] && a.readsAt(l, l.mentions[0])
	if !l.held || wanted || l.pinned && l.end > i {
		return
	}
	if l.pinned || !l.shared {
		l.dirty = false
	}
	a.evict(l)
	if !l.shared && l.slot > 0 {
		a.freeSlots, l.slot = append(a.freeSlots, l.slot), 0
	}
}

// take gives a value a real register, the preferred one if that is free.
func (a *allocator) take(l *life, i, preferred int) {
	holders := a.holders[l.reg.Class]
	number := preferred
	if number < 0 || holders[number] != nil {
		number = slices.Index(holders, nil)
	}
	if number < 0 {
		var furthest *life
		for _, other := range holders {
			if !other.pinned && !a.readsAt(other, i) && (furthest == nil || other.mentions[0] > furthest.mentions[0]) {
				furthest = other
			}
		}
		number = furthest.reg.Number
		a.evict(furthest)
	}
	holders[number], l.reg.Number, l.held, l.dirty = l, number, true, false
}

func (a *allocator) evict(l *life) {
	if l.dirty {
		// A shared value's slot is its own for good, as a loop may come back to any earlier step.
		if last := len(a.freeSlots) - 1; l.slot == 0 && last >= 0 && !l.shared {
			l.slot, a.freeSlots = a.freeSlots[last], a.freeSlots[:last]
		} else if l.slot == 0 {
			a.slots++
			l.slot = a.slots
		}
		a.PrintSpill(l.reg, l.slot-1)
	}
	a.holders[l.reg.Class][l.reg.Number], l.held = nil, false
}
