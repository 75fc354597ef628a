package crawl

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Restore makes a domain's local guestbook one that continues its published generation.
func (s *Shared) Restore(ctx context.Context, domain *musterv1.Domain) error {
	book := s.Books.Book(domain.GetName())
	published := domain.GetGeneration().GetGuestbook().GetId()
	var notes guestbook.Notes
	if err := book.View(func(tx *guestbook.Tx) error {
		notes = tx.Notes
		return nil
	}); err != nil {
		return err
	}
	switch published {
	case notes.Base:
		return nil
	case "":
		return book.Remove()
	case notes.Offered:
		// The crawler stopped just after a commit. Publishing those changes again does no harm.
		return book.Update(func(tx *guestbook.Tx) error {
			tx.Base = published
			return nil
		})
	}

	dir, err := os.MkdirTemp(s.ScratchDir, "restore-")
	if err != nil {
		return fmt.Errorf("restore the guestbook: %w", err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "guestbook")
	if err := s.Publisher.FetchGuestbook(ctx, domain.GetGeneration(), path); err != nil {
		return fmt.Errorf("restore the guestbook: %w", err)
	}
	return book.Import(path, published)
}

func (c *Crawl) restore(ctx context.Context) error {
	domain := c.current()
	if !c.Owns(domain) {
		return ErrLost
	}
	if err := c.Restore(ctx, domain); err != nil {
		return err
	}
	return c.update(func(tx *guestbook.Tx) (err error) {
		c.packer.schedule(c.PackInterval, tx.Baseline == 0)
		if c.survey, err = tx.Survey(); err != nil || c.survey.Limits == c.Limits {
			return err
		}
		c.survey.Limits, c.survey.LimitsSince = c.Limits, time.Now().UnixMilli()
		return tx.SetSurvey(c.survey)
	})
}

// begin queues the seeds and the sitemaps, and for a new crawl every URL that is known.
func (c *Crawl) begin() error {
	return c.update(func(tx *guestbook.Tx) error {
		var roots []int64
		for _, link := range c.roots() {
			id, err := c.addRoot(tx, link)
			if err != nil {
				return err
			}
			roots = append(roots, id)
		}
		tx.Secure, tx.Delay = c.secure || c.tls.Load(), c.host.Delay()
		polled := c.claimed.GetPolled().AsTime().UnixNano()
		due := tx.Polled != polled
		if tx.Polled = polled; tx.Crawl != c.id() {
			return tx.Begin(c.id(), roots)
		} else if due {
			return tx.RequeueSitemaps()
		}
		return nil
	})
}

func (c *Crawl) roots() []guestbook.Link {
	var links []guestbook.Link
	for _, seed := range c.settings.GetSeeds() {
		links = append(links, guestbook.Link{Key: scope.Key(seed), Rank: guestbook.RankSeed, Listed: true})
	}
	sitemap := func(key, referrer string, listed bool) {
		links = append(links, guestbook.Link{Kind: guestbook.Sitemap, Key: key, Rank: guestbook.RankSitemap, Referrer: referrer, Listed: listed})
	}
	for _, url := range c.settings.GetSitemaps() {
		sitemap(scope.Key(url), "", true)
	}
	named := len(c.settings.GetSitemaps()) > 0
	for _, raw := range c.robots.Sitemaps {
		if url, err := weburl.Resolve(c.url(robotsKey), raw); err == nil {
			sitemap(c.keyOrURL(url), robotsKey, true)
			named = named || weburl.Domain(url) == c.name
		}
	}
	if !named {
		sitemap("/sitemap.xml", "", false)
	}
	return links
}

func (c *Crawl) addRoot(tx *guestbook.Tx, link guestbook.Link) (int64, error) {
	e, err := tx.Find(link.Kind, link.Key)
	switch {
	case err != nil:
		return 0, err
	case e == nil:
		return tx.Add(link)
	case e.Depth > 0 || e.Listed != link.Listed:
		e.Depth, e.Listed, e.Rank = 0, link.Listed, link.Rank
		err = tx.Put(e)
	}
	return e.ID, err
}

// keyOrURL returns the key of a URL on this domain, and any other URL whole.
func (c *Crawl) keyOrURL(url string) string {
	if weburl.Domain(url) == c.name {
		return scope.Key(url)
	}
	return url
}

func external(key string) bool {
	return key[0] != '/'
}
