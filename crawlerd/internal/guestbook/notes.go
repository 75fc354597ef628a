package guestbook

import (
	"time"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
)

// Notes are a book's running state.
type Notes struct {
	// Crawl identifies the crawl that the queue belongs to, and Polled the last look at the sitemaps.
	Crawl, Polled int64
	// Base is the id of the published export that this book continues. Offered is that of an export
	// whose publication may or may not have been committed.
	Base, Offered string
	// Baseline is the number of pages when a crawl last ended well.
	Baseline int
	// Edits counts changes to the error log, and PublishedEdits those that are in Base.
	Edits, PublishedEdits int64

	// Queued and Visited count the domain's own URLs in this crawl.
	Queued, Visited int
	// Live and Stale count pages by their Presence. Confirmed counts the times that this crawl found one live.
	Live, Stale, Confirmed int
	// Changes and ChangeBytes measure the log of unpublished changes.
	Changes, ChangeBytes int64

	// Secure is whether the domain's URLs are spelled with https.
	Secure bool
	// Delay is the time between requests that the crawl last kept to.
	Delay time.Duration
	// Requests counts those of this crawl.
	Requests int64
	// Gaps counts pairs of successive fetches, and GapTime sums the time between their starts.
	Gaps    int64
	GapTime time.Duration
	Stages  Stages
}

// URL spells one of the domain's keys. An absolute URL is returned as it is.
func (tx *Tx) URL(key string, secure bool) string {
	return URL(tx.book.domain, key, secure)
}

// URL spells a domain's key. An absolute URL is returned as it is.
func URL(domain, key string, secure bool) string {
	switch {
	case key == "" || key[0] != '/':
		return key
	case secure:
		return "https://" + domain + key
	}
	return "http://" + domain + key
}

// Stages is the work that each stage has done in a crawl.
type Stages struct {
	Fetch, Extract, Documents, Record, Pack Work
}

// Work is what one stage has done.
type Work struct {
	Items, Bytes int64
	Busy         time.Duration
}

// Add counts more work.
func (w *Work) Add(more Work) {
	w.Items += more.Items
	w.Bytes += more.Bytes
	w.Busy += more.Busy
}

// Survey is what a crawl learns of a host before it asks for pages.
type Survey struct {
	// Crawl is the crawl that made the survey, at the given Time.
	Crawl int64
	Time  time.Time
	// TLS is whether the host is fetched by https.
	TLS bool
	// Robots is robots.txt, or empty if the host has none.
	Robots           []byte
	RobotsValidators fetch.Validators
	// ErrorPage is the fingerprint of what the host serves with status 200 for a path that does not exist, or 0.
	ErrorPage           uint64
	ErrorPageValidators fetch.Validators
	// Limits are those of the crawler, which have held since the Unix millisecond LimitsSince.
	Limits      string
	LimitsSince int64
}

// Survey returns the last survey.
func (tx *Tx) Survey() (Survey, error) {
	var survey Survey
	err := tx.load("survey", &survey)
	return survey, err
}

// SetSurvey saves a survey.
func (tx *Tx) SetSurvey(survey Survey) error {
	return tx.store("survey", survey)
}
