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
