package resultspage

import (
	"cmp"
	"maps"
	"net/url"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/distributor/internal/door"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const pageSize = 20

// periods are the values of tbs. Dates are kept by the day, so each reaches back to a midnight.
var periods = map[string]time.Duration{"h": time.Hour, "d": day, "w": 7 * day, "m": 30 * day, "y": 365 * day}

const day = 24 * time.Hour

var errDate = status.Error(codes.InvalidArgument, "a date is malformed")

// An inquiry is one request for the page. Its site is nil if the affiliate is unknown.
type inquiry struct {
	door.Parameters
	site  door.Site
	words *words
	query door.Query
	// page counts from 1, and lastPage is the deepest that paging goes.
	page, lastPage int
}

func (p Page) inquiry(given door.Parameters) *inquiry {
	q := &inquiry{
		Parameters: given, site: p.Find.Keyless(given.Get("affiliate")), page: max(given.Int("page", 1), 1), lastPage: (p.Depth + pageSize - 1) / pageSize,
		query: door.Query{Words: given.Get("query"), Quote: given.Get("query-quote"), Not: given.Get("query-not"), Or: given.Get("query-or"), FileType: given.Get("filetype")},
	}
	q.words = wordsFor(cmp.Or(given.Get("locale"), q.agency().GetResultsPage().GetLanguage()))
	return q
}

func (q *inquiry) agency() *musterv1.Agency {
	if q.site == nil {
		return nil
	}
	return q.site.Agency()
}

func (q *inquiry) request(now time.Time) (*musterv1.SearchRequest, error) {
	r := q.Request(q.site)
	r.Query, r.PageSize, r.Offset = q.query.Searched(), pageSize, int32((min(q.page, q.lastPage)-1)*pageSize)
	r.ExcludeSite, r.Domain, r.Language = q.Sites("siteexclude", q.site), q.List("domain"), q.List("language")
	r.Facets, r.Verbatim = q.Get("include_facets") != "false", q.Get("verbatim") == "true"
	since, sinceErr := q.date("since_date")
	until, untilErr := q.date("until_date")
	if period, ok := periods[q.Get("tbs")]; ok && since.IsZero() {
		since = now.Add(-period)
	}
	r.UpdatedSince, r.UpdatedUntil = door.Period(since, until)
	return r, cmp.Or(sinceErr, untilErr)
}

// date reads the language's own order of day and month, or what a browser's date field sends.
func (q *inquiry) date(name string) (time.Time, error) {
	for _, layout := range []string{q.words.dateLayout, time.DateOnly} {
		if t, err := time.Parse(layout, q.Get(name)); err == nil || q.Get(name) == "" {
			return t, nil
		}
	}
	return time.Time{}, errDate
}

// link returns the URL of the first page of this search, with pairs of names and values changed. An empty value removes its name.
func (q *inquiry) link(changes ...string) string {
	values := url.Values(maps.Clone(q.Parameters))
	for _, name := range []string{"page", "utf8", "commit"} {
		values.Del(name)
	}
	for i := 0; i < len(changes); i += 2 {
		if values.Set(changes[i], changes[i+1]); changes[i+1] == "" {
			values.Del(changes[i])
		}
	}
	return "/search?" + values.Encode()
}

// linkTo is link for another query.
func (q *inquiry) linkTo(query string, changes ...string) string {
	return q.link(append([]string{"query", query, "query-quote", "", "query-not", "", "query-or", "", "filetype", "", "verbatim", ""}, changes...)...)
}
