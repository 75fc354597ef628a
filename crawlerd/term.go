package crawlerd

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/catalog"
	"github.com/muster-search/muster/crawlerd/internal/crawl"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/crawljob"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// inFlight is the time given to a request of an interrupted claim to reach its host, before the next claim's delay begins.
const inFlight = 250 * time.Millisecond

// A term is the time for which a crawler holds its lease without a break. Every crawl is claimed
// anew in each term, by compare-and-swap, so none goes on from a stale view of the catalog.
type term struct {
	*Crawler
	wg    sync.WaitGroup
	pulse pulse
	ended chan *claim
	// claiming bounds the claims on their way to NATS, so that thousands at once do not time out.
	claiming *semaphore.Weighted

	// The rest belongs to supervise.
	claims   map[string]*claim
	jobs     map[string]bool // domains whose job this crawler has taken
	setbacks map[string]int  // claims in a row that ended in an error
}

// A claim is a goroutine that takes a domain and crawls it.
type claim struct {
	name   string
	seen   *musterv1.Domain // the record when it was last looked at
	cancel context.CancelFunc
	err    error
}

// serve crawls for as long as the lease is held.
func (c *Crawler) serve(ctx context.Context) {
	for ctx.Err() == nil {
		t := &term{
			Crawler: c, pulse: pulse{limit: c.config.Lease / 2, last: time.Now()}, ended: make(chan *claim), claiming: semaphore.NewWeighted(8),
			claims: map[string]*claim{}, jobs: map[string]bool{}, setbacks: map[string]int{},
		}
		ctx, cancel := context.WithCancel(ctx)
		jobs := make(chan string)
		t.wg.Go(func() {
			t.pulse.beat(ctx)
			cancel()
		})
		t.wg.Go(func() { t.takeJobs(ctx, jobs) })
		t.wg.Go(func() { t.keepHouse(ctx) })
		t.supervise(ctx, jobs)
		t.wg.Wait()
	}
}

// takeJobs takes one job at a time, so that the crawlers that have room share them out.
func (t *term) takeJobs(ctx context.Context, to chan<- string) {
	jobs := crawljob.Jobs{JetStream: t.shared.JetStream}
	for ctx.Err() == nil {
		domain, err := jobs.Take(ctx)
		if err == nil && domain != "" {
			err = t.shared.Catalog.Sync(ctx)
		}
		if err != nil {
			t.config.Logger.Debug("no crawl job could be taken", "error", err)
			_ = cluster.Sleep(ctx, time.Second)
		} else if domain != "" {
			select {
			case to <- domain:
			case <-ctx.Done():
			}
		}
	}
}

// supervise starts and stops crawls to match the catalog.
func (t *term) supervise(ctx context.Context, jobs <-chan string) {
	tick := time.NewTicker(t.config.Lease / 5)
	defer tick.Stop()
	var changed <-chan struct{}
	for rested := time.After(0); ; {
		wanted := jobs
		if len(t.claims) >= t.config.Pools.Domains {
			wanted = nil
		}
		select {
		case name := <-wanted:
			t.jobs[name] = true
			t.reconsider(ctx, name)
		case over := <-t.ended:
			name := over.name
			delete(t.claims, name)
			if t.setbacks[name]++; over.err == nil {
				delete(t.setbacks, name)
			}
			t.reconsider(ctx, name)
		case <-tick.C:
			t.takeOver(ctx)
		case <-changed:
			changed, rested = nil, time.After(0)
		case <-rested:
			// A sweep costs time in proportion to the catalog, so it gets at most a twentieth of a core.
			start, next := time.Now(), t.shared.Catalog.Changed()
			t.sweep(ctx)
			changed, rested = t.after(ctx, next, 20*time.Since(start)), nil
		case <-ctx.Done():
			return
		}
	}
}

// after returns a channel that is closed once an event has come and a while has passed.
func (t *term) after(ctx context.Context, event <-chan struct{}, while time.Duration) <-chan struct{} {
	both := make(chan struct{})
	t.wg.Go(func() {
		defer close(both)
		_ = cluster.Sleep(ctx, min(while, time.Second))
		select {
		case <-event:
		case <-ctx.Done():
		}
	})
	return both
}

func (t *term) sweep(ctx context.Context) {
	for name, held := range t.claims {
		// In this order, the record is never from before the claim.
		running := t.running(name)
		domain, _ := t.shared.Catalog.Snapshot().Domain(name)
		if running == nil || domain == held.seen {
			continue
		}
		if held.seen = domain; !running.Owns(domain) {
			held.cancel()
		}
		running.Nudge()
	}
	for _, domain := range t.shared.Catalog.Snapshot().Domains() {
		t.consider(ctx, domain)
	}
}

func (t *term) reconsider(ctx context.Context, name string) {
	domain, _ := t.shared.Catalog.Snapshot().Domain(name)
	if domain.GetCrawl().GetState() != crawljob.Queued {
		delete(t.jobs, name)
	}
	t.consider(ctx, domain)
}

// consider claims a domain that is this crawler's, or whose job it has.
func (t *term) consider(ctx context.Context, domain *musterv1.Domain) {
	state := domain.GetCrawl().GetState()
	if state == crawljob.Running && domain.GetCrawl().GetCrawler() == t.config.Name || state == crawljob.Queued && t.jobs[domain.GetName()] {
		t.start(ctx, domain)
	}
}

// takeOver claims the domains of dead crawlers, and those whose job has been lost.
func (t *term) takeOver(ctx context.Context) {
	dead := map[string]bool{t.config.Name: true}
	// The records are from before each proof of death, so a crawler that has come back since has made them stale.
	for _, domain := range t.shared.Catalog.Snapshot().Domains() {
		switch wanted, owner := domain.GetCrawl(), domain.GetCrawl().GetCrawler(); {
		case len(t.claims) >= t.config.Pools.Domains:
			return
		case wanted.GetState() == crawljob.Queued && time.Since(wanted.GetRequested().AsTime()).Abs() > t.config.Lease/5:
			t.start(ctx, domain)
		case wanted.GetState() == crawljob.Running:
			if _, known := dead[owner]; !known {
				dead[owner] = t.dead(ctx, owner)
			}
			if dead[owner] {
				t.start(ctx, domain)
			}
		}
	}
}

func (t *term) start(ctx context.Context, seen *musterv1.Domain) {
	name := seen.GetName()
	if t.claims[name] != nil || len(t.claims) >= t.config.Pools.Domains {
		return
	}
	own, cancel := context.WithCancel(ctx)
	held, setbacks := &claim{name: name, seen: seen, cancel: cancel}, t.setbacks[name]
	t.claims[name] = held
	delete(t.jobs, name)
	t.wg.Go(func() {
		defer cancel()
		if held.err = t.crawl(own, seen); held.err != nil {
			t.config.Logger.Warn("a crawl was interrupted, and will go on", "domain", name, "error", held.err)
			_ = cluster.Sleep(own, min(250*time.Millisecond<<min(setbacks, 8), time.Minute))
		}
		select {
		case t.ended <- held:
		case <-ctx.Done():
		}
	})
}

// crawl claims a domain, unless its record has moved on from the one seen, and crawls it.
func (t *term) crawl(ctx context.Context, seen *musterv1.Domain) error {
	holder := t.holder(seen.GetName())
	holder.Lock()
	defer holder.Unlock()
	claimed, err := t.claim(ctx, seen)
	if err == nil && seen.GetCrawl().GetState() == crawljob.Running {
		err = cluster.Sleep(ctx, inFlight)
	}
	if err == nil {
		running := crawl.New(&t.shared, claimed, t.pulse.alive)
		if err = t.run(ctx, seen.GetName(), running); err != nil && ctx.Err() == nil && !errors.Is(err, crawl.ErrLost) {
			_ = running.Warn(ctx, "interrupted, and will go on: "+err.Error()) // it is logged too
		}
	}
	if ctx.Err() != nil {
		return nil
	} else if errors.Is(err, crawl.ErrLost) || errors.Is(err, catalog.ErrNotFound) {
		return t.shared.Catalog.Sync(ctx)
	}
	return err
}

func (t *term) claim(ctx context.Context, seen *musterv1.Domain) (claimed *musterv1.Domain, err error) {
	if err := t.claiming.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.claiming.Release(1)
	err = t.shared.Catalog.UpdateDomain(ctx, seen.GetName(), func(d *musterv1.Domain) error {
		if !crawljob.Active(d.GetCrawl()) || d.GetCrawl().GetClaim() != seen.GetCrawl().GetClaim() {
			return crawl.ErrLost
		}
		d.Crawl.State, d.Crawl.Crawler = crawljob.Running, t.config.Name
		d.Crawl.Claim++
		claimed = proto.CloneOf(d)
		return nil
	})
	return claimed, err
}
