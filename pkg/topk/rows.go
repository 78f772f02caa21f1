package topk

import "unsafe"

// mostAxes is NumPy's limit.
const mostAxes = 64

// The arrays of a selection.
const (
	ofInput = iota
	ofValues
	ofIndices
	ofLengths
	arrayCount
)

// dimension is an axis of all the arrays at once.
type dimension struct {
	size    int
	strides [arrayCount]int
}

// rowSet numbers the rows of a selection, in the order in which the input holds them.
type rowSet struct {
	count      int
	data       [arrayCount]unsafe.Pointer
	along      dimension
	across     [mostAxes]dimension // outermost first; never none
	acrossUsed int
}

// rowRun is rows at even distances.
type rowRun struct {
	count, length, k int
	planes           [arrayCount]plane
}

func (s *Selection) dimension(axis int) dimension {
	d := dimension{s.Input.Shape[axis], [arrayCount]int{s.Input.Strides[axis], s.Values.Strides[axis], s.Indices.Strides[axis]}}
	if s.Lengths.Data != nil {
		d.strides[ofLengths] = s.Lengths.Strides[axis]
	}
	return d
}

func (r *rowSet) reset(s *Selection, axis int) {
	r.data = [arrayCount]unsafe.Pointer{s.Input.Data, s.Values.Data, s.Indices.Data, s.Lengths.Data}
	r.along, r.count = s.dimension(axis), 1
	across := r.across[:0]
	for i, size := range s.Input.Shape {
		if i == axis || size == 1 {
			continue
		}
		r.count *= size
		across = append(across, s.dimension(i))
		for j := len(across) - 1; j > 0 && abs(across[j-1].strides[ofInput]) < abs(across[j].strides[ofInput]); j-- {
			across[j-1], across[j] = across[j], across[j-1]
		}
	}
	if len(across) == 0 {
		across = append(across, dimension{size: 1})
	}
	r.acrossUsed = len(joinDimensions(across))
}

// joinDimensions makes one of neighbours that step through memory as one, for longer runs.
func joinDimensions(dimensions []dimension) []dimension {
	joined := dimensions[:1]
	for _, inner := range dimensions[1:] {
		outer, even := &joined[len(joined)-1], true
		for i, stride := range inner.strides {
			even = even && outer.strides[i] == stride*inner.size
		}
		if even {
			*outer = dimension{outer.size * inner.size, inner.strides}
		} else {
			joined = append(joined, inner)
		}
	}
	return joined
}

// run returns the longest run that starts at the row first and ends by the row end.
func (r *rowSet) run(first, end, k int) rowRun {
	inner := &r.across[r.acrossUsed-1]
	run := rowRun{count: min(end-first, inner.size-first%inner.size), length: r.along.size, k: k}
	var offsets [arrayCount]int
	for d := r.acrossUsed - 1; first > 0; d-- {
		for i, stride := range r.across[d].strides {
			offsets[i] += first % r.across[d].size * stride
		}
		first /= r.across[d].size
	}
	for i, offset := range offsets {
		run.planes[i] = plane{unsafe.Add(r.data[i], offset), inner.strides[i], r.along.strides[i]}
	}
	return run
}

// part returns count of the run's rows, from first on.
func (r rowRun) part(first, count int) rowRun {
	r.count = count
	for i, p := range r.planes {
		r.planes[i] = p.from(first, 0)
	}
	return r
}

func (r *rowRun) validLength(row int) int64 { return *(*int64)(r.planes[ofLengths].from(row, 0).data) }
