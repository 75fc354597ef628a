package publish

import (
	"time"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/placement"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Droplets describes the catalog's droplets for placement. One that has been down for the grace is lost.
func Droplets(snapshot *catalog.Snapshot, grace time.Duration) []placement.Droplet {
	var droplets []placement.Droplet
	for _, d := range snapshot.Droplets() {
		up := d.GetState() == musterv1.DropletState_DROPLET_STATE_UP
		droplets = append(droplets, placement.Droplet{
			Name: d.GetName(), Up: up, Draining: d.GetDraining(), Lost: !up && time.Since(d.GetDownSince().AsTime()) > grace,
			Load: snapshot.Load(d.GetName()), Budget: d.GetDiskBudget(),
		})
	}
	return droplets
}

// neighbours returns the bytes that the agencies of some domains have on each droplet, with uploads that are under way.
func neighbours(snapshot *catalog.Snapshot, domains []string, joining string) map[string]uint64 {
	agencies := map[string]bool{joining: true}
	for _, domain := range domains {
		for _, agency := range snapshot.AgenciesOf(domain) {
			agencies[agency.GetId()] = true
		}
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
	return bytes
}

func addCopies(bytes map[string]uint64, generation *musterv1.Generation) map[string]uint64 {
	for _, c := range catalog.Copies(generation) {
		bytes[c.Droplet] += c.Bytes
	}
	return bytes
}
