package crawl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// offerBatch keeps a delivery of the longest URLs under NATS's default limit on a message.
const offerBatch = 200

// offer passes links on to the other crawled domains of this domain's agencies. Links elsewhere go nowhere.
func (c *Crawl) offer(ctx context.Context) error {
	for {
		var links []*guestbook.Entry
		if err := c.book.View(func(tx *guestbook.Tx) (err error) {
			links, err = tx.Next(guestbook.Offers, offerBatch, nil)
			return err
		}); err != nil || len(links) == 0 {
			return err
		}
		var ids []int64
		deliveries := map[string][]*clusterpb.DeliveredUrl{}
		for _, e := range links {
			ids = append(ids, e.ID)
			if domain := weburl.Domain(e.Key); c.sibling(domain) && len(e.Key) <= c.MaxURLLength {
				deliveries[domain] = append(deliveries[domain], &clusterpb.DeliveredUrl{Url: e.Key, Text: e.Anchor, Referrer: c.url(e.Referrer)})
			}
		}
		for domain, urls := range deliveries {
			err := crawljob.Deliver(ctx, c.Catalog, c.JetStream, domain, &clusterpb.Delivery{Urls: urls})
			if err != nil && !errors.Is(err, catalog.ErrNotFound) {
				return err
			}
		}
		if err := c.update(func(tx *guestbook.Tx) error { return tx.Dequeue(ids) }); err != nil {
			return err
		}
	}
}

func (c *Crawl) sibling(name string) bool {
	snapshot := c.Catalog.Snapshot()
	if domain, _ := snapshot.Domain(name); len(domain.GetSettings().GetSeeds()) == 0 {
		return false
	}
	mine := snapshot.AgenciesOf(c.name)
	return slices.ContainsFunc(snapshot.AgenciesOf(name), func(agency *musterv1.Agency) bool { return slices.Contains(mine, agency) })
}

// readInbox queues what other domains link to here, and what the operator wants fetched again.
func (c *Crawl) readInbox(ctx context.Context) error {
	c.deliveries = c.current().GetCrawl().GetDeliveries()
	banned := false
	err := c.inbox.Read(ctx, func(delivery *clusterpb.Delivery) error {
		return c.update(func(tx *guestbook.Tx) error {
			for _, url := range delivery.GetUrls() {
				if weburl.Domain(url.GetUrl()) != c.name {
					continue
				}
				key := scope.Key(url.GetUrl())
				id, err := c.addLink(tx, guestbook.Link{Key: key, Depth: 1, Referrer: url.GetReferrer(), Anchor: url.GetText()})
				if err == nil && delivery.GetRefetch() {
					banned = banned || !c.robots.Allowed(key)
					err = hurry(tx, id)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err == nil && banned {
		return errSurvey // the refetch may follow a change to robots.txt
	}
	return err
}

func hurry(tx *guestbook.Tx, id int64) error {
	e, err := tx.Get(id)
	if err != nil {
		return err
	}
	e.MustRead()
	e.Rank, e.Attempts, e.Hops, e.Listed = guestbook.RankUrgent, 0, 0, true
	return tx.Put(e)
}

// twin reports whether a URL is on this domain's name with "www." added or removed.
func (c *Crawl) twin(url string) bool {
	other := weburl.Domain(url)
	return other == "www."+c.name || c.name == "www."+other
}

// move ends the crawl of a site that redirects to its twin, and has the twin crawled for the same agencies.
func (c *Crawl) move(ctx context.Context, seed string) error {
	twin := weburl.Domain(seed)
	if other, _ := c.Catalog.Snapshot().Domain(twin); other.GetCrawl().GetMovedTo() == c.name {
		return failure(fmt.Sprintf("%s and %s redirect to each other", c.name, twin))
	}
	if err := c.Catalog.PutDomain(ctx, twin, func(d *musterv1.Domain) error {
		if len(d.GetSettings().GetSeeds()) == 0 {
			d.Settings = proto.CloneOf(c.settings)
			d.Settings.Seeds, d.Settings.Sitemaps = []string{seed}, nil
		}
		return nil
	}); err != nil {
		return err
	}
	for _, agency := range c.Catalog.Snapshot().AgenciesOf(c.name) {
		if err := c.Catalog.PutAgency(ctx, agency.GetId(), func(agency *musterv1.Agency) error {
			for _, s := range agency.GetScopes() {
				if s.GetDomain() == c.name {
					agency.Scopes = append(agency.Scopes, &musterv1.Scope{Domain: twin, Folder: s.GetFolder()})
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	if _, err := crawljob.Request(ctx, c.Catalog, c.JetStream, twin); err != nil {
		return err
	}
	c.Logger.Info("the site has moved", "domain", c.name, "to", twin)
	return c.change(ctx, func(crawl *musterv1.Crawl) error {
		c.close(crawl, crawljob.Done, fmt.Sprintf("it redirects to %s, which is crawled in its place", twin))
		crawl.MovedTo = twin
		return nil
	})
}
