package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	"github.com/muster-search/muster/internal/crawljob"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// minLoss is the fewest lost pages that can look suspicious, short of losing them all.
const minLoss = 10

// errMore says that a crawl cannot end yet.
var errMore = errors.New("there is more to crawl")

// conclude publishes a crawl whose queue is empty, and ends it.
func (c *Crawl) conclude(ctx context.Context) error {
	// The last pack does the work of one that has not begun.
	if c.packer.result != nil {
		c.packer.withdraw()
	}
	if err := c.awaitPack(ctx); err != nil {
		return err
	}
	if err := c.update(c.settle); err != nil {
		return err
	} else if c.notes.Queued > 0 {
		return errMore
	}
	if err := c.offer(ctx); err != nil {
		return err
	}

	var verdict failure
	var moved string
	if err := c.update(func(tx *guestbook.Tx) (err error) {
		if verdict, moved, err = c.review(tx); err != nil || verdict != "" {
			return err
		}
		if err := tx.DropStale(); err != nil {
			return err
		}
		tx.Baseline = tx.Live
		return tx.CountLinks()
	}); err != nil {
		return err
	}
	if moved != "" {
		return c.move(ctx, moved)
	} else if verdict != "" {
		return verdict
	}

	if c.notes.Changes > 0 || c.notes.Edits != c.notes.PublishedEdits {
		if err := c.pack(ctx); err != nil {
			return err
		}
		if err := c.update((*guestbook.Tx).Shrink); err != nil {
			return err
		}
	}
	if err := c.inbox.Clear(ctx); err != nil {
		return err
	}
	return c.end(ctx, crawljob.Done, "")
}

// settle queues again each page that stood down for another that did not make it into the index.
func (c *Crawl) settle(tx *guestbook.Tx) error {
	for after := int64(0); ; {
		entries, err := tx.StoodDown(after, 1000)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, e := range entries {
			after = e.ID
			if represented, err := c.represented(tx, e); err != nil {
				return err
			} else if represented {
				continue
			}
			e.Standalone = e.Standalone || e.Outcome == musterv1.Outcome_OUTCOME_CANONICAL
			e.Rank = guestbook.RankLink + e.Depth
			e.MustRead()
			if err := tx.Put(e); err != nil {
				return err
			}
		}
	}
}

// represented reports whether a page's canonical link or its text leads to a page that is indexed, or about to be tried.
func (c *Crawl) represented(tx *guestbook.Tx, e *guestbook.Entry) (bool, error) {
	if e.Outcome == musterv1.Outcome_OUTCOME_DUPLICATE {
		original, err := tx.Original(e.TextSum)
		return original != nil, err
	}
	for range c.MaxRedirects {
		next, err := tx.Find(guestbook.Page, e.Target)
		if err != nil || next == nil {
			return false, err
		}
		if next.Presence == guestbook.Live || next.Rank > 0 {
			return true, nil
		}
		e = next
	}
	return false, nil
}

// review says why a finished crawl must not be published, if it must not, and where the site has moved, if to its twin.
func (c *Crawl) review(tx *guestbook.Tx) (verdict failure, moved string, err error) {
	census, err := tx.Census()
	if err != nil {
		return "", "", err
	}
	sound := census[musterv1.Outcome_OUTCOME_INDEXED]
	before := tx.Baseline - census[musterv1.Outcome_OUTCOME_EXCLUDED] // the operator meant to lose those
	accepted := c.current().GetCrawl().GetAcceptShrink()
	if shrank := before > 0 && (sound == 0 || 2*sound < before && before-sound >= minLoss); shrank && !accepted {
		verdict = failure(fmt.Sprintf("the crawl found %d pages where there were %d, so the index is kept as it was: "+
			"see `muster crawl errors %s`, and if the loss is real, crawl again with --accept-shrink", sound, before, c.name))
	}
	if sound > 0 {
		return verdict, "", nil
	}

	seed, err := tx.Find(guestbook.Page, scope.Key(c.settings.GetSeeds()[0]))
	for hops := 0; err == nil && seed.Target != "" && !external(seed.Target) && hops < c.MaxRedirects; hops++ {
		var next *guestbook.Entry
		next, err = tx.Find(guestbook.Page, seed.Target)
		seed = cmp.Or(next, seed)
	}
	if err != nil {
		return "", "", err
	}
	why := seed.Detail
	if seed.Outcome == musterv1.Outcome_OUTCOME_REDIRECT && external(seed.Target) {
		if why = "it redirects to " + seed.Target + ", on another host"; c.twin(seed.Target) {
			moved = seed.Target
		}
	}
	if tx.Live+tx.Stale == 0 {
		verdict = failure(fmt.Sprintf("no page was indexed: %s: %s", c.url(seed.Key), why))
	}
	return verdict, moved, nil
}

// end records in the catalog how the crawl ended. It cannot end well with a delivery unread.
func (c *Crawl) end(ctx context.Context, state musterv1.CrawlState, warning string) error {
	err := c.change(ctx, func(crawl *musterv1.Crawl) error {
		if state == crawljob.Done && crawl.GetDeliveries() != c.deliveries {
			return errMore
		}
		c.close(crawl, state, warning)
		return nil
	})
	if err == nil && state == crawljob.Done && c.claimed.GetFinished() == nil {
		c.Logger.Info("crawl done", "domain", c.name, "pages", c.notes.Live)
	}
	return err
}

func (c *Crawl) close(crawl *musterv1.Crawl, state musterv1.CrawlState, warning string) {
	crawl.State, crawl.Warning, crawl.Progress, crawl.AcceptShrink = state, clip(warning), c.Progress(), false
	if crawl.GetFinished() == nil || state == crawljob.Failed {
		crawl.Finished = timestamppb.Now()
	}
}
