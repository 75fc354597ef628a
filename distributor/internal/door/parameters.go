package door

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/query"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Parameters are a request's, read as Search.gov reads them.
type Parameters url.Values

// Read returns the parameters in a request's URL. A percent sign that starts no escape stands for itself.
func Read(r *http.Request) (Parameters, error) {
	values, err := weburl.Parameters(strayPercent.ReplaceAllStringFunc(r.URL.RawQuery, func(s string) string {
		if len(s) == 1 {
			return "%25"
		}
		return s
	}))
	return Parameters(values), err
}

var (
	strayPercent = regexp.MustCompile(`%([[:xdigit:]]{2})?`)
	leadingInt   = regexp.MustCompile(`^[-+]?\d+`)
)

// Get returns the last value given, with its white space collapsed.
func (p Parameters) Get(name string) string {
	if len(p[name]) == 0 {
		return ""
	}
	return strings.Join(strings.Fields(p[name][len(p[name])-1]), " ")
}

// Int returns the number that a value starts with, which is 0 for other text.
func (p Parameters) Int(name string, absent int) int {
	if p[name] == nil {
		return absent
	}
	n, _ := strconv.ParseInt(leadingInt.FindString(p.Get(name)), 10, 32) // One out of range becomes the nearest in range.
	return int(n)
}

// List returns the items of comma lists, in lower case.
func (p Parameters) List(name string) []string {
	var items []string
	for item := range strings.SplitSeq(strings.Join(p[name], ","), ",") {
		if item = strings.ToLower(strings.TrimSpace(item)); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// A Facet is known by one name to Search.gov and another to Muster.
type Facet struct {
	Parameter, Name string
	Filter          func(*musterv1.SearchRequest) *[]string
}

// Facets are Search.gov's text facets.
var Facets = [...]Facet{
	{"audience", "audience", func(r *musterv1.SearchRequest) *[]string { return &r.Audience }},
	{"content_type", "content_type", func(r *musterv1.SearchRequest) *[]string { return &r.ContentType }},
	{"mime_type", "file_type", func(r *musterv1.SearchRequest) *[]string { return &r.FileType }},
	{"searchgov_custom1", "custom1", func(r *musterv1.SearchRequest) *[]string { return &r.Custom1 }},
	{"searchgov_custom2", "custom2", func(r *musterv1.SearchRequest) *[]string { return &r.Custom2 }},
	{"searchgov_custom3", "custom3", func(r *musterv1.SearchRequest) *[]string { return &r.Custom3 }},
	{"tags", "tags", func(r *musterv1.SearchRequest) *[]string { return &r.Tags }},
}

// Request returns a search with the order, the sites and the facets that the parameters ask for.
func (p Parameters) Request(site Site) *musterv1.SearchRequest {
	request := &musterv1.SearchRequest{}
	if p.Get("sort_by") == "date" {
		request.Sort = musterv1.Sort_SORT_DATE
	}
	request.Site = p.Sites("sitelimit", site)
	for _, f := range Facets {
		*f.Filter(request) = p.List(f.Parameter)
	}
	return request
}

// Sites returns the hosts and folders in a list that are the agency's.
func (p Parameters) Sites(name string, site Site) []string {
	// One past the limit on a search's filters is enough for that to be refused.
	const enough = 257
	given := strings.Fields(p.Get(name))
	return slices.DeleteFunc(given[:min(len(given), enough)], func(text string) bool { return !site.Overlaps(text) })
}

// Period spells two days for a request, the earlier first. A zero time is no bound.
func Period(since, until time.Time) (first, last string) {
	if !until.IsZero() && since.After(until) {
		since, until = until, since
	}
	spell := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.UTC().Format(time.DateOnly)
	}
	return spell(since), spell(until)
}

// Query is a query in the parts of an advanced search form.
type Query struct{ Words, Quote, Not, Or, FileType string }

// Blank reports a query with no words. A file type alone is not one.
func (q Query) Blank() bool { return q.Words+q.Quote+q.Not+q.Or == "" }

// String puts the parts together as Search.gov does.
func (q Query) String() string { return q.join(func(word string) string { return word }) }

// Searched puts the parts together in Muster's language, where a minus before a digit is a sign.
func (q Query) Searched() string {
	return q.join(func(word string) string {
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsDigit(first) {
			return query.Quote(word)
		}
		return word
	})
}

func (q Query) join(excluded func(string) string) string {
	parts := []string{q.Words}
	if q.Quote != "" {
		parts = append(parts, query.Quote(q.Quote))
	}
	for word := range strings.FieldsSeq(q.Not) {
		parts = append(parts, "-"+excluded(word))
	}
	if q.Or != "" {
		parts = append(parts, "("+strings.Join(strings.Fields(q.Or), " OR ")+")")
	}
	if q.FileType != "" && !strings.EqualFold(q.FileType, "all") && !q.Blank() {
		parts = append(parts, "filetype:"+q.FileType)
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}
