package crawl

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	"github.com/muster-search/muster/crawlerd/internal/scope"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	defaultMaxPages = 2_000_000
	defaultMaxDepth = 1000
)

// admit takes entries off the queue for the fetcher, and turns away those that may not be fetched.
// The rules are applied here rather than when a link is found, so that a recrawl obeys today's.
func (p *pass) admit(tx *guestbook.Tx) ([]*guestbook.Entry, error) {
	room := map[guestbook.Lane]int{guestbook.Pages: p.window, guestbook.Documents: min(p.window, maxDocuments)}
	urgent, lowest := maxUrgent, int64(math.MaxInt64)
	for _, e := range p.busy {
		if e.Rank == guestbook.RankUrgent {
			urgent--
			continue
		}
		room[e.Lane]--
		lowest = min(lowest, p.level(e))
	}

	var admitted []*guestbook.Entry
	busy := slices.Collect(maps.Keys(p.busy))
	p.more = false
	for _, lane := range []guestbook.Lane{guestbook.Pages, guestbook.Documents} {
		// One more than there is room for shows an urgent entry at the head of a full lane.
		next, err := tx.Next(lane, room[lane]+1, busy)
		if err != nil {
			return nil, err
		}
		for _, e := range next {
			isUrgent := e.Rank == guestbook.RankUrgent
			if isUrgent && urgent == 0 || !isUrgent && (room[lane] == 0 || p.level(e) > lowest) {
				break
			}
			outcome, detail, err := p.judge(tx, e)
			if err != nil {
				return nil, err
			}
			if detail != "" {
				p.more = true
				if err := turnAway(tx, e, outcome, detail); err != nil {
					return nil, err
				}
				continue
			}
			if isUrgent {
				urgent--
			} else {
				room[lane]--
				lowest = min(lowest, p.level(e))
			}
			if e.Detail != "" && e.Fetched < p.survey.LimitsSince {
				e.MustRead() // the same bytes may fare better now
			}
			p.busy[e.ID] = e
			admitted = append(admitted, e)
		}
	}
	return admitted, nil
}

// level orders entries that must not overlap: all of one level are recorded before any of the next is fetched.
// So pages come after the sitemaps that date them, and under a depth limit each is found by its shortest path.
func (c *Crawl) level(e *guestbook.Entry) int64 {
	if c.settings.GetMaxDepth() != 0 {
		return e.Rank
	}
	return min(e.Rank, guestbook.RankLink)
}

// judge says why an entry may not be fetched, or returns no detail.
func (p *pass) judge(tx *guestbook.Tx, e *guestbook.Entry) (musterv1.Outcome, string, error) {
	page := e.Kind == guestbook.Page
	if external(e.Key) {
		return musterv1.Outcome_OUTCOME_EXCLUDED, "the sitemap is on another host", nil
	}
	if why := (scope.Rules{Include: p.settings.GetInclude(), Exclude: p.settings.GetExclude()}).Refuse(e.Key, e.Depth == 0); why != "" && page {
		return musterv1.Outcome_OUTCOME_EXCLUDED, why, nil
	}
	maxPages, maxDepth := cmp.Or(p.settings.GetMaxPages(), defaultMaxPages), cmp.Or(p.settings.GetMaxDepth(), defaultMaxDepth)
	switch {
	case len("https://")+len(p.name)+len(e.Key) > p.MaxURLLength:
		return musterv1.Outcome_OUTCOME_OVER_LIMIT, fmt.Sprintf("the URL is longer than the limit of %d characters", p.MaxURLLength), nil
	case !p.robots.Allowed(e.Key):
		return musterv1.Outcome_OUTCOME_ROBOTS, "robots.txt disallows it", nil
	case e.Hops > int64(p.MaxRedirects):
		return musterv1.Outcome_OUTCOME_OVER_LIMIT, fmt.Sprintf("it is more than %d redirects from a link", p.MaxRedirects), nil
	case page && scope.Media(e.Key):
		return musterv1.Outcome_OUTCOME_UNSUPPORTED_TYPE, scope.Extension(e.Key) + " files are not indexed", nil
	case page && e.Depth > int64(maxDepth):
		return musterv1.Outcome_OUTCOME_OVER_LIMIT, fmt.Sprintf("it is more than %d links from a seed (max_depth)", maxDepth), nil
	case page && e.Presence == guestbook.Absent && tx.Live >= int(maxPages):
		return musterv1.Outcome_OUTCOME_OVER_LIMIT, fullDetail(maxPages), nil
	case e.Listed:
		return 0, "", nil // what the site or the operator lists is no trap
	}

	if why := scope.Trap(e.Key); why != "" || e.Pattern == 0 {
		return musterv1.Outcome_OUTCOME_TRAP, why, nil
	}
	pattern := scope.PatternOf(e.Key, e.Referrer)
	budget := cmp.Or(int(p.settings.GetPatternBudget()), pattern.Budget)
	if elders, err := tx.Elders(e, budget); err != nil || elders < budget {
		return 0, "", err
	}
	return musterv1.Outcome_OUTCOME_TRAP, fmt.Sprintf("more than %d URLs like %s lead to one another (pattern_budget)", budget, pattern.Name), nil
}

func fullDetail(maxPages uint32) string {
	return fmt.Sprintf("the domain has reached its limit of %d pages (max_pages)", maxPages)
}

func turnAway(tx *guestbook.Tx, e *guestbook.Entry, outcome musterv1.Outcome, detail string) error {
	e.Rank, e.Status, e.Links = 0, 0, nil
	e.MustRead()
	withdraw(e, outcome, clip(detail), "")
	tx.Visited++
	return tx.Put(e)
}

// withdraw gives an entry an outcome that keeps it out of the index.
func withdraw(e *guestbook.Entry, outcome musterv1.Outcome, detail, target string) {
	e.Outcome, e.Detail, e.Target = outcome, detail, target
	if e.Presence == guestbook.Live {
		e.Presence = guestbook.Stale
	}
}
