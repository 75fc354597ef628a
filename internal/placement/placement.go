// Package placement decides which droplets should hold which files. It does no I/O.
package placement

import (
	"cmp"
	"slices"
)

// Droplet is what placement needs to know of one.
type Droplet struct {
	Name string
	// Up says that it can be read from and, unless Draining, written to.
	Up, Draining bool
	// Lost says that it has been down for so long that its copies are to be made elsewhere.
	Lost bool
	// Load is the bytes that it holds, and Budget the most that it may; 0 means no limit.
	Load, Budget uint64
}

func (d *Droplet) takes() bool { return d.Up && !d.Draining }

// excess returns how far a file would take it past its budget.
func (d *Droplet) excess(size uint64) uint64 {
	if d.Budget == 0 {
		return 0
	}
	return d.Load + size - min(d.Load+size, d.Budget)
}

// roomy reports room for a file with a fifth of the budget to spare, for shards that are being replaced.
func (d *Droplet) roomy(size uint64) bool { return d.excess(size+d.Budget/5) == 0 }

// Affinity is the bytes that a file's domain, and its agency, have on each droplet.
type Affinity struct{ Domain, Agency map[string]uint64 }

// Candidates returns the droplets that take files, the best for a new one first. While a droplet is roomy,
// a domain and then its agency are kept together, since a search of one droplet is a single call. Next come
// the least loaded. Those without room come last, as only a droplet knows its room for sure.
func Candidates(droplets []Droplet, size uint64, near Affinity) []string {
	droplets = slices.DeleteFunc(slices.Clone(droplets), func(d Droplet) bool { return !d.takes() })
	pull := func(d Droplet, bytes map[string]uint64) uint64 {
		if !d.roomy(size) {
			return 0
		}
		return 1 + bytes[d.Name]
	}
	slices.SortFunc(droplets, func(a, b Droplet) int {
		return cmp.Or(cmp.Compare(a.excess(size), b.excess(size)),
			cmp.Compare(pull(b, near.Domain), pull(a, near.Domain)), cmp.Compare(pull(b, near.Agency), pull(a, near.Agency)),
			cmp.Compare(a.Load, b.Load), cmp.Compare(a.Name, b.Name))
	})
	names := make([]string, len(droplets))
	for i, d := range droplets {
		names[i] = d.Name
	}
	return names
}
