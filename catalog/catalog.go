// Package catalog records which agencies have which domains, and which droplets hold their shards.
//
// The records live in one JetStream key-value bucket and change by compare-and-swap. Each process
// follows the bucket into an immutable Snapshot, so reading never waits for NATS.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-search/muster/internal/cluster"
)

// Config says where the catalog is.
type Config struct {
	NATS *nats.Conn
	// File, if set, keeps a recent snapshot, from which the catalog opens while NATS is down.
	File   string
	Logger *slog.Logger
}

// A Catalog follows the stored catalog and changes it. It is safe for concurrent use.
type Catalog struct {
	config Config
	js     jetstream.JetStream
	// bucket is nil until the snapshot has caught up with NATS, and again whenever NATS is lost.
	bucket atomic.Pointer[jetstream.KeyValue]
	view   atomic.Pointer[view]
	stop   context.CancelFunc
	wg     sync.WaitGroup
}

// view pairs a snapshot with the channel that is closed when it is replaced.
type view struct {
	snapshot *Snapshot
	replaced chan struct{}
}

// Open returns the catalog once it has a snapshot, making an empty catalog if NATS has none.
// While NATS is down it uses the saved snapshot, and failing that waits until ctx is done.
func Open(ctx context.Context, config Config) (*Catalog, error) {
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	js, err := jetstream.New(config.NATS)
	if err != nil {
		return nil, fmt.Errorf("open the catalog: %w", err)
	}
	c := &Catalog{config: config, js: js}
	saved, err := c.load()
	if err != nil {
		return nil, err
	}
	c.view.Store(&view{snapshot: saved, replaced: make(chan struct{})})

	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	attempts := make(chan error, 1)
	c.wg.Go(func() { c.keepFollowing(background, attempts) })
	if err := c.awaitFirst(ctx, attempts, saved.info.GetEpoch() != 0); err != nil {
		c.Close()
		return nil, fmt.Errorf("open the catalog: %w", err)
	}
	if config.File != "" {
		c.wg.Go(func() { c.keepSaving(background, saved) })
	}
	return c, nil
}

func (c *Catalog) awaitFirst(ctx context.Context, attempts <-chan error, haveSaved bool) error {
	for warned := false; ; warned = true {
		select {
		case <-ctx.Done():
			return fmt.Errorf("NATS did not answer: %w", context.Cause(ctx))
		case err := <-attempts:
			switch {
			case err == nil || errors.Is(err, errNewerFormat):
				return err
			case haveSaved:
				c.config.Logger.Warn("using the saved catalog until NATS answers", "error", err)
				return nil
			case !warned:
				c.config.Logger.Warn("waiting for NATS", "error", err)
			}
		}
	}
}

// Snapshot returns the catalog as last seen. It returns the same pointer until something changes.
func (c *Catalog) Snapshot() *Snapshot { return c.view.Load().snapshot }

// Changed returns a channel that is closed at the next change. To miss none, call it before Snapshot.
func (c *Catalog) Changed() <-chan struct{} { return c.view.Load().replaced }

// Online reports whether the snapshot is following NATS. If not, changes are refused.
func (c *Catalog) Online() bool { return c.bucket.Load() != nil && c.config.NATS.IsConnected() }

// Sync returns once the snapshot shows every change that any process had made when it was called.
func (c *Catalog) Sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if _, err := c.online(ctx); err != nil {
		return err
	}
	last, err := c.lastSequence(ctx)
	if err != nil {
		return unavailable(ctx, err)
	}
	return c.await(ctx, last)
}

// Close stops following and saves the snapshot. The NATS connection stays open.
func (c *Catalog) Close() error {
	c.stop()
	c.wg.Wait()
	return nil
}

// online returns the bucket. Just after NATS comes back, it waits for the snapshot to catch up.
func (c *Catalog) online(ctx context.Context) (jetstream.KeyValue, error) {
	for c.config.NATS.IsConnected() {
		if kv := c.bucket.Load(); kv != nil {
			return *kv, nil
		}
		if err := cluster.Sleep(ctx, 20*time.Millisecond); err != nil {
			return nil, unavailable(ctx, err)
		}
	}
	return nil, ErrUnavailable
}

// await waits for the snapshot to reach a sequence.
func (c *Catalog) await(ctx context.Context, sequence uint64) error {
	for {
		v := c.view.Load()
		if v.snapshot.sequence >= sequence {
			return nil
		}
		select {
		case <-v.replaced:
		case <-ctx.Done():
			return unavailable(ctx, ctx.Err())
		}
	}
}
