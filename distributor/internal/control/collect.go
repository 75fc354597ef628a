package control

import (
	"context"
	"slices"
	"time"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// uploadLife is how long the pins of a publish or a transfer last after it was last heard of.
const uploadLife = time.Hour

// collect deletes the files whose pins have run out.
func (c *Controller) collect(ctx context.Context) {
	snapshot := c.Catalog.Snapshot()
	pins := snapshot.Pins()
	short := c.shortOfRoom(ctx, snapshot, pins)
	due := func(pin catalog.Pin) bool {
		droplet, _ := snapshot.Droplet(pin.Droplet)
		switch age := time.Since(pin.Time); {
		case pin.Holder != 0:
			return age > uploadLife
		case short[pin.Droplet] || droplet.GetDraining() || moved(snapshot, pin):
			return age > min(c.Retain, publish.Drain)
		default:
			return age > c.Retain
		}
	}
	var last string
	for _, pin := range pins {
		droplet, _ := c.Catalog.Snapshot().Droplet(pin.Droplet) // It may have gone down during this round.
		if pin.Domain == last || !isUp(droplet) || !pin.Condemned && !due(pin) {
			continue
		}
		last = pin.Domain
		if err := c.Publisher.Collect(ctx, pin.Domain, due); err != nil && ctx.Err() == nil {
			c.Logger.Warn("cannot delete old files yet", "domain", pin.Domain, "error", err)
		}
	}
}

// moved reports a pin on a whole copy of a file that is current elsewhere. Paging has no need of it.
func moved(snapshot *catalog.Snapshot, pin catalog.Pin) bool {
	domain, _ := snapshot.Domain(pin.Domain)
	return !pin.Released && slices.ContainsFunc(catalog.Copies(domain.GetGeneration()), func(c catalog.Copy) bool { return c.File == pin.File })
}

// shortOfRoom finds the droplets whose replaced files take more space than is left.
func (c *Controller) shortOfRoom(ctx context.Context, snapshot *catalog.Snapshot, pins []catalog.Pin) map[string]bool {
	replaced := map[string]uint64{}
	for _, pin := range pins {
		if pin.Holder == 0 {
			replaced[pin.Droplet] += pin.Bytes
		}
	}
	var droplets []*musterv1.Droplet
	for name := range replaced {
		if droplet, _ := snapshot.Droplet(name); isUp(droplet) {
			droplets = append(droplets, droplet)
		}
	}
	short := map[string]bool{}
	for name, h := range survey(ctx, c.Publisher, droplets) {
		short[name] = h.room < replaced[name]
	}
	return short
}
