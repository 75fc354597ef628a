package crawlerd

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"regexp"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/net/http/httpguts"

	"github.com/muster-search/muster/internal/cpu"
	"github.com/muster-search/muster/internal/shard"
	"github.com/muster-search/muster/internal/weburl"
)

// The defaults of Config's fields that do not depend on the machine.
const (
	DefaultUserAgent    = "Muster/1.0 (site search crawler)"
	DefaultPackInterval = 10 * time.Minute
	DefaultLease        = 15 * time.Second
	DefaultIdleTime     = 90 * time.Second
)

// Config sets up a crawler. Name, Dir and NATS are needed. Apart from Delay, a zero field takes its default.
type Config struct {
	// Name is the crawler's own among those that share a NATS.
	Name string
	// Dir holds the guestbooks and scratch files. Nothing else may use it.
	Dir  string
	NATS *nats.Conn
	// Credentials is the folder that `muster credentials` made, if the droplets have one.
	Credentials string
	Logger      *slog.Logger
	// Metrics, if set, is where its metrics are registered.
	Metrics prometheus.Registerer

	// Delay is the least time between requests to a host that sets none of its own. Zero means no delay.
	Delay time.Duration
	// UserAgent is sent with every request. Its first word is the name that robots.txt rules are looked up by.
	UserAgent string
	// ConnectTo sends every connection to this host and port, whatever the URL.
	ConnectTo string
	// AllowNetworks may be connected to although they are private or link-local.
	AllowNetworks []netip.Prefix
	// RootCAs replaces the system's certificate authorities.
	RootCAs *x509.CertPool

	// Memory is the budget in bytes that the pools and caches are sized from.
	Memory uint64
	// ShardSize is the text in bytes at which a shard is full.
	ShardSize uint64
	// PackInterval is the longest that a running crawl's pages wait to be published.
	PackInterval time.Duration
	// Lease is how long after a crawler's death others take its domains. All crawlers must agree on it.
	Lease time.Duration

	Pools  Pools
	Limits Limits
}

// Pools size the stages. The defaults follow from the cores, the memory budget and the limit on open files.
type Pools struct {
	// Domains is how many are crawled at once. Each has a fetcher of its own.
	Domains int
	// Extractors read HTML, text and sitemaps, DocumentReaders read PDF and Office files, and Packers publish.
	Extractors, DocumentReaders, Packers int
	// Guestbooks is how many are open at once.
	Guestbooks int
	// Connections is how many are kept idle, each for at most IdleTime.
	Connections int
	IdleTime    time.Duration
}

// Limits bound the work on one URL. What passes one gets an entry in the error log.
type Limits struct {
	// PageBytes and DocumentBytes limit a body after decoding, and TextBytes the text that is indexed.
	PageBytes, DocumentBytes, TextBytes uint64
	// SitemapBytes and SitemapURLs limit one sitemap file.
	SitemapBytes                      uint64
	SitemapURLs, URLLength, Redirects int
	// FetchTime limits the wait for a connection and for an answer. A page may take twice as long to
	// arrive, and a document ten times.
	FetchTime time.Duration
	// ExtractTime limits the reading of one document.
	ExtractTime time.Duration
}

var productToken = regexp.MustCompile(`^[A-Za-z_-]+`)

func (c *Config) complete() error {
	c.Logger = cmp.Or(c.Logger, slog.Default())
	c.UserAgent = cmp.Or(c.UserAgent, DefaultUserAgent)
	c.Memory = cmp.Or(c.Memory, 640<<20)
	c.ShardSize = cmp.Or(c.ShardSize, shard.DefaultSize)
	c.PackInterval = cmp.Or(c.PackInterval, DefaultPackInterval)
	c.Lease = cmp.Or(c.Lease, DefaultLease)

	l := &c.Limits
	l.PageBytes = cmp.Or(l.PageBytes, 10<<20)
	l.DocumentBytes = cmp.Or(l.DocumentBytes, 50<<20)
	l.SitemapBytes = cmp.Or(l.SitemapBytes, 50<<20)
	l.URLLength = cmp.Or(l.URLLength, weburl.MaxLength)
	l.Redirects = cmp.Or(l.Redirects, 10)
	l.FetchTime = cmp.Or(l.FetchTime, 30*time.Second)

	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return fmt.Errorf("read the limit on open files: %w", err)
	}
	cores, p := cpu.Cores(), &c.Pools
	// A domain takes about 128 KiB, and one connection in use or idle. Half the files are left for the rest of the process.
	p.Domains = cmp.Or(p.Domains, int(max(min(c.Memory>>17, files.Cur/2), 1)))
	p.Connections = cmp.Or(p.Connections, p.Domains)
	p.Guestbooks = cmp.Or(p.Guestbooks, int(max(min(c.Memory>>23, files.Cur/16), 2)))
	p.IdleTime = cmp.Or(p.IdleTime, DefaultIdleTime)
	p.Extractors = cmp.Or(p.Extractors, cores)
	// Documents and packs get at most half the cores each, so that pages always flow.
	p.DocumentReaders = cmp.Or(p.DocumentReaders, max(min(cores/2, int(c.Memory>>29)), 1))
	p.Packers = cmp.Or(p.Packers, max(min(cores/2, int(c.Memory>>28)), 2))
	return c.check()
}

func (c *Config) check() error {
	p, l := c.Pools, c.Limits
	switch {
	case c.Name == "" || c.Dir == "" || c.NATS == nil:
		return errors.New("a crawler needs a name, a folder and a connection to NATS")
	case !productToken.MatchString(c.UserAgent) || !httpguts.ValidHeaderFieldValue(c.UserAgent):
		return fmt.Errorf("the user agent %q must be one line that starts with the crawler's name, as in %q", c.UserAgent, DefaultUserAgent)
	case min(c.Delay, c.PackInterval, p.IdleTime, l.FetchTime, l.ExtractTime) < 0,
		min(p.Domains, p.Extractors, p.DocumentReaders, p.Packers, p.Guestbooks, p.Connections, l.SitemapURLs, l.URLLength, l.Redirects) < 0:
		return errors.New("a crawler's times, pools and limits cannot be negative")
	case max(l.PageBytes, l.DocumentBytes, l.TextBytes, l.SitemapBytes) > math.MaxInt32:
		return errors.New("a limit on one body or text must be under 2 GiB")
	case c.Lease < time.Second:
		return errors.New("the lease must be at least a second")
	}
	if _, _, err := net.SplitHostPort(c.ConnectTo); err != nil && c.ConnectTo != "" {
		return fmt.Errorf("the address to connect to, %q, must be a host and port such as 127.0.0.1:8000", c.ConnectTo)
	}
	return nil
}
