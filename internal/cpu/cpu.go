// Package cpu says how many cores the process has, which is not how many threads it runs.
package cpu

import (
	"os"
	"runtime"
)

// spareThreads covers the workers that can hold a core for long: packers, document readers and the collector.
const spareThreads = 4

var cores = runtime.GOMAXPROCS(0)

// Cores returns the number from which pools are sized.
func Cores() int { return cores }

// Oversubscribe runs more threads than cores, unless GOMAXPROCS is set. Go leaves a goroutine that wakes
// waiting up to 10 ms behind a busy one, which is a tenth of a short delay; the kernel runs it at once.
func Oversubscribe() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(cores + spareThreads)
	}
}
