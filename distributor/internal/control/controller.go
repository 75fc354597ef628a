package control

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/placement"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	leaseTTL = 10 * time.Second
	// settle is how long a new controller gives the droplets to find it before it calls any down.
	settle      = 5 * time.Second
	repairEvery = 5 * time.Second
)

// A Controller records which droplets are up, keeps each file's copies as they should be, collects the files
// that nothing needs, and leaves the droplets a backup of the catalog. Every distributor has one, and a
// lease picks the one that works. Each step is safe to repeat, and safe even from a controller that has
// lost the lease without knowing.
type Controller struct {
	// Name is unique among the distributors.
	Name      string
	JetStream jetstream.JetStream
	Catalog   *catalog.Catalog
	Members   *cluster.Members
	Dialer    *cluster.Dialer
	Publisher *publish.Publisher
	// Retain is how long a replaced shard is kept, for the visitors who are paging through it.
	Retain time.Duration
	// RestoreAfter is how long a droplet may be down before its copies are made elsewhere.
	RestoreAfter time.Duration
	// Rate is the most bytes a second in a transfer; 0 means no limit.
	Rate   uint64
	Logger *slog.Logger

	leading atomic.Bool
	// unplaced is how many files the last plan would change.
	unplaced atomic.Int64
}

// Run does the controller's work whenever it has the lease, until ctx is done.
func (c *Controller) Run(ctx context.Context) {
	lease := cluster.Lease{JetStream: c.JetStream, Bucket: "muster-controller", Key: "controller", Owner: c.Name, TTL: leaseTTL}
	lease.Run(ctx, func(ctx context.Context) {
		c.leading.Store(true)
		defer c.leading.Store(false)
		var wg sync.WaitGroup
		wg.Go(func() { c.watchDroplets(ctx) })
		wg.Go(func() { repeat(ctx, min(c.Retain/2, time.Second), func() { c.collect(ctx) }) })
		wg.Go(func() {
			var sent *catalog.Snapshot
			repeat(ctx, time.Second, func() {
				var err error
				if sent, err = c.backUp(ctx, sent); err != nil {
					c.Logger.Debug("cannot leave every droplet a backup of the catalog", "error", err)
				}
			})
		})
		c.keepRepairing(ctx)
		wg.Wait()
	})
}

// repeat does work at an interval. Work that grows with the catalog rests in proportion, but not for
// long: a slow round is more often a wait for a droplet that has hung.
func repeat(ctx context.Context, interval time.Duration, work func()) {
	for took := time.Duration(0); cluster.Sleep(ctx, max(interval, 50*time.Millisecond, min(20*took, repairEvery))) == nil; {
		began := time.Now()
		work()
		took = time.Since(began)
	}
}

// keepRepairing looks at the files every few seconds, and at once when a droplet starts draining.
func (c *Controller) keepRepairing(ctx context.Context) {
	for next := time.Now(); cluster.Sleep(ctx, 100*time.Millisecond) == nil; {
		snapshot := c.Catalog.Snapshot()
		draining := slices.ContainsFunc(snapshot.Droplets(), func(d *musterv1.Droplet) bool { return d.GetDraining() && snapshot.Load(d.GetName()) > 0 })
		if interval := min(c.RestoreAfter/2, repairEvery); time.Until(next) <= 0 || draining && time.Until(next) < interval-time.Second {
			c.repair(ctx)
			next = time.Now().Add(interval)
		}
	}
}

func (c *Controller) repair(ctx context.Context) {
	if c.Catalog.Sync(ctx) != nil {
		return
	}
	snapshot := c.Catalog.Snapshot()
	plan, _ := placement.Repair(observe(ctx, c.Publisher, snapshot, snapshot.Domains(), c.RestoreAfter))
	c.unplaced.Store(int64(len(slices.Concat(plan...))))
	// A long run of transfers is planned again now and then, as droplets come and go.
	for began := time.Now(); len(plan) > 0 && time.Since(began) < time.Minute && ctx.Err() == nil; plan = plan[1:] {
		changes := plan[0]
		if err := c.Publisher.Transfer(ctx, changes, c.Rate); err == nil {
			c.Logger.Info("placed a domain's copies anew", "domain", changes[0].Domain, "files", len(changes), "on", changes[0].After())
		} else if !overtaken(err) && ctx.Err() == nil {
			c.Logger.Warn("cannot place a domain's copies yet", "domain", changes[0].Domain, "error", err)
		}
	}
}

// Measure registers the controller's metrics.
func (c *Controller) Measure(registry prometheus.Registerer) {
	gauge := func(name, help string, value func() int) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	one := map[bool]int{true: 1}
	gauge("muster_controller", "1 on the distributor that is the controller.", func() int { return one[c.leading.Load()] })
	gauge("muster_catalog_online", "1 while NATS is in reach.", func() int { return one[c.Catalog.Online()] })
	gauge("muster_files_to_place", "Files whose copies the controller is about to change.", func() int { return int(c.unplaced.Load()) * one[c.leading.Load()] })
	gauge("muster_droplets_down", "Droplets that the catalog has as down.", func() int { return len(slices.DeleteFunc(c.Catalog.Snapshot().Droplets(), isUp)) })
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
		// Gossip is slow to hear of a death, and a droplet that was removed meanwhile must stay so.
		if !c.answers(ctx, member.Address) {
			continue
		}
		err := c.Catalog.PutDroplet(ctx, name, func(droplet *musterv1.Droplet) error {
			droplet.State, droplet.Address, droplet.DiskBudget = musterv1.DropletState_DROPLET_STATE_UP, member.Address, member.DiskBudget
			droplet.DownSince = nil
			return nil
		})
		if err != nil {
			return err
		}
		c.Logger.Info("droplet is up", "droplet", name, "address", member.Address)
	}
	return nil
}

func (c *Controller) answers(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	conn, err := c.Dialer.Conn(address)
	if err == nil {
		_, err = clusterpb.NewQueryServiceClient(conn).Count(ctx, &clusterpb.CountRequest{}, grpc.WaitForReady(true))
	}
	return err == nil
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
			if droplet.GetAddress() == "" {
				return catalog.ErrNotFound // It has just been removed.
			}
			droplet.State, droplet.DownSince = musterv1.DropletState_DROPLET_STATE_DOWN, timestamppb.Now()
			return nil
		})
		if err != nil {
			return err
		}
		c.Logger.Warn("droplet is down", "droplet", droplet.GetName())
	}
	return nil
}
