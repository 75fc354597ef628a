package distributor

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const hosted = "/search?affiliate=parks&"

func TestTheResultsPageTakesSearchGovsParameters(t *testing.T) {
	d := newDoors(t, patient)
	const fees, rules, trail = `href="https://www.parks.gov/camp/fees"`, `href="https://www.parks.gov/camp/rules.pdf"`, `href="https://www.parks.gov/news/trail"`
	for parameters, phrases := range map[string][]string{
		"":                                                       {"What are you looking for?", "State Parks &amp; Forests"},
		"query=camping&utf8=%E2%9C%93&commit=":                   {"3 results for", "<mark>Camping</mark> fees", "Recommended", "May 30, 2030", "Filter results", "Past week", "!utf8", "!Secret", "!k3y"},
		"query=camping&locale=es":                                {`<html lang="es">`, "3 resultados para", "30 may 2030", `<li class="hit" lang="en">`},
		"query=camping&hl=false":                                 {"!<mark>"},
		"query=camping&include_facets=false":                     {"!Filter results"},
		"query=campimg":                                          {"Showing results for <b>camping</b>", "verbatim=true"},
		"query=campimg&verbatim=true":                            {"No results for “campimg”", "Check the spelling"},
		"query=lake+ground":                                      {"No page has all of your words"},
		"query=permit":                                           {"1,030 results", "/0019", "!/0020", `aria-label="Page 52"`, `!rel="prev"`},
		"query=permit&page=52":                                   {"/1029", "!/1019", `!rel="next"`},
		"query=permit&page=-3":                                   {"/0000"},
		"query-quote=camping+fees":                               {"1 result for", fees},
		"query-or=lake+ground":                                   {rules, trail, "!" + fees},
		"query=camping&query-not=gate":                           {"1 result for", rules},
		"query=camping&filetype=pdf":                             {"1 result for", rules},
		"query=camping&tags=money":                               {"1 result for", fees, "Topic: money"},
		"query=camping&mime_type=pdf&tags=x":                     {"No results", `href="/search?affiliate=parks&amp;query=camping">Search again without`},
		"query=camping&sitelimit=parks.gov/news":                 {"1 result for", trail, `name="sitelimit" value="parks.gov/news"`},
		"query=camping&siteexclude=www.parks.gov/camp":           {"1 result for", trail},
		"query=camping&domain=permits.parks.gov":                 {"No results"},
		"query=camping&tbs=h":                                    {"No results"},
		"query=camping&tbs=d":                                    {"1 result for", rules},
		"query=camping&tbs=w":                                    {"2 results"},
		"query=camping&tbs=m":                                    {"2 results"},
		"query=camping&tbs=y":                                    {"2 results"},
		"query=camping&since_date=5/31/2030":                     {"1 result for", rules, "locale=es&amp;query=camping&amp;since_date=2030-05-31"},
		"query=camping&until_date=30/5/2030&locale=es":           {"1 resultado", fees},
		"query=camping&since_date=6/1/2030&until_date=5/31/2030": {"1 result for", rules},
	} {
		d.want(hosted+parameters, http.StatusOK, phrases...)
	}
	for order, first := range map[string]string{"date": rules, "r": fees} {
		_, hits, _ := strings.Cut(d.get(hosted+"query=camping&sort_by="+order).body, `id="hits"`)
		if _, link, _ := strings.Cut(hits, "<a "); !strings.HasPrefix(link, first) {
			t.Errorf("by %s: %.400s", order, hits)
		}
	}
	d.want("/search/docs?affiliate=parks&query=camping&dc=7", 200, "3 results")
	d.want(hosted+"query=camping&since_date=31/5/2030", 400, "month/day/year")
	d.want(hosted+"query="+strings.Repeat("a", 2001), 400, "the limit is 2000")
	d.want(hosted+"query=camping&x="+strings.Repeat("a", 9000), 414, "limit of 8 KiB")
	d.want("/search?affiliate=nasa&query=camping", 404, "does not exist")
	d.want("/search?affiliate=www.parks.gov&query=camping", 404)

	for path, want := range map[string]string{
		hosted + "query=permit&page=53": hosted + "page=52&query=permit", hosted + "query=zebra&page=99999999999": hosted + "page=1&query=zebra",
		"/search/advanced?affiliate=parks&query=a": hosted + "query=a", "/search/news?affiliate=parks&query=a": hosted + "query=a",
		hosted + "query=JOBS": "https://jobs.parks.gov/",
	} {
		if got := d.get(path); got.status != http.StatusFound || got.header.Get("Location") != want {
			t.Errorf("%s: got %d to %s, want %s", path, got.status, got.header.Get("Location"), want)
		}
	}
	if got := d.call("GET "+hosted+"query=jobs", "", "Referer", "https://jobs.parks.gov/"); got.status != http.StatusOK {
		t.Errorf("a visitor from the routed page got %d", got.status)
	}
}

func TestTheResultsPageIsTheAgencysOwn(t *testing.T) {
	d := newDoors(t, patient)
	d.want("/search/logo?affiliate=parks", 404)
	d.change(func(a *musterv1.Agency) {
		a.ResultsPage = &musterv1.ResultsPage{Language: new("ES-mx"), Colour: new("FC0"), HomeUrl: new("https://www.parks.gov"), Logo: []byte("<svg><script/></svg>")}
	})
	d.want(hosted, 200, `<html lang="es">`, "/assets/colour/ffcc00", `href="https://www.parks.gov/"`, "/search/logo?affiliate=parks.gov")
	d.want("/assets/colour/ffcc00", 200, "--on-brand: #000")
	d.want("/assets/colour/20558a", 200, "--on-brand: #fff")
	d.want("/assets/colour/red;x", 404)
	if h := d.want("/search/logo?affiliate=parks", 200).header; h.Get("Content-Type") != "image/svg+xml" || !strings.HasSuffix(h.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("the logo has the headers %v", h)
	}
	d.want("/search/opensearch.xml?affiliate=parks", 200, "<ShortName>parks.gov<", "State Parks &amp; Forests", `template="`+d.base+`/search?affiliate=parks.gov&amp;query={searchTerms}"`)

	for cause, page := range map[string]*musterv1.ResultsPage{
		"give en or es": {Language: new("fr")}, "not a colour": {Colour: new("red")}, "not an http": {HomeUrl: new("javascript:alert(1)")},
		"not a PNG": {Logo: []byte("%PDF-")}, "limit of 64 KiB": {Logo: make([]byte, 70_000)},
	} {
		err := d.env.Catalog.PutAgency(t.Context(), "parks", func(a *musterv1.Agency) error { a.ResultsPage = page; return nil })
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
	d.change(func(a *musterv1.Agency) { a.ResultsPage.Off = new(true) })
	d.want(hosted+"query=camping", 404)
	d.want(i14y+"query=camping", 200)
}

func TestTheResultsPageSaysWhatIsMissing(t *testing.T) {
	d := newDoors(t, Limits{Deadline: patient.Deadline, Grace: 50 * time.Millisecond})
	release := d.droplets[1].stall("rank")
	response, err := http.Get(d.base + "/search/stream?affiliate=parks&query=camping")
	d.check(err)
	defer response.Body.Close()
	var events []string
	for lines := bufio.NewScanner(response.Body); lines.Scan(); release() {
		if lines.Text() != "" {
			events = append(events, lines.Text())
		}
	}
	if len(events) != 2 || !strings.Contains(events[0], "Still searching permits.parks.gov") || strings.Contains(events[1], "permits.parks.gov") || !strings.HasSuffix(events[1], `"final":true}`) {
		t.Errorf("the events are %q", events)
	}

	d.droplets[1].stop()
	d.want(hosted+"query=lake", 200, "1 result", "we could not search permits.parks.gov", "!droplet")
	d.want(hosted+"query=permit", 200, "we could not search permits.parks.gov")
	d.droplets[0].stop()
	d.want(hosted+"query=gate", 503, "Search is not available", "!No results")
}
