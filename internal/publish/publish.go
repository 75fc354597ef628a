// Package publish is the one way from pages to a committed generation, for imports and crawls alike,
// and from one droplet to another.
//
// For each domain it compares the batch with the current shards, builds the shards that must change,
// and pins and uploads them. Only when every domain is staged does it commit each by compare-and-swap.
// A crash before that leaves pinned files, which the controller collects.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/placement"
	"github.com/muster-search/muster/internal/shard"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Config is what a Publisher needs.
type Config struct {
	Catalog *catalog.Catalog
	Dialer  *cluster.Dialer
	// ScratchDir holds batches and shards being built. No other Publisher may use it.
	ScratchDir string
	// ShardSize is the text in bytes at which a shard is full; 0 means shard.DefaultSize.
	ShardSize uint64
	// Builders is how many shards may be built at once, each needing memory and scratch disk; 0 means 1.
	Builders int
	Logger   *slog.Logger
}

// A Publisher is safe for concurrent use.
type Publisher struct {
	neighbourhood
	config   Config
	builders *semaphore.Weighted
	// leastSpare is the room that any domain's replaced files may take.
	leastSpare uint64
}

// New returns a Publisher, clearing the scratch folder of what an earlier one left there.
func New(config Config) *Publisher {
	config.ShardSize = cmp.Or(config.ShardSize, shard.DefaultSize)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	sweepScratch(config.ScratchDir)
	return &Publisher{config: config, builders: semaphore.NewWeighted(int64(max(config.Builders, 1))), leastSpare: shard.DefaultSize}
}

// Options adjust one publish.
type Options struct {
	// Domain, if set, is the only domain that the batch may touch. It is published even if the batch is empty.
	Domain string
	// Replace drops every page of the batch's domains that the batch does not put. It needs none of
	// the old shards, so it also mends a domain whose shards are lost.
	Replace bool
	// Guestbook is a file to store with Domain's generation. It alone does not make a new generation.
	Guestbook string
	// Interim, if set, lets a rewrite of much of a domain be committed in instalments, which bounds its disk. It
	// returns the guestbook to store with them, from which the whole batch could be published again.
	Interim func() (path string, _ error)
	// Agency is one that the domains are about to join, whose number of replicas counts already.
	Agency string
	// Commit runs inside each domain's compare-and-swap, perhaps more than once, after the generation
	// is set and even if no page changed. Its error abandons the publish.
	Commit func(*musterv1.Domain) error
	// Progress is told of each shard that is stored, with its number of pages.
	Progress func(domain string, pages int)
}

// Result has an entry for each domain that was committed, by name.
type Result struct {
	Domains []DomainResult
}

// DomainResult says what became of one domain.
type DomainResult struct {
	Domain string
	// Generation is nil if the domain has never had anything published.
	Generation *musterv1.Generation
	// These count pages.
	Added, Changed, Unchanged, Deleted int
}

// maxAttempts is generous because each attempt that fails means that another publish succeeded.
const maxAttempts = 50

// Publish applies a batch, and returns once the catalog's snapshot shows the result. The batch can be
// published again after an error.
func (p *Publisher) Publish(ctx context.Context, batch *Batch, options Options) (Result, error) {
	domains, err := batch.domains()
	if err != nil {
		return Result{}, err
	}
	if options.Domain != "" {
		if i := slices.IndexFunc(domains, func(d string) bool { return d != options.Domain }); i >= 0 {
			return Result{}, fmt.Errorf("publish %s: the batch has a page of %s", options.Domain, domains[i])
		}
		domains = []string{options.Domain}
	} else if options.Guestbook != "" {
		return Result{}, errors.New("publish: a guestbook needs a domain")
	}
	if err := p.config.Catalog.Sync(ctx); err != nil {
		return Result{}, err
	}

	stages := make([]*stage, len(domains))
	near := placement.Affinity{Agency: p.neighbours(p.config.Catalog.Snapshot(), domains, options.Agency)}
	for i, domain := range domains {
		stages[i] = &stage{Publisher: p, domain: domain, batch: batch, options: options, near: near}
	}
	defer p.abandon(ctx, stages...)
	for _, s := range stages {
		if err := s.prepare(ctx); err != nil {
			return Result{}, fmt.Errorf("publish %s: %w", s.domain, err)
		}
	}
	var result Result
	for _, s := range stages {
		if err := s.finish(ctx); err != nil {
			return result, fmt.Errorf("publish %s: %w", s.domain, err)
		}
		result.Domains = append(result.Domains, s.result)
	}
	return result, nil
}

// finish commits the stage, preparing it again whenever it proves to rest on an old generation.
func (s *stage) finish(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		err := s.commit(ctx)
		if attempt == maxAttempts || !errors.Is(err, ErrOvertaken) && !errors.Is(err, catalog.ErrPinLost) {
			return err
		}
		s.abandon(ctx, s)
		if err := s.config.Catalog.Sync(ctx); err != nil {
			return err
		}
		if err := s.prepare(ctx); err != nil {
			return err
		}
	}
}

func (s *stage) commit(ctx context.Context) error {
	next := s.result.Generation
	if next == s.base && s.options.Commit == nil {
		return nil
	}
	revision, err := s.config.Catalog.Commit(ctx, s.domain, s.holder, func(domain *musterv1.Domain) error {
		if !proto.Equal(domain.GetGeneration(), s.base) {
			return ErrOvertaken
		}
		domain.Generation = proto.CloneOf(next)
		if s.options.Commit == nil {
			return nil
		}
		return s.options.Commit(domain)
	})
	if err != nil {
		return err
	}
	s.pinned = s.strays
	if next != s.base {
		s.putManifests(ctx, s.domain, next, revision, slices.Concat(catalog.Copies(s.base), catalog.Copies(next)))
	}
	return nil
}

// abandon frees what stages uploaded and did not commit. What it cannot, the controller will.
func (p *Publisher) abandon(ctx context.Context, stages ...*stage) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, s := range stages {
		if !s.pinned {
			continue
		}
		s.pinned = false
		if err := p.Collect(ctx, s.domain, func(pin catalog.Pin) bool { return pin.Holder == s.holder }); err != nil {
			p.config.Logger.Debug("unused files are left for the controller", "domain", s.domain, "error", err)
		}
	}
}
