// Package placement decides which droplets should hold a file. It does no I/O.
package placement

import (
	"cmp"
	"slices"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Fleet is what placement needs to know. A catalog snapshot is one.
type Fleet interface {
	Droplets() []*musterv1.Droplet
	// Load returns the bytes that a droplet holds.
	Load(droplet string) uint64
}

// Candidates returns the droplets that are up, the best for a new file first: the least loaded of
// those whose budget has room for it. The rest come last, since only a droplet knows its room for sure.
func Candidates(fleet Fleet, size uint64) []string {
	type candidate struct {
		name         string
		excess, load uint64
	}
	var candidates []candidate
	for _, droplet := range fleet.Droplets() {
		if droplet.GetState() != musterv1.DropletState_DROPLET_STATE_UP {
			continue
		}
		c := candidate{name: droplet.GetName(), load: fleet.Load(droplet.GetName())}
		if budget := droplet.GetDiskBudget(); budget != 0 && c.load+size > budget {
			c.excess = c.load + size - budget
		}
		candidates = append(candidates, c)
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.excess, b.excess), cmp.Compare(a.load, b.load), cmp.Compare(a.name, b.name))
	})
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = c.name
	}
	return names
}
