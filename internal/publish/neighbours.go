package publish

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/muster-search/muster/catalog"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// neighbourhood remembers the last answer of neighbours, for a publish per hundred domains that it summed. Otherwise
// the time to publish an agency's domains one by one would grow with their square.
type neighbourhood struct {
	mu       sync.Mutex
	agencies string
	bytes    map[string]uint64
	uses     int
}

// neighbours returns the bytes that the agencies of some domains have on each droplet, with uploads that are under way.
func (n *neighbourhood) neighbours(snapshot *catalog.Snapshot, domains []string, joining string) map[string]uint64 {
	agencies := map[string]bool{joining: true}
	for _, domain := range domains {
		for _, agency := range snapshot.AgenciesOf(domain) {
			agencies[agency.GetId()] = true
		}
	}
	names := strings.Join(slices.Sorted(maps.Keys(agencies)), " ")
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.uses--; n.uses >= 0 && names == n.agencies {
		return maps.Clone(n.bytes)
	}
	bytes, members := map[string]uint64{}, map[string]bool{}
	for agency := range agencies {
		resolved, _ := snapshot.Resolve(agency)
		for _, scoped := range resolved.Domains {
			members[scoped.Domain.GetName()] = true
			addCopies(bytes, scoped.Domain.GetGeneration())
		}
	}
	for _, pin := range snapshot.Pins() {
		if pin.Holder != 0 && members[pin.Domain] {
			bytes[pin.Droplet] += pin.Bytes
		}
	}
	n.agencies, n.bytes, n.uses = names, bytes, len(members)/100
	return maps.Clone(bytes)
}

func addCopies(bytes map[string]uint64, generation *musterv1.Generation) map[string]uint64 {
	for _, c := range catalog.Copies(generation) {
		bytes[c.Droplet] += c.Bytes
	}
	return bytes
}
