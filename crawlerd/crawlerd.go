// Package crawlerd is the crawler role. It takes domains from JetStream, crawls them politely, and
// publishes their pages to the droplets. Any number of crawlers may share one NATS.
package crawlerd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/crawlerd/internal/crawl"
	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/extract"
	"github.com/muster-search/muster/internal/publish"
)

const answerers = 4

// A Crawler runs until it is closed.
type Crawler struct {
	config    Config
	shared    crawl.Shared
	dialer    cluster.Dialer
	questions *crawljob.Questions
	stop      context.CancelFunc
	wg        sync.WaitGroup

	mu      sync.Mutex
	crawls  map[string]*crawl.Crawl // those that are running
	holders map[string]*sync.Mutex  // by domain: held to crawl it, or to replace or remove its guestbook
}

// Start starts a crawler. The context bounds only the start, which waits for NATS.
func Start(ctx context.Context, config Config) (*Crawler, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	c := &Crawler{config: config, stop: func() {}, crawls: map[string]*crawl.Crawl{}, holders: map[string]*sync.Mutex{}}
	if err := c.start(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("start the crawler: %w", err)
	}
	return c, nil
}

func (c *Crawler) start(ctx context.Context) error {
	if err := c.open(ctx); err != nil {
		return err
	}
	identity, err := identity(c.config.Dir)
	if err != nil {
		return err
	}
	if c.questions, err = crawljob.Listen(c.config.NATS, c.config.Name); err != nil {
		return err
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	for range answerers {
		c.wg.Go(func() { c.questions.Serve(ctx, c.answer) })
	}
	lease := cluster.Lease{JetStream: c.shared.JetStream, Bucket: leaseBucket, Key: leaseKey(c.config.Name), Owner: identity, TTL: c.config.Lease}
	c.wg.Go(func() { lease.Run(ctx, c.serve) })
	return nil
}

// open makes what all crawls share.
func (c *Crawler) open(ctx context.Context) (err error) {
	config, s := c.config, &c.shared
	pools, limits := config.Pools, config.Limits
	if c.dialer.Credentials, err = cluster.LoadCredentials(config.Credentials); err != nil {
		return err
	}
	scratch := filepath.Join(config.Dir, "scratch")
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o750)); err != nil {
		return err
	}
	*s = crawl.Shared{
		Logger:           config.Logger,
		Extractors:       semaphore.NewWeighted(int64(pools.Extractors)),
		Documents:        semaphore.NewWeighted(int64(pools.DocumentReaders)),
		Packers:          semaphore.NewWeighted(int64(pools.Packers)),
		Spool:            semaphore.NewWeighted(crawl.SpoolBytes),
		Limits:           fmt.Sprint(limits, config.UserAgent),
		Agent:            productToken.FindString(config.UserAgent),
		Delay:            config.Delay,
		Staging:          config.ConnectTo != "",
		MaxPageBytes:     int64(limits.PageBytes),
		MaxDocumentBytes: int64(limits.DocumentBytes),
		MaxSitemapBytes:  int64(limits.SitemapBytes),
		MaxSitemapURLs:   limits.SitemapURLs,
		MaxURLLength:     limits.URLLength,
		MaxRedirects:     limits.Redirects,
		// The log of changes is compressed to about half, so this is about one shard.
		PackBytes:    int64(max(config.ShardSize/2, 1<<20)),
		PackInterval: config.PackInterval,
		ScratchDir:   scratch,
	}
	s.Client = fetch.New(fetch.Config{
		UserAgent: config.UserAgent, ConnectTo: config.ConnectTo, Networks: config.AllowNetworks, RootCAs: config.RootCAs,
		Connections: pools.Connections, IdleTime: pools.IdleTime, Timeout: limits.FetchTime,
		Memory: int64(config.Memory / 32), SpoolDir: scratch, Observe: c.measure(),
	})
	s.Extractor = extract.New(extract.Config{
		Agent: s.Agent, MaxText: int(limits.TextBytes), Timeout: limits.ExtractTime, HeavyFiles: pools.DocumentReaders, CacheDir: filepath.Join(config.Dir, "cache"),
	})
	if s.Books, err = guestbook.NewPool(filepath.Join(config.Dir, "guestbooks"), pools.Guestbooks, int64(min(config.Memory/64, 64<<20))); err != nil {
		return err
	}
	if s.JetStream, err = jetstream.New(config.NATS); err != nil {
		return err
	}
	if s.Catalog, err = catalog.Open(ctx, catalog.Config{NATS: config.NATS, File: filepath.Join(config.Dir, "catalog"), Logger: config.Logger}); err != nil {
		return err
	}
	s.Publisher = publish.New(publish.Config{
		Catalog: s.Catalog, Dialer: &c.dialer, ScratchDir: filepath.Join(scratch, "publish"),
		ShardSize: config.ShardSize, Builders: pools.Packers, Logger: config.Logger,
	})
	return nil
}

// identity tells this folder's crawler from another of the same name, so that only it may take over its own lease after a restart.
func identity(dir string) (string, error) {
	path := filepath.Join(dir, "identity")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte(rand.Text())
		err = renameio.WriteFile(path, data, 0o600)
	}
	return string(data), err
}

// Close stops the crawls, which go on from where they were at the next start or on another crawler.
func (c *Crawler) Close() error {
	if c.questions != nil {
		c.questions.Close()
	}
	c.stop()
	c.wg.Wait()
	errs, s := []error{c.dialer.Close()}, &c.shared
	if s.Client != nil {
		s.Client.Close()
		errs = append(errs, s.Extractor.Close())
	}
	if s.Books != nil {
		errs = append(errs, s.Books.Close())
	}
	if s.Catalog != nil {
		errs = append(errs, s.Catalog.Close())
	}
	return errors.Join(errs...)
}

func (c *Crawler) holder(domain string) *sync.Mutex {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holders[domain] == nil {
		c.holders[domain] = new(sync.Mutex)
	}
	return c.holders[domain]
}

// running returns a domain's crawl, or nil.
func (c *Crawler) running(domain string) *crawl.Crawl {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.crawls[domain]
}

// run runs a crawl where questions can find it.
func (c *Crawler) run(ctx context.Context, domain string, running *crawl.Crawl) error {
	c.mu.Lock()
	c.crawls[domain] = running
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.crawls, domain)
	}()
	return running.Run(ctx)
}
