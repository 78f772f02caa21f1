package pool

// workPerThread is the cycles of work that repay waking a thread.
const workPerThread = 40_000

// Worth returns how many threads, from 1 to threads, a call should use if one thread would take
// about that many CPU cycles over it.
func Worth(cycles float64, threads int) int {
	return int(min(float64(threads), max(1, cycles/workPerThread)))
}
