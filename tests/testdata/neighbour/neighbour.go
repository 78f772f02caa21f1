// Command neighbour is somebody else's Go library: a plain c-shared build, all its symbols exported.
package main

import "C"

import "runtime"

// Sum adds up the numbers below n in a goroutine, while the collector interrupts it.
//
//export Sum
func Sum(n C.int) C.int {
	result := make(chan C.int)
	go func() {
		var total C.int
		for i := range n {
			total += i
		}
		result <- total
	}()
	runtime.GC()
	return <-result
}

func main() {}
