// Package crawljob is how crawls are asked for, steered and questioned over NATS.
//
// A crawl's state is in its domain's catalog record. A job on the stream only tells some crawler to
// look there, so one that is lost or repeated costs time and nothing else.
package crawljob

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/catalog"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// The states of a crawl, by shorter names.
const (
	Queued    = musterv1.CrawlState_CRAWL_STATE_QUEUED
	Running   = musterv1.CrawlState_CRAWL_STATE_RUNNING
	Done      = musterv1.CrawlState_CRAWL_STATE_DONE
	Failed    = musterv1.CrawlState_CRAWL_STATE_FAILED
	Paused    = musterv1.CrawlState_CRAWL_STATE_PAUSED
	Cancelled = musterv1.CrawlState_CRAWL_STATE_CANCELLED
)

const (
	defaultRecrawl = 7 * 24 * time.Hour
	defaultPoll    = 6 * time.Hour
	// retryFailed is the longest wait before a failed crawl is tried again.
	retryFailed = 3 * time.Hour
)

// Active reports whether a crawl is queued or running.
func Active(crawl *musterv1.Crawl) bool {
	return crawl.GetState() == Queued || crawl.GetState() == Running
}

// Request has a domain crawled, and returns the crawl's number. A crawl that is under way or paused goes on instead.
func Request(ctx context.Context, c *catalog.Catalog, js jetstream.JetStream, domain string) (number uint32, err error) {
	crawl, err := Change(ctx, c, js, domain, Start)
	return crawl.GetNumber(), err
}

// Change applies a step to a domain, and queues a job if that leaves its crawl waiting for a crawler.
func Change(ctx context.Context, c *catalog.Catalog, js jetstream.JetStream, domain string, step func(*musterv1.Domain) error) (*musterv1.Crawl, error) {
	var crawl *musterv1.Crawl
	if err := c.UpdateDomain(ctx, domain, func(d *musterv1.Domain) error {
		err := step(d)
		crawl = d.GetCrawl()
		return err
	}); err != nil {
		return nil, err
	}
	if crawl.GetState() == Queued {
		// Without the job, crawlers find the crawl in the catalog a moment later.
		_ = publish(ctx, js, jobStream(), jobSubject+token(domain), []byte(domain))
	}
	return crawl, nil
}

// Start is the step that Request takes.
func Start(d *musterv1.Domain) error {
	if len(d.GetSettings().GetSeeds()) == 0 {
		return status.Errorf(codes.FailedPrecondition, "%s has no seeds: give a URL to start from", d.GetName())
	}
	old := d.GetCrawl()
	if old.GetFinished() == nil && (Active(old) || Steer(old, musterv1.CrawlAction_CRAWL_ACTION_RESUME)) {
		return nil
	}
	d.Crawl = &musterv1.Crawl{
		Number:      old.GetNumber() + 1,
		State:       Queued,
		Crawler:     old.GetCrawler(),
		Requested:   timestamppb.Now(),
		NotBefore:   old.GetNotBefore(),
		RobotsDelay: old.GetRobotsDelay(),
		Claim:       old.GetClaim() + 1,
		Deliveries:  old.GetDeliveries(),
	}
	if old.GetState() != Done && old.GetState() != Failed {
		// The owner may not have stopped yet, and only it knows when it last asked the host.
		reopen(d.GetCrawl())
	}
	return nil
}

// reopen hands a crawl back to its owner, if it has one.
func reopen(crawl *musterv1.Crawl) {
	crawl.State = Running
	if crawl.GetCrawler() == "" {
		crawl.State = Queued
	}
}

// Steer pauses, resumes or cancels a crawl, and reports whether that changed it.
func Steer(crawl *musterv1.Crawl, action musterv1.CrawlAction) bool {
	paused := crawl.GetState() == Paused
	switch {
	case action == musterv1.CrawlAction_CRAWL_ACTION_PAUSE && Active(crawl):
		crawl.State = Paused
	case action == musterv1.CrawlAction_CRAWL_ACTION_RESUME && paused:
		reopen(crawl)
	case action == musterv1.CrawlAction_CRAWL_ACTION_CANCEL && (paused || Active(crawl)):
		crawl.State, crawl.Finished = Cancelled, timestamppb.Now()
	default:
		return false
	}
	return true
}

// Due returns the step that a domain's schedule calls for now, or nil.
func Due(d *musterv1.Domain, now time.Time) func(*musterv1.Domain) error {
	crawl, settings := d.GetCrawl(), d.GetSettings()
	if crawl.GetFinished() == nil || Active(crawl) || crawl.GetState() == Paused || len(settings.GetSeeds()) == 0 {
		return nil
	}
	since := now.Sub(crawl.GetFinished().AsTime())
	if every := interval(settings.GetRecrawlInterval(), defaultRecrawl); every > 0 && (since >= every || crawl.GetState() == Failed && since >= retryFailed) {
		return Start
	}
	since = min(since, now.Sub(crawl.GetPolled().AsTime()))
	if every := interval(settings.GetSitemapInterval(), defaultPoll); every > 0 && since >= every && crawl.GetState() == Done && crawl.GetMovedTo() == "" {
		return func(d *musterv1.Domain) error {
			d.Crawl.Polled = timestamppb.New(now)
			reopen(d.GetCrawl())
			return nil
		}
	}
	return nil
}

func interval(set *durationpb.Duration, otherwise time.Duration) time.Duration {
	if set == nil {
		return otherwise
	}
	return set.AsDuration()
}
