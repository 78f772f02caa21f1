package kernel

import "pypto-go/internal/simd/gen/vec"

// batch is neighbouring vectors that go through a long chain of steps side by side. One after
// another, they would not fit the CPU's scheduler, and each step would wait for the last.
type batch struct {
	vec.Lanes
	first   int // the number of the first vector, from where the loop's pointers are
	vectors []vec.Vector
}

// inBatches runs body over as many lanes as the parameter count says, which are whole groups, and
// advances pointers to elements of the lanes' size.
func inBatches(l vec.Lanes, pointers []vec.Scalar, body func(batch)) {
	f, left := l.F, l.F.Argument("count")
	const width = 4
	loop := func(lanes int) {
		step := f.Number(lanes)
		f.If(left, vec.AtLeast, step, func() {
			f.DoWhile(left, vec.AtLeast, step, func(vec.LeaveIf) {
				for first, count := 0, lanes/l.Count(); first < count; first += width {
					body(batch{l, first, make([]vec.Vector, min(width, count-first))})
				}
				for _, pointer := range pointers {
					f.Advance(pointer, lanes*l.Size)
				}
				f.Advance(left, -lanes)
			})
		})
	}
	if width*l.Count() > Group {
		loop(width * l.Count())
	}
	loop(Group)
}

func (b batch) each(step func(i int, v vec.Vector) vec.Vector) batch {
	next := batch{b.Lanes, b.first, make([]vec.Vector, len(b.vectors))}
	for i, v := range b.vectors {
		next.vectors[i] = step(i, v)
	}
	return next
}

func (b batch) with(op vec.Op, operand vec.Vector) batch {
	return b.each(func(_ int, v vec.Vector) vec.Vector { return b.Do(op, v, operand) })
}

func (b batch) zip(op vec.Op, other batch) batch {
	return b.each(func(i int, v vec.Vector) vec.Vector { return b.Do(op, v, other.vectors[i]) })
}

// field returns one of the numbers from a pointer on, in every lane.
func (b batch) field(from vec.Scalar, number int) vec.Vector {
	return b.F.SplatFrom(b.Size, vec.At(from, number*b.Size))
}

func (b batch) load(from vec.Scalar) batch {
	return b.each(func(i int, _ vec.Vector) vec.Vector { return b.F.Load(vec.At(from, (b.first+i)*b.F.Bytes())) })
}

func (b batch) store(to vec.Scalar) {
	for i, v := range b.vectors {
		b.F.Store(vec.At(to, (b.first+i)*b.F.Bytes()), v)
	}
}

// sums is a group of partial sums, so that every target adds in the same order.
type sums []vec.Vector

func newSums(l vec.Lanes) sums {
	s := make(sums, Group/l.Count())
	for i := range s {
		s[i] = l.F.Copy(l.Constant(0))
	}
	return s
}

func (s sums) add(b batch) {
	for i, v := range b.vectors {
		b.Update(vec.FloatAdd, s[(b.first+i)%len(s)], v)
	}
}
