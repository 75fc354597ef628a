package crawlerd

import (
	"context"
	"encoding/hex"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-search/muster/internal/cluster"
)

// leaseBucket has one key for each crawler that is alive, however many domains it owns.
const leaseBucket = "muster_crawlers"

func leaseKey(crawler string) string {
	return hex.EncodeToString([]byte(crawler))
}

// dead reports whether a crawler's lease has run out. A read could be stale, so the proof is to take the lease for a moment.
func (c *Crawler) dead(ctx context.Context, crawler string) bool {
	ctx, cancel := context.WithTimeout(ctx, c.config.Lease/3)
	defer cancel()
	leases, err := c.shared.JetStream.KeyValue(ctx, leaseBucket)
	if err != nil {
		return false
	}
	revision, err := leases.Create(ctx, leaseKey(crawler), nil)
	if err != nil {
		return false
	}
	_ = leases.Delete(ctx, leaseKey(crawler), jetstream.LastRevision(revision)) // it expires anyway
	return true
}

// A pulse shows that the process has not been frozen. One that thaws may have lost its lease, and
// would otherwise send requests before a failed renewal told it so.
type pulse struct {
	limit time.Duration

	mu   sync.Mutex
	last time.Time
}

func (p *pulse) alive() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The monotonic clock stands still while a machine is suspended.
	return max(time.Since(p.last), time.Since(p.last.Round(0))) < p.limit
}

// beat returns once a beat is missed or ctx is done.
func (p *pulse) beat(ctx context.Context) {
	for cluster.Sleep(ctx, p.limit/4) == nil && p.alive() {
		p.mu.Lock()
		p.last = time.Now()
		p.mu.Unlock()
	}
}
