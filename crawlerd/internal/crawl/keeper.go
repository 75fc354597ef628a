package crawl

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
)

const (
	// backlogBytes bounds one crawl's pages that are fetched and not yet recorded.
	backlogBytes = 8 << 20
	maxUrgent    = 16
)

// errDrained stops a pass's goroutines when there is nothing left to fetch.
var errDrained = errors.New("the queue is empty")

// A pass works through the queue until it is empty.
type pass struct {
	*Crawl
	group *errgroup.Group
	// window is how many entries are out of the guestbook at once. The channels have room for them all.
	window int
	// lowWater is how few may be left to fetch before the guestbook is asked for more.
	lowWater                 int
	urgent, pages, documents chan *guestbook.Entry
	visits                   chan *visit
	backlog, spooled         *semaphore.Weighted

	// The rest is the keeper's.
	busy         map[int64]*guestbook.Entry
	arrived      []*visit
	arrivedBytes int64
	more         bool // admission stopped short, and need not wait for a visit to go on
	offers       bool // there may be links to pass on
	offered      time.Time
}

func (c *Crawl) pass(ctx context.Context) error {
	delay, fetchers := c.host.Delay(), 1
	if delay == 0 {
		fetchers = fetch.MaxParallel
	}
	// A few seconds' worth of work keeps the fetcher going while the keeper waits for the disk.
	// With more domains than open guestbooks each step opens a file, so steps should be few.
	reserve := 4 * time.Second / max(delay, 1)
	window := int(min(max(reserve, 16), 512))
	group, ctx := errgroup.WithContext(ctx)
	p := &pass{
		Crawl:     c,
		group:     group,
		window:    window,
		lowWater:  int(min(max(reserve/2, 2), 256)),
		urgent:    make(chan *guestbook.Entry, maxUrgent),
		pages:     make(chan *guestbook.Entry, window),
		documents: make(chan *guestbook.Entry, maxDocuments),
		visits:    make(chan *visit, window+maxDocuments+maxUrgent),
		backlog:   semaphore.NewWeighted(backlogBytes),
		spooled:   semaphore.NewWeighted(spoolShare),
		busy:      map[int64]*guestbook.Entry{},
	}
	for range fetchers {
		group.Go(func() error { return p.fetchAll(ctx) })
	}
	group.Go(func() error { return p.keep(ctx, max(8*delay, 500*time.Millisecond)) })
	if err := group.Wait(); !errors.Is(err, errDrained) {
		return err
	}
	return nil
}

// keep is the keeper. It records visits in batches, at the latest after the given time.
func (p *pass) keep(ctx context.Context, latest time.Duration) error {
	if err := p.readInbox(ctx); err != nil {
		return err
	}
	tick := time.NewTicker(latest)
	defer tick.Stop()
	for {
		if err := p.step(); err != nil {
			return err
		}
		if len(p.busy) == 0 && !p.more {
			return errDrained
		}
		if p.failures.Load() >= patience || time.Since(p.survey.Time) > surveyLife {
			return errSurvey
		}
		if err := p.packIfDue(ctx); err != nil {
			return err
		}
		if p.offers && time.Since(p.offered) > 5*time.Second {
			p.offers, p.offered = false, time.Now()
			if err := p.offer(ctx); err != nil {
				return err
			}
		}
		if err := p.await(ctx, tick.C); err != nil {
			return err
		}
	}
}

// await gathers visits until there is reason for another step.
func (p *pass) await(ctx context.Context, tick <-chan time.Time) error {
	for !p.more {
		select {
		case v := <-p.visits:
			p.arrived = append(p.arrived, v)
			p.arrivedBytes += v.backlog
			p.report(len(p.arrived))
			if len(p.visits) == 0 && (len(p.busy)-len(p.arrived) <= p.lowWater || p.arrivedBytes >= backlogBytes/4) ||
				v.entry.Lane == guestbook.Documents || v.entry.Rank == guestbook.RankUrgent || v.failed() {
				return nil
			}
		case <-tick:
			if len(p.arrived) > 0 {
				return nil
			}
		case <-p.packer.alarm:
			p.packer.due = true
			return nil
		case err := <-p.packer.result:
			return p.packed(err)
		case <-p.nudged:
			if p.current().GetCrawl().GetDeliveries() != p.deliveries {
				return p.readInbox(ctx)
			}
		case <-ctx.Done():
			// Should this fail, the visits are only made again.
			_ = p.update(p.recordArrived)
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// step records the visits that have arrived and admits more entries, in one transaction.
func (p *pass) step() error {
	var admitted []*guestbook.Entry
	if err := p.update(func(tx *guestbook.Tx) (err error) {
		start, visits := time.Now(), len(p.arrived)
		if err := p.recordArrived(tx); err != nil {
			return err
		}
		admitted, err = p.admit(tx)
		if visits > 0 {
			tx.Stages.Record.Add(guestbook.Work{Items: int64(visits), Busy: time.Since(start)})
		}
		return err
	}); err != nil {
		return err
	}
	for _, e := range admitted {
		switch {
		case e.Rank == guestbook.RankUrgent:
			p.urgent <- e
		case e.Lane == guestbook.Documents:
			p.documents <- e
		default:
			p.pages <- e
		}
	}
	return nil
}

func (p *pass) recordArrived(tx *guestbook.Tx) error {
	for _, v := range p.arrived {
		if err := p.record(tx, v); err != nil {
			return err
		}
		delete(p.busy, v.entry.ID)
		p.marks = append(p.marks, v.marks...)
		tx.Stages.Fetch.Add(v.work.Fetch)
		tx.Stages.Extract.Add(v.work.Extract)
		tx.Stages.Documents.Add(v.work.Documents)
		p.packer.due = p.packer.due || v.entry.Rank == guestbook.RankUrgent && tx.Changes > 0
	}
	p.backlog.Release(p.arrivedBytes)
	p.arrived, p.arrivedBytes = nil, 0

	for _, mark := range p.marks {
		if p.lastStart != 0 {
			tx.Gaps++
			tx.GapTime += time.Duration(max(mark.Start-p.lastStart, 0)) * time.Microsecond
		}
		p.lastStart = max(p.lastStart, mark.Start)
	}
	marks := p.marks
	p.marks = nil
	return tx.AddMarks(marks)
}
