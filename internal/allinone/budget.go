package allinone

const (
	// DefaultMemory suits a droplet of 1 GB.
	DefaultMemory = 900e6
	// LeastMemory is what the program needs before it caches anything.
	LeastMemory = 100e6
)

// budget is each role's share of a process that runs them all.
type budget struct {
	dropletMemory, crawlerMemory, dropletDisk uint64
}

// divide leaves a fifth of the memory for NATS, the distributor and imports, and a quarter of the
// disk for guestbooks, the catalog and scratch files. A disk budget of zero stays zero: no limit.
func divide(memory, disk uint64, droplets int) budget {
	b := budget{dropletMemory: memory * 2 / 5 / uint64(droplets), crawlerMemory: memory * 2 / 5}
	if disk != 0 {
		b.dropletDisk = max(disk/4*3/uint64(droplets), 1)
	}
	return b
}

// HeapLimit returns the part of a process's memory that Go may use. The rest is for SQLite and the
// program's code, which the garbage collector does not see.
func HeapLimit(memory uint64) int64 { return int64(memory / 4 * 3) }
