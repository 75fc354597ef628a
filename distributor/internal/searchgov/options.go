package searchgov

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/muster-search/muster/distributor/internal/door"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	maxQuery, maxOffset    = 255, 1000
	defaultLimit, maxLimit = 20, 50
	// maxMarkup is the most bytes of a query that are worth stripping of HTML.
	maxMarkup = 4096
)

// An endpoint is one of the three that give results.
type endpoint int

const (
	documents endpoint = iota
	blended
	collection
)

// options are a request for results.
type options struct {
	door.Parameters
	query         door.Query
	limit, offset int
	highlight     bool
	// facets is nil unless the parameter was sent.
	facets *bool
	// dates are created since and until, and updated since and until.
	dates [4]time.Time
}

// readOptions also returns what is wrong with them, in Search.gov's words.
func readOptions(p door.Parameters, e endpoint) (o options, faults []string) {
	o = options{
		Parameters: p, limit: p.Int("limit", defaultLimit), offset: p.Int("offset", 0), highlight: p.Get("enable_highlighting") != "false",
		query: door.Query{
			Words: stripHTML(p.Get("query")), Quote: stripHTML(p.Get("query_quote")), Not: stripHTML(p.Get("query_not")), Or: stripHTML(p.Get("query_or")),
			FileType: stripHTML(p.Get("filetype")),
		},
	}
	if p["include_facets"] != nil && e == documents {
		o.facets = new(p.Get("include_facets") == "true")
	}
	check := func(ok bool, fault string) {
		if !ok {
			faults = append(faults, fault)
		}
	}
	check(p.Get("access_key") != "", "access_key must be present")
	check(p.Get("affiliate") != "", "affiliate must be present")
	check(e != collection || p.Get("dc") != "", "dc must be present")
	check(utf8.RuneCountInString(o.query.Words) <= maxQuery, "query is too long (maximum is 255 characters)")
	check(0 <= o.offset && o.offset <= maxOffset, "offset must be between 0 and 1000")
	check(1 <= o.limit && o.limit <= maxLimit, "limit must be between 1 and 50")
	check(!o.query.Blank(), "a search term must be present")
	check(slices.Contains([]string{"", "0", "1", "2"}, p.Get("filter")), "filter is not included in the list")
	for i, names := range [...][2]string{
		{"created_since", "created_since_date"}, {"created_until", "created_until_date"}, {"updated_since", "since_date"}, {"updated_until", "until_date"},
	} {
		if given := p.Get(names[0]); given != "" {
			var err error
			o.dates[i], err = time.Parse("2006-1-2", given)
			check(err == nil, names[1]+" must be in YYYY-mm-dd format")
		}
	}
	return o, faults
}

func (o options) withFacets() bool { return o.facets != nil && *o.facets }

func (o options) request(site door.Site) *musterv1.SearchRequest {
	request := o.Request(site)
	request.Query, request.PageSize, request.Offset, request.Facets = o.query.Searched(), int32(o.limit), int32(o.offset), o.withFacets()
	request.CreatedSince, request.CreatedUntil = door.Period(o.dates[0], o.dates[1])
	request.UpdatedSince, request.UpdatedUntil = door.Period(o.dates[2], o.dates[3])
	return request
}

// ignored reports the queries that come of submitting a form's placeholder.
func (o options) ignored() bool {
	return slices.Contains([]string{"search", "search our site", "*", "1", "what are you looking for?", "¿qué está buscando?"}, strings.ToLower(o.query.String()))
}

// stripHTML goes on until no tag is left, since dropping one can join the halves of another.
func stripHTML(text string) string {
	for strings.Contains(text, "<") && len(text) <= maxMarkup {
		var kept []byte
		tokens := html.NewTokenizer(strings.NewReader(text))
		for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
			if kind == html.TextToken {
				kept = append(kept, tokens.Raw()...)
			}
		}
		if string(kept) == text {
			break
		}
		text = string(kept)
	}
	return strings.Join(strings.Fields(text), " ")
}
