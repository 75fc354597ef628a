package crawl

import (
	"net/http"
	"strings"
	"time"

	"github.com/muster-search/muster/crawlerd/internal/fetch"
	"github.com/muster-search/muster/crawlerd/internal/guestbook"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A visit is what came of fetching one entry, on its way to the guestbook.
type visit struct {
	entry *guestbook.Entry // as it was when admitted

	// The fetcher sets these.
	marks             []guestbook.Mark
	status            int
	header            http.Header
	validators        fetch.Validators
	secure, cookies   bool
	noIndex, noFollow bool
	heavy, sitemap    bool
	backlog           int64 // its share of the pass's backlog
	room              int64 // its share of the spool

	// unchanged means that the last outcome stands.
	unchanged bool
	outcome   musterv1.Outcome
	detail    string
	target    string

	// The reader sets these.
	page                      guestbook.Sealed
	bodySum, textSum, pageSum int64
	untitled                  bool
	links                     []found

	work guestbook.Stages
}

// found is a link on a page, or an entry of a sitemap.
type found struct {
	key, text string
	sitemap   bool
	modified  int64
}

func (v *visit) refuse(outcome musterv1.Outcome, detail string) {
	v.outcome, v.detail = outcome, clip(detail)
}

// lead notes that another URL stands for this one.
func (v *visit) lead(outcome musterv1.Outcome, detail, target string) {
	v.outcome, v.detail, v.target = outcome, detail, target
}

// failed reports whether the visit says nothing about the page, only about the moment.
func (v *visit) failed() bool {
	return v.outcome == musterv1.Outcome_OUTCOME_SERVER_ERROR || v.outcome == musterv1.Outcome_OUTCOME_NETWORK_ERROR
}

func (v *visit) finishFetch(body *fetch.Body) {
	v.work.Fetch.Items = int64(len(v.marks))
	for i := range v.marks {
		mark := &v.marks[i]
		took := time.Duration(mark.Milliseconds) * time.Millisecond
		if i == len(v.marks)-1 {
			took = time.Since(time.UnixMicro(mark.Start))
			mark.Milliseconds = took.Milliseconds()
		}
		v.work.Fetch.Busy += took
	}
	if body != nil {
		v.work.Fetch.Bytes = body.Size
	}
}

// robotsTag reads the X-Robots-Tag headers. Directives after "name:" are for that crawler alone.
func robotsTag(header http.Header, agent string) (noIndex, noFollow bool) {
	for _, value := range header["X-Robots-Tag"] {
		applies := true
		for part := range strings.SplitSeq(strings.ToLower(value), ",") {
			if name, rest, ok := strings.Cut(part, ":"); ok {
				// Directives with a value, and the times in them, have a colon too.
				if name = strings.TrimSpace(name); name == "unavailable_after" || strings.HasPrefix(name, "max-") || strings.Contains(name, " ") {
					continue
				}
				applies, part = strings.EqualFold(name, agent), rest
			}
			for word := range strings.FieldsSeq(part) {
				noIndex = noIndex || applies && (word == "noindex" || word == "none")
				noFollow = noFollow || applies && (word == "nofollow" || word == "none")
			}
		}
	}
	return noIndex, noFollow
}
