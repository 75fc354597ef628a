// Package crawl takes one domain from its seeds to a published generation.
//
// Each crawl has a keeper, which alone moves the guestbook's queue, and a fetcher, which keeps the host's
// pace and never waits for the disk. Bodies are read by workers that all crawls share, in order of arrival.
//
//	guestbook ──admit──> fetch ──> read ──record──> guestbook ──> pack ──> publish
package crawl

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/robots"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/publish"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// ErrLost reports that a crawl was paused, cancelled, replaced or taken over.
var ErrLost = errors.New("the crawl is no longer this crawler's")

// A failure ends a crawl and leaves the index as it is. It is worded for the operator.
type failure string

func (f failure) Error() string { return string(f) }

// Shared is what all of a crawler's crawls use.
type Shared struct {
	Catalog   *catalog.Catalog
	JetStream jetstream.JetStream
	Publisher *publish.Publisher
	Client    *fetch.Client
	Extractor *extract.Extractor
	Books     *guestbook.Pool
	Logger    *slog.Logger

	// These count the free workers of each stage.
	Extractors, Documents, Packers *semaphore.Weighted
	// Spool has SpoolBytes of room for the documents that wait to be read.
	Spool *semaphore.Weighted
	// abroad has the hosts outside the catalog that are being asked for a robots.txt.
	abroad sync.Map

	// Agent is the product token that robots.txt and robots tags name.
	Agent string
	// Delay applies to domains that set none.
	Delay time.Duration
	// Staging is whether connections go to an address of the operator's choosing, which need not speak TLS.
	Staging bool
	// These limit what is fetched.
	MaxPageBytes, MaxDocumentBytes, MaxSitemapBytes int64
	MaxSitemapURLs, MaxURLLength, MaxRedirects      int
	// Limits spells every setting of the crawler that can keep a page out of the index, or cut it short.
	Limits string
	// A running crawl is packed when its unpublished pages reach PackBytes, and at least every PackInterval.
	PackBytes    int64
	PackInterval time.Duration
	ScratchDir   string
}

// A Crawl is one claim on a domain.
type Crawl struct {
	*Shared
	name     string
	settings *musterv1.CrawlSettings
	claimed  *musterv1.Crawl
	alive    func() bool
	book     *guestbook.Book
	host     *fetch.Host
	nudged   chan struct{}
	progress atomic.Pointer[musterv1.CrawlProgress]
	owned    atomic.Pointer[musterv1.Domain] // the last record in a snapshot that was found to be this claim's

	// The survey sets these between passes.
	survey guestbook.Survey
	robots *robots.Rules
	secure bool // URLs are spelled with https, however they are fetched

	// Fetchers change these.
	tls      atomic.Bool
	failures atomic.Int64 // of the host as a whole, in a row

	// The rest is the keeper's.
	inbox      crawljob.Inbox
	deliveries uint64 // as counted in the catalog when the inbox was last read
	notes      guestbook.Notes
	marks      []guestbook.Mark // requests not yet in the guestbook
	lastStart  int64
	packer     packer
}

// New prepares the crawl of a domain that has just been claimed. Alive says whether the crawler surely still has its lease.
func New(shared *Shared, domain *musterv1.Domain, alive func() bool) *Crawl {
	c := &Crawl{
		Shared:   shared,
		name:     domain.GetName(),
		settings: domain.GetSettings(),
		claimed:  domain.GetCrawl(),
		alive:    alive,
		book:     shared.Books.Book(domain.GetName()),
		nudged:   make(chan struct{}, 1),
		inbox:    crawljob.Inbox{JetStream: shared.JetStream, Domain: domain.GetName()},
	}
	c.host = shared.Client.Host(c.delay(c.claimed.GetRobotsDelay().AsDuration()), c.permit)
	c.host.Hold(c.claimed.GetNotBefore().AsTime())
	return c
}

// Nudge tells the crawl that its domain's catalog record has changed.
func (c *Crawl) Nudge() {
	select {
	case c.nudged <- struct{}{}:
	default:
	}
}

// Progress returns the present counts, or nil before there are any.
func (c *Crawl) Progress() *musterv1.CrawlProgress {
	return c.progress.Load()
}

// Run crawls until the catalog says that the crawl is done or has failed. After an error, a new claim goes on from the guestbook.
func (c *Crawl) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	c.packer = packer{spawn: func(work func(context.Context)) { background.Go(func() { work(ctx) }) }}

	err := c.crawl(ctx)
	if why, ok := errors.AsType[failure](err); ok && ctx.Err() == nil {
		c.Logger.Warn("crawl failed", "domain", c.name, "cause", why)
		return c.end(ctx, crawljob.Failed, string(why))
	}
	if guestbook.Damaged(err) {
		// The next claim starts from the published copy.
		return errors.Join(err, c.book.Remove())
	}
	return err
}

func (c *Crawl) crawl(ctx context.Context) error {
	if len(c.settings.GetSeeds()) == 0 {
		return failure("the domain has no seeds")
	}
	if err := c.restore(ctx); err != nil {
		return err
	}
	for stale := false; ; {
		if moved, err := c.surveyHost(ctx, stale); err != nil {
			return errors.Join(err, c.salvage(ctx))
		} else if moved != "" {
			return c.move(ctx, moved)
		}
		if err := c.begin(); err != nil {
			return err
		}
		err := c.work(ctx)
		if stale = errors.Is(err, errSurvey); !stale {
			return err
		}
	}
}

// work empties the queue and ends the crawl, as often as the end turns up more to do.
func (c *Crawl) work(ctx context.Context) error {
	for {
		if err := c.pass(ctx); err != nil {
			return err
		}
		if err := c.conclude(ctx); !errors.Is(err, errMore) {
			return err
		}
	}
}

// id tells this crawl from the domain's others, even from before the domain was removed and added again.
func (c *Crawl) id() int64 {
	return c.claimed.GetRequested().AsTime().UnixNano()
}

// Owns reports whether a domain's record still has this claim running. Under new settings the crawl is claimed again.
func (c *Crawl) Owns(d *musterv1.Domain) bool {
	if d != nil && d == c.owned.Load() {
		return true
	}
	now := d.GetCrawl()
	return now.GetState() == crawljob.Running && now.GetClaim() == c.claimed.GetClaim() && now.GetRequested().AsTime().UnixNano() == c.id() &&
		proto.Equal(d.GetSettings(), c.settings)
}

func (c *Crawl) current() *musterv1.Domain {
	domain, _ := c.Catalog.Snapshot().Domain(c.name)
	return domain
}

func (c *Crawl) permit() error {
	domain := c.current()
	if !c.alive() || !c.Owns(domain) {
		return ErrLost
	}
	c.owned.Store(domain)
	return nil
}

// change alters the crawl's catalog record, provided that the claim holds.
func (c *Crawl) change(ctx context.Context, change func(*musterv1.Crawl) error) error {
	return c.Catalog.UpdateDomain(ctx, c.name, func(d *musterv1.Domain) error {
		if !c.Owns(d) {
			return ErrLost
		}
		return change(d.GetCrawl())
	})
}

// Warn shows the operator why the crawl is not getting on.
func (c *Crawl) Warn(ctx context.Context, warning string) error {
	return c.change(ctx, func(crawl *musterv1.Crawl) error {
		crawl.Warning = clip(warning)
		return nil
	})
}

// update changes the guestbook, and keeps the keeper's copy of its notes current.
func (c *Crawl) update(change func(*guestbook.Tx) error) error {
	return c.book.Update(func(tx *guestbook.Tx) error {
		err := change(tx)
		c.notes = tx.Notes
		c.report(0)
		return err
	})
}

// report publishes the counts, given some visits that the guestbook does not have yet.
func (c *Crawl) report(unrecorded int) {
	c.progress.Store(&musterv1.CrawlProgress{
		Queued:  uint32(max(c.notes.Queued-unrecorded, 0)),
		Visited: uint32(c.notes.Visited + unrecorded),
		Pages:   uint32(c.notes.Live + c.notes.Stale),
	})
}

func (c *Crawl) delay(robotsDelay time.Duration) time.Duration {
	if set := c.settings.GetDelay(); set != nil {
		return max(set.AsDuration(), robotsDelay)
	}
	return max(c.Delay, robotsDelay)
}

// url spells a key as the index and the error log do.
func (c *Crawl) url(key string) string {
	return guestbook.URL(c.name, key, c.secure || c.tls.Load())
}

// clip makes text that came from outside fit to store and send.
func clip(text string) string {
	const limit = 1000
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}
