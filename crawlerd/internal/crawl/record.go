package crawl

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// A URL is tried so many times in a crawl, or more if the host says that it is only busy.
	maxAttempts, maxBusyAttempts = 3, 10
	// maxStrikes is how many crawls in a row a page must fail in before it leaves the index.
	maxStrikes = 3
)

// record writes a visit into the guestbook.
func (p *pass) record(tx *guestbook.Tx, v *visit) error {
	// The entry may have changed since it was admitted.
	e, err := tx.Get(v.entry.ID)
	if err != nil {
		return err
	}
	refetch := e.Rank == guestbook.RankUrgent && v.entry.Rank != guestbook.RankUrgent
	e.Rank, e.Status, e.Fetched = 0, int64(v.status), time.Now().UnixMilli()
	switch {
	case v.failed():
		recordFailure(e, v)
	case v.unchanged:
		e.Validators = v.validators
		if v.noIndex && e.Presence == guestbook.Live {
			e.MustRead()
			withdraw(e, musterv1.Outcome_OUTCOME_NOINDEX, noIndexHeader, "")
		}
	default:
		if err := p.recordAnswer(tx, e, v); err != nil {
			return err
		}
	}
	// A refetch that was asked for, or a title that was found, while the fetch was under way is still to come.
	if refetch || e.Untitled && e.Presence == guestbook.Live && e.Anchor != v.entry.Anchor {
		e.MustRead()
		e.Rank = guestbook.RankSeed
	}
	if e.Rank == 0 {
		tx.Visited++
	}
	if e.Presence == guestbook.Live && !v.failed() {
		tx.Confirmed++
	}
	return tx.Put(e)
}

func recordFailure(e *guestbook.Entry, v *visit) {
	limit := int64(maxAttempts)
	if v.status == http.StatusTooManyRequests || v.header.Get("Retry-After") != "" {
		limit = maxBusyAttempts
	}
	if e.Attempts++; e.Attempts < limit {
		e.Rank = guestbook.RankRetry + e.Attempts
		return
	}
	e.MustRead()
	e.Outcome, e.Detail, e.Target = v.outcome, fmt.Sprintf("%s (tried %d times)", v.detail, e.Attempts), ""
	if e.Strikes++; e.Strikes >= maxStrikes {
		withdraw(e, e.Outcome, e.Detail, "")
	}
}

func (p *pass) recordAnswer(tx *guestbook.Tx, e *guestbook.Entry, v *visit) error {
	e.Validators, e.BodySum, e.TextSum, e.Untitled, e.Strikes = v.validators, v.bodySum, v.textSum, v.untitled, 0
	if v.heavy {
		e.Lane = guestbook.Documents
	}
	if err := p.recordLinks(tx, e, v); err != nil {
		return err
	}
	if v.outcome == musterv1.Outcome_OUTCOME_INDEXED {
		return p.recordPage(tx, e, v)
	}
	withdraw(e, v.outcome, v.detail, v.target)
	if v.outcome == musterv1.Outcome_OUTCOME_REDIRECT {
		return p.checkLoop(tx, e, v.cookies)
	}
	return nil
}

// recordPage logs a page for the index, unless it is there already or is a duplicate.
func (p *pass) recordPage(tx *guestbook.Tx, e *guestbook.Entry, v *visit) error {
	if limit := cmp.Or(p.settings.GetMaxPages(), defaultMaxPages); e.Presence == guestbook.Absent && tx.Live >= int(limit) {
		e.MustRead()
		withdraw(e, musterv1.Outcome_OUTCOME_OVER_LIMIT, fullDetail(limit), "")
		return nil
	}
	if duplicate, err := deduplicate(tx, e); err != nil || duplicate {
		return err
	}
	if e.Presence != guestbook.Absent && e.Secure != v.secure {
		if err := tx.Log(tx.URL(e.Key, e.Secure), nil); err != nil {
			return err
		}
	}
	changed := e.Presence == guestbook.Absent || e.PageSum != v.pageSum
	e.Outcome, e.Detail, e.Target = v.outcome, v.detail, ""
	e.Presence, e.Secure, e.PageSum = guestbook.Live, v.secure, v.pageSum
	if !changed {
		return nil
	}
	return tx.Log(tx.URL(e.Key, e.Secure), v.page)
}

// deduplicate keeps one of the pages that have the same text. The shortest URL wins, whichever was fetched first.
func deduplicate(tx *guestbook.Tx, e *guestbook.Entry) (lost bool, err error) {
	const detail = "another URL has the same title and text"
	if e.TextSum == 0 {
		return false, nil
	}
	other, err := tx.Original(e.TextSum)
	switch {
	case err != nil:
		return false, err
	case other == nil:
	case other.ID == e.ID:
		return false, nil
	case cmp.Or(cmp.Compare(len(other.Key), len(e.Key)), cmp.Compare(other.Key, e.Key)) < 0:
		withdraw(e, musterv1.Outcome_OUTCOME_DUPLICATE, detail, other.Key)
		return true, nil
	default:
		withdraw(other, musterv1.Outcome_OUTCOME_DUPLICATE, detail, e.Key)
		if err := tx.Put(other); err != nil {
			return false, err
		}
	}
	return false, tx.SetOriginal(e)
}

// checkLoop deals with redirects that lead back to where they began. With a cookie picked up on the way, a second try may get through.
func (p *pass) checkLoop(tx *guestbook.Tx, e *guestbook.Entry, cookies bool) error {
	var first *guestbook.Entry
	key := e.Target
	for hops := 0; key != e.Key; hops++ {
		next, err := tx.Find(e.Kind, key)
		if err != nil || next == nil || next.Outcome != musterv1.Outcome_OUTCOME_REDIRECT || next.Rank != 0 || hops > p.MaxRedirects {
			return err
		}
		first, key = cmp.Or(first, next), next.Target
	}
	if !cookies || first.Attempts >= maxAttempts-1 {
		e.Detail = "the redirects form a loop"
		return nil
	}
	first.Attempts++
	first.Rank = guestbook.RankLink + first.Depth
	return tx.Put(first)
}
