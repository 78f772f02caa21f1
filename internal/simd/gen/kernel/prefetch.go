package kernel

import "pypto-go/internal/simd/gen/vec"

const cacheLine = 64

// PrefetchDistance is in bytes. Most CPUs' own prefetcher keeps too few lines in flight for one core
// to reach the memory's speed, and stops while the kernel's caller works on a row.
const PrefetchDistance = 8192

// FullPace is the bytes of a kernel's work for which simd.Ahead gives a pace.
const FullPace = 16

// prefetch asks for the lines of so many bytes, from distance bytes after a pointer on.
func prefetch(f *vec.Func, pointer vec.Scalar, distance, bytes int) {
	for line := 0; line < bytes; line += cacheLine {
		f.Prefetch(vec.At(pointer, distance+line))
	}
}

// prefetcher follows a simd.Ahead. Below the full pace it asks for some lines twice, which costs
// less than a branch.
type prefetcher struct {
	f        *vec.Func
	at, pace vec.Scalar
	done     int // the bytes of work since at moved
}

func newPrefetcher(f *vec.Func) *prefetcher {
	return &prefetcher{f: f, at: f.Argument("ahead"), pace: f.Argument("pace")}
}

// along accompanies the work on so many bytes, at most a line.
func (p *prefetcher) along(bytes int) { p.ask(p.f.Prefetch, bytes) }

// farAlong is along for memory that would crowd the nearest cache before it is used.
func (p *prefetcher) farAlong(bytes int) { p.ask(p.f.PrefetchFar, bytes) }

func (p *prefetcher) ask(instruction func(vec.Address), bytes int) {
	if p.done%cacheLine == 0 {
		instruction(vec.At(p.at, p.done))
	}
	p.done += bytes
}

// catchUp must end each loop's body that calls along, for a power of two of bytes.
func (p *prefetcher) catchUp() {
	p.f.Set(p.at, p.f.Element(p.at, p.pace, max(1, p.done/FullPace)))
	p.done = 0
}

var _ = declare(Family{
	Name: "fetch", Parameters: "from uintptr, bytes, rows, stride int",
	Variants: func(_ vec.Target, add AddVariant) {
		add(func(f *vec.Func) {
			row := f.Argument("from")
			f.Repeat(f.Argument("rows"), func() {
				from := f.Copy(row)
				f.CountDown(f.Argument("bytes"), 2*cacheLine, func() {
					prefetch(f, from, 0, 2*cacheLine)
					f.Advance(from, 2*cacheLine)
				})
				f.AddTo(row, f.Argument("stride"))
			})
		})
	},
})
