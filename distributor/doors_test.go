package distributor

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/distributor/internal/analytics"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// doors is a rig served over HTTP, with the agency parks.gov. Its aliases are parks and 42, and its key is "k3y_-=".
type doors struct {
	*rig
	base string
}

func newDoors(t *testing.T, limits Limits) *doors {
	t.Parallel()
	r := newRig(t, limits, 0, 0)
	r.analytics = analytics.New(analytics.Config{Name: "a", JetStream: r.env.JetStream, Retention: 48 * time.Hour, Logger: r.logger})
	day := func(text string) *timestamppb.Timestamp {
		parsed, err := time.Parse(time.DateOnly, text)
		r.check(err)
		return timestamppb.New(parsed.Add(10 * time.Hour))
	}
	r.publish("www.parks.gov", r.shard([]*musterv1.Page{
		{
			Url: "https://www.parks.gov/camp/fees", Title: "Camping fees", Body: "Pay camping fees at the gate with form 1040.", ThumbnailUrl: "https://www.parks.gov/tent.png",
			Created: day("2029-01-15"), Updated: day("2030-05-30"), Audience: []string{"visitors"}, ContentType: []string{"guide"}, Tags: []string{"money", "tents"},
			Custom1: []string{"one"}, Custom2: []string{"two"}, Custom3: []string{"three"},
		},
		{
			Url: "https://www.parks.gov/camp/rules.pdf", Title: "Rules", Body: "Quiet hours apply when camping near the lake.", MimeType: "application/pdf",
			Created: day("2030-05-10"), Updated: day("2030-05-31"), Audience: []string{"staff"}, Tags: []string{"tents"},
		},
		{Url: "https://www.parks.gov/news/trail", Title: "Trail%20map%202030.pdf", Body: "The new map shows a camping ground and the gate."},
		{Url: "https://www.parks.gov/private/camping", Title: "Out of scope", Body: "Secret camping."},
	}, 0))
	var many []*musterv1.Page
	for i := range 1030 {
		many = append(many, &musterv1.Page{Url: fmt.Sprintf("https://permits.parks.gov/%04d", i), Title: "Permit", Body: fmt.Sprint("Search permit n", i), Tags: []string{fmt.Sprint("t", i%12)}})
	}
	r.publish("permits.parks.gov", r.shard(many, 1))
	r.agency("parks.gov", &musterv1.Scope{Domain: "www.parks.gov", Folder: "/camp/"}, &musterv1.Scope{Domain: "www.parks.gov", Folder: "/news/"}, &musterv1.Scope{Domain: "permits.parks.gov"})
	r.agency("open", &musterv1.Scope{Domain: "www.parks.gov"})
	d := &doors{rig: r, base: r.serve()}
	d.change(func(a *musterv1.Agency) {
		a.Name, a.Aliases, a.Controls = "State Parks & Forests", []string{"parks", "42"}, &musterv1.Controls{
			AccessKeys: []string{"k3y_-="},
			BestBets: []*musterv1.BestBet{
				{Url: "https://www.parks.gov/book", Title: "Camping bookings", Description: "Book camping."},
				{Url: "https://www.parks.gov/old", Title: "Camping in 1999", EndDate: "1999-12-31"},
			},
			RoutedQueries: []*musterv1.RoutedQuery{{Url: "https://jobs.parks.gov/", Keywords: []string{"jobs"}}},
		}
	})
	return d
}

func (d *doors) change(change func(*musterv1.Agency)) {
	d.check(d.env.Catalog.PutAgency(d.t.Context(), "parks.gov", func(a *musterv1.Agency) error {
		change(a)
		return nil
	}))
}

type served struct {
	status int
	header http.Header
	body   string
}

// call takes a line such as "GET /up", and pairs of header names and values. It follows no redirect.
func (d *doors) call(line, body string, headers ...string) served {
	d.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(d.t.Context(), method, d.base+path, strings.NewReader(body))
	d.check(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true
	response, err := http.DefaultTransport.RoundTrip(request)
	d.check(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	d.check(err)
	return served{response.StatusCode, response.Header, strings.TrimSpace(strings.NewReplacer("\ue000", "«", "\ue001", "»").Replace(string(text)))}
}

func (d *doors) get(path string) served { return d.call("GET "+path, "") }

// want checks an answer's status, and that its body has each phrase, or lacks one that starts with "!".
func (d *doors) want(path string, status int, phrases ...string) served {
	d.t.Helper()
	got := d.get(path)
	for _, phrase := range append(phrases, "") {
		if text, lacks := strings.CutPrefix(phrase, "!"); got.status != status || strings.Contains(got.body, text) == lacks {
			d.t.Errorf("%.300s: want %d and %s\ngot %d %.6000s", path, status, phrase, got.status, got.body)
			break
		}
	}
	return got
}

func (d *doors) counts() *musterv1.GetAnalyticsResponse {
	d.t.Helper()
	a, err := (&analytics.Service{Catalog: d.catalog, Recorder: d.analytics}).GetAnalytics(d.t.Context(), &musterv1.GetAnalyticsRequest{Agency: "parks"})
	d.check(err)
	return a
}

func TestEveryDoorCountsASearchOnce(t *testing.T) {
	d := newDoors(t, patient)
	for _, path := range []string{
		i14y + "query=Camping", "/search?affiliate=parks&query=camping", "/search/stream?affiliate=parks&query=camping",
		"/v1/search?agency=42&access_key=k3y_-=&query=camping", "/v1/search/stream?agency=42&access_key=k3y_-=&query=camping", i14y + "query=zebra",
		// These are no searches.
		i14y + "query=permit&offset=20", "/search?affiliate=parks&query=permit&page=2", "/search?affiliate=parks", "/sayt?name=parks&q=camp",
		"/v1/search?agency=42&access_key=k3y_-=&query=camping&no_analytics=true",
	} {
		d.want(path, http.StatusOK)
	}
	for parameters, status := range map[string]int{"query=camping&access_key=k3y_-=": 200, "query=camping": 401, "access_key=k3y_-=": 400} {
		if got := d.call("POST /v1/click?agency=parks&"+parameters, ""); got.status != status {
			t.Errorf("a click with %s: %v", parameters, got)
		}
	}
	a := d.counts()
	if top := a.GetTopQueries()[0].GetUsage(); a.GetTotal().GetSearches() != 6 || a.GetTotal().GetNoHits() != 1 || top.GetSearches() != 5 || top.GetClicks() != 1 {
		t.Error(a)
	}
}
