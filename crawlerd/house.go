package crawlerd

import (
	"context"
	"time"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/crawljob"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// keepHouse starts the crawls that are due and removes the guestbooks that are no longer needed here.
func (c *Crawler) keepHouse(ctx context.Context) {
	for cluster.Sleep(ctx, c.config.Lease/5) == nil {
		err := c.schedule(ctx)
		if err == nil {
			err = c.tidy()
		}
		if err != nil && ctx.Err() == nil && c.shared.Catalog.Online() {
			c.config.Logger.Warn("the crawler's housekeeping failed", "error", err)
		}
	}
}

// schedule runs on every crawler. Each step is checked again inside its compare-and-swap, so it is taken once.
func (c *Crawler) schedule(ctx context.Context) error {
	for _, domain := range c.shared.Catalog.Snapshot().Domains() {
		if crawljob.Due(domain, time.Now()) == nil {
			continue
		}
		if _, err := crawljob.Change(ctx, c.shared.Catalog, c.shared.JetStream, domain.GetName(), func(d *musterv1.Domain) error {
			if step := crawljob.Due(d, time.Now()); step != nil {
				return step(d)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Crawler) tidy() error {
	domains, err := c.shared.Books.Domains()
	if err != nil || !c.shared.Catalog.Online() {
		return err
	}
	for _, name := range domains {
		holder := c.holder(name)
		if !holder.TryLock() {
			continue
		}
		// A copy of a published guestbook is kept for questions until some other crawler takes the domain up.
		domain, ok := c.shared.Catalog.Snapshot().Domain(name)
		if crawl := domain.GetCrawl(); !ok || crawl.GetState() == crawljob.Running && crawl.GetCrawler() != c.config.Name {
			err = c.shared.Books.Book(name).Remove()
		}
		holder.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}
