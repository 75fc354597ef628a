package resultspage

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A view is all that the template shows.
type view struct {
	W                                   *words
	Title, SearchIn, OtherLanguage      string
	Affiliate, Name, Home, Colour, Logo string
	Query                               string
	// Kept are the parameters that a new search keeps.
	Kept map[string]string

	// Problem is the heading of a page that could not search, and Help its text. Cause is in English.
	Problem, Help, Cause string

	Searched           bool
	Count, PageNumber  string
	Missing            string
	Relaxed, Corrected bool
	Correction, Typed  link
	Bets, Hits         []hit
	Orders, Pages      []link
	Previous, Next     string
	Groups             []group
	Chips              []link
	Unfiltered         string
}

// A link with no URL is a gap in a row of links.
type link struct {
	Text, URL, Count, Language string
	Current                    bool
}

func (q *inquiry) view(found *musterv1.SearchResponse) *view {
	w, agency := q.words, q.agency()
	page := agency.GetResultsPage()
	v := &view{
		W: w, Affiliate: agency.GetId(), Name: cmp.Or(agency.GetName(), agency.GetId()), Home: page.GetHomeUrl(), Colour: strings.TrimPrefix(page.GetColour(), "#"),
		Query: q.query.String(), Kept: map[string]string{}, OtherLanguage: q.inOtherLanguage(),
	}
	if agency == nil {
		v.Name, v.Title, v.Problem, v.Help = w.Search, w.Unknown, w.Unknown, w.UnknownHelp
		return v
	}
	if len(page.GetLogo()) > 0 {
		v.Logo = strconv.FormatUint(xxhash.Sum64(page.GetLogo()), 36)
	}
	for _, name := range []string{"affiliate", "locale", "sitelimit", "siteexclude", "hl", "include_facets"} {
		if value := q.Get(name); value != "" {
			v.Kept[name] = value
		}
	}
	v.SearchIn = fmt.Sprintf(w.SearchIn, v.Name)
	if v.Title = v.SearchIn; found != nil {
		v.Title = v.Query + " – " + v.SearchIn
		q.addAnswer(v, found)
	}
	return v
}

// inOtherLanguage spells the dates in a way that both languages read alike.
func (q *inquiry) inOtherLanguage() string {
	changes := []string{"locale", q.words.OtherCode, "page", q.Get("page")}
	for _, name := range []string{"since_date", "until_date"} {
		if t, _ := q.date(name); !t.IsZero() {
			changes = append(changes, name, t.Format("2006-01-02"))
		}
	}
	return q.link(changes...)
}

func (v *view) fail(err error) {
	switch v.Help = v.W.TryAgain; {
	case errors.Is(err, errDate):
		v.Problem, v.Help = v.W.Refused, v.W.BadDate
	case status.Code(err) == codes.InvalidArgument:
		v.Problem, v.Help, v.Cause = v.W.Refused, "", status.Convert(err).Message()
	case status.Code(err) == codes.ResourceExhausted:
		v.Problem = v.W.Busy
	default:
		v.Problem = v.W.Unavailable
	}
}

func (q *inquiry) addAnswer(v *view, found *musterv1.SearchResponse) {
	w := q.words
	v.Searched, v.Relaxed, v.Missing = true, found.GetRelaxed(), w.missing(found)
	if v.Count = fmt.Sprintf(w.ResultsFor, number(found.GetTotal())); found.GetTotal() == 1 {
		v.Count = w.OneResultFor
	}
	if c := found.GetCorrection(); c != nil {
		v.Corrected, v.Correction = c.GetApplied(), link{Text: c.GetQuery(), URL: q.linkTo(c.GetQuery())}
		v.Typed = link{Text: v.Query, URL: q.link("verbatim", "true")}
	}
	byDate := q.Get("sort_by") == "date"
	v.Orders = []link{{Text: w.Relevance, URL: q.link("sort_by", ""), Current: !byDate}, {Text: w.Newest, URL: q.link("sort_by", "date"), Current: byDate}}
	v.Bets, v.Hits = q.bets(found.GetBestBets()), q.hits(found.GetHits())
	v.Groups = q.groups(found)
	v.Chips, v.Unfiltered = q.chips()
	q.addPages(v, q.pages(found))
}

// missing names the domains that are not in the answer. Why they are not is for the operator.
func (w *words) missing(found *musterv1.SearchResponse) string {
	const most = 3
	var domains []string
	for _, m := range found.GetCoverage().GetMissing() {
		domains = append(domains, m.GetDomain())
	}
	names := strings.Join(domains[:min(len(domains), most)], ", ")
	if len(domains) > most {
		names = fmt.Sprintf(w.AndOthers, names, len(domains)-most)
	}
	switch {
	case names == "":
		return ""
	case found.GetFinal():
		return fmt.Sprintf(w.Missing, names)
	}
	return fmt.Sprintf(w.Waiting, names)
}

func (q *inquiry) pages(found *musterv1.SearchResponse) int {
	return max(min((int(found.GetTotal())+pageSize-1)/pageSize, q.lastPage), 1)
}

// addPages links to the first page, the last, and those next to this one.
func (q *inquiry) addPages(v *view, last int) {
	to := func(n int) string { return q.link("page", strconv.Itoa(n)) }
	if q.page > 1 {
		v.Previous, v.PageNumber = to(q.page-1), fmt.Sprintf(q.words.PageOf, q.page)
		v.Title += ", " + v.PageNumber
	}
	if q.page < last {
		v.Next = to(q.page + 1)
	}
	middle := max(min(q.page, last-2), 3)
	for n := 1; n <= last && last > 1; n++ {
		if n == 1 || n == last || middle-1 <= n && n <= middle+1 {
			v.Pages = append(v.Pages, link{Text: strconv.Itoa(n), URL: to(n), Current: n == q.page})
		} else if v.Pages[len(v.Pages)-1].URL != "" {
			v.Pages = append(v.Pages, link{})
		}
	}
}
