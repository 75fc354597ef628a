package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/clusterpb"
)

// keepFollowing is the only writer of the snapshot. It offers the outcome of each attempt to reach
// NATS to attempts, for Open.
func (c *Catalog) keepFollowing(ctx context.Context, attempts chan<- error) {
	report := func(err error) {
		select {
		case attempts <- err:
		default:
		}
	}
	for {
		err := c.follow(ctx, func() { report(nil) })
		c.bucket.Store(nil)
		if ctx.Err() != nil {
			return
		}
		report(err)
		pause := 100 * time.Millisecond
		if c.config.NATS.IsConnected() {
			c.config.Logger.Warn("cannot follow the catalog", "error", err)
			pause = time.Second
		}
		if cluster.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// follow catches up with the bucket and applies its changes until the connection drops. It starts
// afresh after that, since the NATS that comes back may hold another catalog.
func (c *Catalog) follow(ctx context.Context, caughtUp func()) error {
	dropped := c.config.NATS.StatusChanged(nats.RECONNECTING, nats.DISCONNECTED, nats.CLOSED)
	defer c.config.NATS.RemoveStatusListener(dropped)
	if !c.config.NATS.IsConnected() {
		return nats.ErrDisconnected
	}
	kv, info, last, err := c.attach(ctx)
	if err != nil {
		return err
	}
	base := c.Snapshot()
	if base.info.GetEpoch() != info.GetEpoch() || base.sequence > last {
		base = emptySnapshot()
	}
	watcher, err := kv.WatchAll(ctx, jetstream.IncludeHistory(), jetstream.ResumeFromRevision(base.sequence+1))
	if err != nil {
		return fmt.Errorf("watch the catalog: %w", err)
	}
	defer func() {
		// The watcher closes its channel only once it is rid of what it has received.
		_ = watcher.Stop()
		for range watcher.Updates() {
		}
	}()

	edit := base.edit()
	for online := false; ; {
		// The bucket keeps only each key's last value, so what precedes the end is no state it was ever in.
		if edit.sequence >= last {
			if edit.sequence != base.sequence {
				base = edit.snapshot()
				close(c.view.Swap(&view{snapshot: base, replaced: make(chan struct{})}).replaced)
			}
			if !online {
				online = true
				c.bucket.Store(&kv)
				caughtUp()
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-dropped:
			return nats.ErrDisconnected
		case entry, ok := <-watcher.Updates():
			if !ok {
				return errors.New("the watch on the catalog ended")
			}
			if entry == nil {
				continue
			}
			if err := edit.apply(entry.Key(), entry.Value(), entry.Revision()); err != nil {
				return fmt.Errorf("the catalog's record %s: %w", entry.Key(), err)
			}
		}
	}
}

// attach opens the bucket, giving a new one its epoch, and returns its last sequence too.
func (c *Catalog) attach(ctx context.Context) (kv jetstream.KeyValue, info *clusterpb.CatalogInfo, last uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if kv, err = cluster.Bucket(ctx, c.js, jetstream.KeyValueConfig{Bucket: bucketName}); err != nil {
		return nil, nil, 0, fmt.Errorf("open the bucket %s: %w", bucketName, err)
	}
	info = &clusterpb.CatalogInfo{Format: format, Epoch: uint64(time.Now().UnixMicro())}
	value, err := proto.Marshal(info)
	if err != nil {
		return nil, nil, 0, err
	}
	if _, err = kv.Create(ctx, infoKey, value); errors.Is(err, jetstream.ErrKeyExists) {
		var entry jetstream.KeyValueEntry
		if entry, err = kv.Get(ctx, infoKey); err == nil {
			err = proto.Unmarshal(entry.Value(), info)
		}
	}
	if err == nil {
		last, err = c.lastSequence(ctx)
	}
	if err != nil {
		return nil, nil, 0, fmt.Errorf("read the bucket %s: %w", bucketName, err)
	}
	return kv, info, last, checkFormat(info)
}

func checkFormat(info *clusterpb.CatalogInfo) error {
	if info.GetFormat() > format {
		return fmt.Errorf("catalog format %d was %w", info.GetFormat(), errNewerFormat)
	}
	return nil
}
