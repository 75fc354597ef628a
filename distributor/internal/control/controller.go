package control

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	leaseTTL = 10 * time.Second
	// settle is how long a new controller gives the droplets to find it before it calls any down.
	settle = 5 * time.Second
	// uploadLife is how long the pins of a publish last after it was last heard of.
	uploadLife = time.Hour
)

// A Controller records which droplets are up, and collects the files that nothing needs. Every
// distributor has one, and a lease picks the one that works. Each step is safe to repeat, and safe
// even from a controller that has lost the lease without knowing.
type Controller struct {
	// Name is unique among the distributors.
	Name      string
	JetStream jetstream.JetStream
	Catalog   *catalog.Catalog
	Members   *cluster.Members
	Publisher *publish.Publisher
	// Retain is how long a replaced shard is kept, for the visitors who are paging through it.
	Retain time.Duration
	Logger *slog.Logger
}

// Run does the controller's work whenever it has the lease, until ctx is done.
func (c *Controller) Run(ctx context.Context) {
	lease := cluster.Lease{JetStream: c.JetStream, Bucket: "muster-controller", Key: "controller", Owner: c.Name, TTL: leaseTTL}
	lease.Run(ctx, func(ctx context.Context) {
		var wg sync.WaitGroup
		wg.Go(func() { c.watchDroplets(ctx) })
		for cluster.Sleep(ctx, min(max(c.Retain/2, 50*time.Millisecond), 5*time.Second)) == nil {
			c.collect(ctx)
		}
		wg.Wait()
	})
}

func (c *Controller) watchDroplets(ctx context.Context) {
	for began := time.Now(); ; {
		changed := c.Members.Changed()
		err := c.Register(ctx)
		if err == nil && time.Since(began) > settle {
			err = c.markDown(ctx)
		}
		if err != nil && ctx.Err() == nil {
			c.Logger.Warn("cannot record the droplets", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(time.Second):
		}
	}
}

// Register records as up every droplet that gossip says is alive.
func (c *Controller) Register(ctx context.Context) error {
	for name, member := range c.Members.Live(cluster.RoleDroplet) {
		known, _ := c.Catalog.Snapshot().Droplet(name)
		if isUp(known) && known.GetAddress() == member.Address && known.GetDiskBudget() == member.DiskBudget {
			continue
		}
		err := c.Catalog.PutDroplet(ctx, name, func(droplet *musterv1.Droplet) error {
			droplet.State, droplet.Address, droplet.DiskBudget = musterv1.DropletState_DROPLET_STATE_UP, member.Address, member.DiskBudget
			return nil
		})
		if err != nil {
			return err
		}
		c.Logger.Info("droplet is up", "droplet", name, "address", member.Address)
	}
	return nil
}

func isUp(droplet *musterv1.Droplet) bool {
	return droplet.GetState() == musterv1.DropletState_DROPLET_STATE_UP
}

// markDown asks a droplet before it believes gossip, since it may be this distributor that is cut off.
func (c *Controller) markDown(ctx context.Context) error {
	live := c.Members.Live(cluster.RoleDroplet)
	var silent []*musterv1.Droplet
	for _, droplet := range c.Catalog.Snapshot().Droplets() {
		if _, alive := live[droplet.GetName()]; isUp(droplet) && !alive {
			silent = append(silent, droplet)
		}
	}
	answers := survey(ctx, c.Publisher, silent)
	for _, droplet := range silent {
		if _, answered := answers[droplet.GetName()]; answered {
			continue
		}
		err := c.Catalog.PutDroplet(ctx, droplet.GetName(), func(droplet *musterv1.Droplet) error {
			droplet.State = musterv1.DropletState_DROPLET_STATE_DOWN
			return nil
		})
		if err != nil {
			return err
		}
		c.Logger.Warn("droplet is down", "droplet", droplet.GetName())
	}
	return nil
}

// collect deletes the files whose pins have run out.
func (c *Controller) collect(ctx context.Context) {
	snapshot := c.Catalog.Snapshot()
	pins := snapshot.Pins()
	short := c.shortOfRoom(ctx, snapshot, pins)
	due := func(pin catalog.Pin) bool {
		switch age := time.Since(pin.Time); {
		case pin.Holder != 0:
			return age > uploadLife
		case short[pin.Droplet]:
			return age > min(c.Retain, publish.Drain)
		default:
			return age > c.Retain
		}
	}
	var last string
	for _, pin := range pins {
		droplet, _ := snapshot.Droplet(pin.Droplet)
		if pin.Domain == last || !isUp(droplet) || !pin.Condemned && !due(pin) {
			continue
		}
		last = pin.Domain
		if err := c.Publisher.Collect(ctx, pin.Domain, due); err != nil && ctx.Err() == nil {
			c.Logger.Warn("cannot delete old files yet", "domain", pin.Domain, "error", err)
		}
	}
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
