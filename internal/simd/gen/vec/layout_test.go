package vec_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pypto-go/internal/simd/gen/avx2"
	"pypto-go/internal/simd/gen/avx512"
	"pypto-go/internal/simd/gen/neon"
	"pypto-go/internal/simd/gen/vec"
)

// simulator moves numbers between lanes as a target's shuffles say that they do.
type simulator struct {
	vec.Target
	size     int
	lanes    map[vec.Vector][]int
	shuffles int
}

func eachSimulator(test func(*simulator, vec.Lanes)) {
	for _, target := range []vec.Target{avx512.New(), avx2.New(), neon.New()} {
		for _, size := range []int{4, 8} {
			s := &simulator{Target: target, size: size, lanes: map[vec.Vector][]int{}}
			test(s, (&vec.Func{Target: s}).Lanes(size))
		}
	}
}

func (s *simulator) vector(lanes []int) vec.Vector {
	v := &vec.Reg{Class: vec.Vectors}
	s.lanes[v] = lanes
	return v
}

func (s *simulator) Shuffles(size int) []vec.Shuffle {
	shuffles := s.Target.Shuffles(size)
	for i, shuffle := range shuffles {
		shuffles[i].Apply = func(a, b vec.Vector) (vec.Vector, vec.Vector) {
			s.shuffles += 2
			from, to := [2][]int{s.lanes[a], s.lanes[b]}, [2][]int{slices.Clone(s.lanes[a]), slices.Clone(s.lanes[b])}
			for old := range 2 * len(from[0]) {
				moved := old >> len(shuffle.From) << len(shuffle.From)
				for bit, source := range shuffle.From {
					moved |= old >> source & 1 << bit
				}
				to[moved&1][moved>>1] = from[old&1][old>>1]
			}
			return s.vector(to[0]), s.vector(to[1])
		}
	}
	return shuffles
}

func (s *simulator) Permute(v vec.Vector, order []int) vec.Vector {
	words, lanes := s.size/4, slices.Clone(s.lanes[v])
	for lane := range lanes {
		lanes[lane] = s.lanes[v][order[lane*words]/words]
	}
	return s.vector(lanes)
}

// numbered returns a block of so many bits of index, whose lanes hold 0, 1, 2 and so on.
func (s *simulator) numbered(l vec.Lanes, indexBits int) *vec.Block {
	laneBits := vec.Log2(l.Count())
	b := &vec.Block{Lanes: l, IndexBits: vec.Sequence(laneBits, laneBits+indexBits), LaneBits: vec.Sequence(0, laneBits)}
	for i := range 1 << indexBits {
		b.Vectors = append(b.Vectors, s.vector(vec.Sequence(i*l.Count(), (i+1)*l.Count())))
	}
	return b
}

func (s *simulator) checkNumbers(t *testing.T, b *vec.Block) {
	t.Helper()
	for i, v := range b.Vectors {
		for lane, number := range s.lanes[v] {
			if b.Number(i, lane) != number {
				t.Fatalf("%s: lane %d of vector %d holds %d, not %d", s.Name(), lane, i, number, b.Number(i, lane))
			}
		}
	}
}

func TestATransposeTakesOneRoundOfShufflesForEachBit(t *testing.T) {
	eachSimulator(func(s *simulator, l vec.Lanes) {
		bits := vec.Log2(l.Count())
		b := s.numbered(l, bits)
		b.Tour(nil, nil, vec.Sequence(bits, 2*bits))
		if s.checkNumbers(t, b); !slices.Equal(b.LaneBits, vec.Sequence(bits, 2*bits)) || s.shuffles != bits*l.Count() {
			t.Errorf("%s, %d bytes: %d shuffles lead to the lanes %v", s.Name(), l.Size, s.shuffles, b.LaneBits)
		}
	})
}

func TestATourPairsTheValuesThatDifferInEachBit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	eachSimulator(func(s *simulator, l vec.Lanes) {
		for indexBits := 1; indexBits <= 3; indexBits++ {
			b, visited := s.numbered(l, indexBits), 0
			all := random.Perm(indexBits + len(b.LaneBits))
			bits, goal := slices.Concat(random.Perm(len(all)), all[:1]), all[indexBits:]
			b.Tour(bits, func(turn int) {
				b.Pairs(bits[turn], func(x, y vec.Vector) (vec.Vector, vec.Vector) {
					if !slices.EqualFunc(s.lanes[x], s.lanes[y], func(x, y int) bool { return y-x == 1<<bits[visited] }) {
						t.Fatalf("%s: bit %d pairs %v with %v", s.Name(), bits[visited], s.lanes[x], s.lanes[y])
					}
					return x, y
				})
				visited++
			}, goal)
			if s.checkNumbers(t, b); visited != len(bits) || !slices.Equal(b.LaneBits, goal) {
				t.Errorf("%s: %d visits of %d lead to the lanes %v, not %v", s.Name(), visited, len(bits), b.LaneBits, goal)
			}
		}
	})
}

func TestFoldCombinesNeighboursInOrder(t *testing.T) {
	eachSimulator(func(s *simulator, l vec.Lanes) {
		for group := 1; group <= l.Count(); group *= 2 {
			read := 0
			next := func() vec.Vector {
				read += l.Count()
				return s.vector(vec.Sequence(read-l.Count(), read))
			}
			sums := l.Fold(group, next, func(a, b vec.Vector) vec.Vector {
				sums := slices.Clone(s.lanes[a])
				for lane, number := range s.lanes[b] {
					sums[lane] += number
				}
				return s.vector(sums)
			})
			for lane, sum := range s.lanes[sums] {
				if want := lane*group*group + group*(group-1)/2; sum != want {
					t.Fatalf("%s: lane %d of groups of %d has the sum %d, want %d", s.Name(), lane, group, sum, want)
				}
			}
		}
	})
}
