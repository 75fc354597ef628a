package crawl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// firstPack is when a domain's first crawl is first packed. The time between packs then grows to the interval.
const firstPack = 3 * time.Second

// packer is the keeper's view of the packing that goes on beside the crawl.
type packer struct {
	spawn         func(func(context.Context))
	gap, interval time.Duration
	alarm         <-chan time.Time
	due           bool
	result        chan error // nil unless a pack is under way
	// withdraw ends that pack if it is still waiting for a packer.
	withdraw context.CancelFunc
}

func (p *packer) schedule(interval time.Duration, early bool) {
	if p.gap, p.interval = interval, interval; early {
		p.gap = min(firstPack, interval)
	}
	p.alarm = time.After(p.gap)
}

// packIfDue starts a pack beside the crawl when it is time for one, and holds the crawl up if packing is far behind.
func (c *Crawl) packIfDue(ctx context.Context) error {
	if c.packer.result != nil {
		if c.notes.ChangeBytes < 2*c.PackBytes {
			return nil
		}
		if err := c.awaitPack(ctx); err != nil {
			return err
		}
	}
	if c.notes.ChangeBytes < c.PackBytes && (!c.packer.due || c.notes.Changes == 0 || c.shrinking()) {
		return nil
	}
	result := make(chan error, 1)
	c.packer.result, c.packer.due, c.packer.alarm = result, false, nil
	waiting, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	c.packer.withdraw = withdraw
	c.packer.spawn(func(ctx context.Context) {
		defer withdraw()
		defer context.AfterFunc(ctx, withdraw)()
		if c.Packers.Acquire(waiting, 1) != nil {
			result <- nil // Its changes stay in the log for the next.
			return
		}
		defer c.Packers.Release(1)
		result <- c.publish(ctx)
	})
	return nil
}

// shrinking reports whether the crawl so far has lost more pages than it has found.
func (c *Crawl) shrinking() bool {
	return c.notes.Stale >= minLoss && c.notes.Stale > c.notes.Confirmed
}

func (c *Crawl) awaitPack(ctx context.Context) error {
	if c.packer.result == nil {
		return nil
	}
	select {
	case err := <-c.packer.result:
		return c.packed(err)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// packed takes the result of a pack. The crawl outlives a failure as long as the log of changes has room.
func (c *Crawl) packed(err error) error {
	c.packer.gap = min(3*c.packer.gap, c.packer.interval)
	c.packer.result, c.packer.alarm = nil, time.After(c.packer.gap)
	if err == nil {
		return c.update(func(*guestbook.Tx) error { return nil })
	}
	if c.notes.ChangeBytes >= c.PackBytes || errors.Is(err, ErrLost) || guestbook.Damaged(err) {
		return err
	}
	c.Logger.Warn("a running crawl could not be published, and goes on", "domain", c.name, "error", err)
	return nil
}

// salvage publishes what a crawl has found before it gives up.
func (c *Crawl) salvage(ctx context.Context) error {
	if err := c.awaitPack(ctx); err != nil || c.notes.Changes == 0 || c.notes.Crawl != c.id() || c.shrinking() {
		return err
	}
	return c.pack(ctx)
}

func (c *Crawl) pack(ctx context.Context) error {
	if err := c.Packers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.Packers.Release(1)
	return c.publish(ctx)
}

// publish publishes the log of changes, with the guestbook as it stood at the log's end.
func (c *Crawl) publish(ctx context.Context) error {
	start := time.Now()
	dir, err := os.MkdirTemp(c.ScratchDir, "pack-")
	if err != nil {
		return fmt.Errorf("pack: %w", err)
	}
	defer os.RemoveAll(dir)

	export := filepath.Join(dir, "guestbook")
	cut, err := c.book.Export(export)
	if err != nil {
		return err
	}
	batch, err := c.Publisher.NewBatch()
	if err != nil {
		return fmt.Errorf("pack: %w", err)
	}
	defer batch.Close()
	if err := c.replay(ctx, batch, cut.Through); err != nil {
		return fmt.Errorf("pack: %w", err)
	}
	interim := func() (string, error) { return export + "-interim", c.book.ExportInterim(export + "-interim") }
	if _, err := c.Publisher.Publish(ctx, batch, publish.Options{Domain: c.name, Guestbook: export, Interim: interim, Commit: func(d *musterv1.Domain) error {
		if !c.Owns(d) {
			return ErrLost
		}
		d.Crawl.Warning = "" // whatever held the crawl up has passed
		return nil
	}}); err != nil {
		return fmt.Errorf("publish: %w", err)
	}
	return c.book.Update(func(tx *guestbook.Tx) error {
		tx.Stages.Pack.Add(guestbook.Work{Items: cut.Changes, Bytes: cut.Bytes, Busy: time.Since(start)})
		return tx.Published(cut)
	})
}

// replay copies the log of changes into a batch, a little at a time so that the keeper is not held up.
func (c *Crawl) replay(ctx context.Context, batch *publish.Batch, through int64) error {
	for after := int64(0); after < through && ctx.Err() == nil; {
		var changes []guestbook.Change
		if err := c.book.View(func(tx *guestbook.Tx) (err error) {
			changes, err = tx.Logged(after, through)
			return err
		}); err != nil || len(changes) == 0 {
			return err
		}
		for _, change := range changes {
			if err := apply(batch, change); err != nil {
				return err
			}
			after = change.Seq
		}
	}
	return ctx.Err()
}

func apply(batch *publish.Batch, change guestbook.Change) error {
	if change.Bucket.Valid {
		return batch.SetLinkBucket(change.URL, change.Bucket.V)
	}
	if change.Page == nil {
		return batch.Delete(change.URL)
	}
	page, err := change.Page.Open()
	if err != nil {
		return err
	}
	return batch.Put(page)
}
