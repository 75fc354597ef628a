package distributor

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	credentials = "?affiliate=parks&access_key=k3y_-=&"
	i14y        = "/api/v2/search/i14y" + credentials
	noModules   = `"graphic_best_bets":[],"health_topics":[],"job_openings":[],"federal_register_documents":[],`
)

func (d *doors) wantBody(path string, status int, body string) {
	d.t.Helper()
	got := d.get(path)
	if got.status != status || regexp.MustCompile(`"id":\d+`).ReplaceAllString(got.body, `"id":1`) != body || got.header.Get("Access-Control-Allow-Origin") != "*" {
		d.t.Errorf("%.300s:\n got %d %s %v\nwant %d %s", path, got.status, got.body, got.header, status, body)
	}
}

func TestSearchGovBodies(t *testing.T) {
	d := newDoors(t, patient)
	for _, route := range []string{"/api/v2/search/i14y", "/api/v2/search/i14y.json", "/technology/searchgov/v2/results/i14y/", "/api/v2/search", "/api/v2/search/docs"} {
		d.wantBody(route+credentials+"query=camping&limit=1&dc=1&api_key=x&format=json&routed=true&filter=2&unknown=1", 200,
			`{"query":"camping","web":{"total":3,"next_offset":1,"spelling_correction":null,"results":[{"title":"«Camping» fees","url":"https://www.parks.gov/camp/fees",`+
				`"snippet":"Pay «camping» fees at the gate with form 1040.","publication_date":"2029-01-15","thumbnail_url":"https://www.parks.gov/tent.png"}]},`+
				`"text_best_bets":[{"id":1,"title":"«Camping» bookings","url":"https://www.parks.gov/book","description":"Book «camping»."}],`+
				noModules+`"related_search_terms":["camping fees"]}`)
	}
	empty := func(query, more string) string {
		return `{"query":"` + query + `","web":{"total":0,"next_offset":null,"spelling_correction":null,"results":[]` + more + `},"text_best_bets":[],` + noModules + `"related_search_terms":[]}`
	}
	for _, query := range []string{"zebra", "search", "Search our site", "*", "1", "What are you looking for?", "¿Qué está buscando?"} {
		d.wantBody(i14y+"query="+url.QueryEscape(query), 200, empty(query, ""))
	}
	d.wantBody(i14y+"query=Jobs&offset=20", 200, `{"route_to":"https://jobs.parks.gov/"}`)

	const span = `"to":1906545600000,"from":`
	d.want(i14y+"query=camping&include_facets=true", 200, `"next_offset":null,"include_facets":true,"spelling_correction"`,
		`tent.png","audience":"visitors","updated_date":"2030-05-30","content_type":"guide","mime_type":"text/html",`+
			`"searchgov_custom1":["one"],"searchgov_custom2":["two"],"searchgov_custom3":["three"],"tags":["money","tents"]}`,
		`{"title":"Trail map 2030.pdf","url":"https://www.parks.gov/news/trail","snippet":"The new map shows a «camping» ground and the gate.","publication_date":null,"thumbnail_url":null,"mime_type":"text/html"}`,
		`"aggregations":[{"audience":[{"agg_key":"staff","doc_count":1},{"agg_key":"visitors","doc_count":1}]},{"content_type":[{"agg_key":"guide","doc_count":1}]},`+
			`{"mime_type":[{"agg_key":"text/html","doc_count":2},{"agg_key":"application/pdf","doc_count":1}]},{"searchgov_custom1":[{"agg_key":"one","doc_count":1}]},`+
			`{"searchgov_custom2":[{"agg_key":"two","doc_count":1}]},{"searchgov_custom3":[{"agg_key":"three","doc_count":1}]},`+
			`{"tags":[{"agg_key":"tents","doc_count":2},{"agg_key":"money","doc_count":1}]},`+
			`{"created":[{"agg_key":"Last Month","doc_count":1,`+span+`1903910400000,"to_as_string":"6/1/2030","from_as_string":"5/2/2030"},`+
			`{"agg_key":"Last Year","doc_count":1,`+span+`1874966400000,"to_as_string":"6/1/2030","from_as_string":"6/1/2029"}]},`+
			`{"changed":[{"agg_key":"Last Week","doc_count":2,`+span+`1905897600000,"to_as_string":"6/1/2030","from_as_string":"5/25/2030"},`)
	if tags := d.want(i14y+"query=permit&include_facets=true", 200, `!"audience"`, `!"changed"`); strings.Count(tags.body, `"agg_key":"t`) != 11 {
		t.Errorf("want ten tags and text/html: %s", tags.body)
	}
	for parameters, phrases := range map[string][]string{
		"query=zebra&include_facets=true":                                 {`"aggregations":[]`},
		"query=search&include_facets=true":                                {`"aggregations":null`},
		"query=camping&include_facets=TRUE":                               {`"include_facets":false`, "!aggregations", "!mime_type"},
		"query=camping&enable_highlighting=false":                         {"!«", `"title":"Camping bookings"`},
		"query=camping&enable_highlighting=FALSE":                         {"«"},
		"query=campimg":                                                   {`"query":"campimg"`, `"total":3`, `"spelling_correction":"camping"`},
		"query=camping&offset=1":                                          {`"text_best_bets":[]`, `"related_search_terms":[]`},
		"query=permit":                                                    {`"total":1030,"next_offset":20`, "/0019", "!/0020"},
		"query=permit&limit=50&offset=949":                                {`"next_offset":999`},
		"query=permit&limit=50&offset=950":                                {`"next_offset":null`},
		"query=permit&limit=9&limit=2x&offset=1000":                       {"/1001", "!/1002", "!/0999"},
		"query=permit&offset=abc":                                         {"/0000"},
		"query=+<b>camp</b>ing%09+<br>+fees":                              {`"query":"camping fees"`},
		"query=100%+camping":                                              {`"query":"100% camping"`},
		"query=" + strings.Repeat("%C3%A9", 255):                          {`"total":0`},
		"query=a&query_quote=b+c&query_not=d+1&query_or=e+f&filetype=pdf": {`"query":"a \"b c\" -d -1 (e OR f) filetype:pdf"`},
	} {
		d.want(i14y+parameters, 200, phrases...)
	}
	d.want("/api/v2/search"+credentials+"query=camping&include_facets=true", 200, "!facets", "!aggregations")
}

func TestSearchGovFilters(t *testing.T) {
	d := newDoors(t, patient)
	const all = "fees rules.pdf trail"
	for parameters, want := range map[string]string{
		"query_quote=camping+fees": "fees", "query_quote=fees+camping": "", "query_or=lake+ground": "rules.pdf trail", "query_not=camping": "",
		"&query_not=lake+1040": "trail", "&query_or=lake+fees": "fees rules.pdf", "&filetype=pdf": "rules.pdf", "&filetype=all": all,
		"&sort_by=date": "rules.pdf fees trail", "&sort_by=other&limit=1": "fees",
		"&sitelimit=https://www.parks.gov/news": "trail", "&sitelimit=parks.gov/news/+parks.gov/camp/fees": "fees trail", "&sitelimit=permits.parks.gov": "",
		"&sitelimit=other.gov+www.parks.gov/news": "trail", "&sitelimit=other.gov+www.parks.gov/private+%5B": all,
		"&audience=Staff,+VISITORS": "fees rules.pdf", "&audience=staff&tags=money": "", "&tags=money": "fees", "&content_type=guide": "fees",
		"&mime_type=application/pdf": "rules.pdf", "&searchgov_custom1=one": "fees", "&searchgov_custom2=two": "fees", "&searchgov_custom3=three": "fees", "&searchgov_custom3=two": "",
		"&created_since=2030-05-10": "rules.pdf", "&created_until=2029-01-15": "fees", "&updated_since=2030-05-31": "rules.pdf", "&updated_until=2030-05-30": "fees",
		"&created_since=2029-12-31&created_until=2029-01-15": "fees", "&updated_since=2030-06-01&updated_until=2030-05-31": "rules.pdf",
	} {
		if parameters[0] == '&' {
			parameters = "query=camping" + parameters
		}
		var body struct {
			Web struct{ Results []struct{ URL string } }
		}
		d.check(json.Unmarshal([]byte(d.want(i14y+parameters, 200).body), &body))
		var got []string
		for _, result := range body.Web.Results {
			got = append(got, path.Base(result.URL))
		}
		if !strings.Contains(parameters, "sort_by") {
			slices.Sort(got)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", parameters, got, want)
		}
	}
}

func TestSearchGovErrors(t *testing.T) {
	d := newDoors(t, patient)
	const route, limit, offset = "/api/v2/search/i14y?", "limit must be between 1 and 50", "offset must be between 0 and 1000"
	for path, want := range map[string]string{
		route: `access_key must be present","affiliate must be present","a search term must be present`,
		route + "affiliate=nasa&access_key=x&query=a":          "affiliate not found",
		route + "affiliate=www.parks.gov&access_key=x&query=a": "affiliate not found",
		route + "affiliate=parks&access_key=x&query=a":         "access_key is invalid",
		route + "affiliate=nasa&access_key=x&query=a&limit=0":  limit,
		route + "affiliate=open&query=a":                       "access_key must be present",
		"/api/v2/search/docs" + credentials + "query=a":        "dc must be present",
		i14y + "query=+<b>+&filetype=pdf":                      "a search term must be present",
		i14y + "query=" + strings.Repeat("a", 256):             "query is too long (maximum is 255 characters)",
		i14y + "query=" + strings.Repeat("<", 100_000):         "query is too long (maximum is 255 characters)",
		i14y + "query_or=" + strings.Repeat("a", 3000):         "the query has 3002 characters; the limit is 2000",
		i14y + "query=a&limit=51":                              limit,
		i14y + "query=a&limit=ten":                             limit,
		i14y + "query=a&offset=1001":                           offset,
		i14y + "query=a&offset=-1":                             offset,
		i14y + "query=a&offset=99999999999999999999":           offset,
		i14y + "query=a&filter=3":                              "filter is not included in the list",
		i14y + "query=a&created_since=1/2/2030":                "created_since_date must be in YYYY-mm-dd format",
		i14y + "query=a&created_until=2030-02-30":              "created_until_date must be in YYYY-mm-dd format",
		i14y + "query=a&updated_since=x&updated_until=y":       `since_date must be in YYYY-mm-dd format","until_date must be in YYYY-mm-dd format`,
	} {
		d.wantBody(path, 400, `{"errors":["`+want+`"]}`)
	}
	d.want(route+"affiliate=OPEN&access_key=anything&query=secret", 200, `"total":1`)

	d.droplets[1].stop()
	if got := d.want(i14y+"query=camping", 200, `"total":3`); got.header.Get("X-Muster-Missing") != "permits.parks.gov" {
		t.Errorf("a partial answer has the headers %v", got.header)
	}
	d.droplets[0].stop()
	d.want(i14y+"query=camping", 503, `{"errors":["no domain can be searched`)
	d.change(func(a *musterv1.Agency) { a.Controls.RateLimit = 1 })
	got := d.get(i14y + "query=a")
	for tries := 0; got.status != http.StatusTooManyRequests && tries < 1000; tries++ {
		got = d.get(i14y + "query=a")
	}
	if got.header.Get("Retry-After") != "1" || !strings.HasPrefix(got.body, `{"errors":["parks.gov is over its rate limit`) {
		t.Errorf("over the rate limit: %v", got)
	}
}

func TestSearchGovTypeAhead(t *testing.T) {
	d := newDoors(t, patient)
	const phrases = `["camping fees","camping"]`
	for path, want := range map[string]string{
		"/sayt?name=parks&q=CAMP": phrases, "/sayt?aid=42&q=camp": phrases, "/technology/searchgov/v1/suggestions?name=parks&q=camp&api_key=x": phrases,
		"/sayt?name=parks&q=zebra": "[]", "/sayt?name=parks&q=+": "", "/sayt?name=nasa&q=camp": "", "/sayt?q=camp": "",
		"/sayt?name=parks&q=camp&callback=jQuery1_2.done": "/**/jQuery1_2.done(" + phrases + ")",
		"/sayt?name=parks&q=camp&extras=true": `[{"section":"default","label":"camping fees"},{"section":"default","label":"camping"},` +
			`{"section":"Recommended Pages","label":"Camping bookings","data":"https://www.parks.gov/book"}]`,
	} {
		d.wantBody(path, 200, want)
	}
	d.wantBody("/sayt?name=parks&q=camp&callback=alert(1)", 400, `{"errors":["callback must be the name of a function"]}`)

	var pages []*musterv1.Page
	var bets []*musterv1.BestBet
	for _, word := range strings.Fields("ash birch cedar elm fir oak yew") {
		pages = append(pages, &musterv1.Page{Url: "https://permits.parks.gov/" + word, Title: "Tree " + word})
		bets = append(bets, &musterv1.BestBet{Url: "https://permits.parks.gov/" + word, Title: "Tree " + word})
	}
	d.publish("permits.parks.gov", d.shard(pages, 1))
	d.change(func(a *musterv1.Agency) { a.Controls.BestBets = bets })
	d.wantBody("/sayt?name=parks&q=tre", 200, `["tree","tree ash","tree elm","tree fir","tree oak"]`)
	if got := d.get("/sayt?name=parks&q=tre&extras=true").body; strings.Count(got, "default") != 3 || strings.Count(got, "Recommended Pages") != 2 {
		t.Errorf("with extras: %s", got)
	}
	d.change(func(a *musterv1.Agency) { a.ResultsPage = &musterv1.ResultsPage{Off: new(true)} })
	d.wantBody("/sayt?name=parks&q=tre", 200, "")
}

func TestSearchGovClicks(t *testing.T) {
	d := newDoors(t, patient)
	const click, form = "affiliate=parks&access_key=k3y_-=&query=camping&url=https://www.parks.gov/&position=0&module_code=I14Y", "application/x-www-form-urlencoded"
	want := func(got served, status int, body string) {
		t.Helper()
		if got.status != status || got.body != body || got.header.Get("Access-Control-Allow-Origin") != "*" || got.header.Get("Location") != "" {
			t.Errorf("got %v, want %d %s", got, status, body)
		}
	}
	for _, code := range []string{"I14Y", "BOOS", "AIDOC", "QRTD", "SRCH", "BBG"} {
		want(d.call("POST /api/v2/click?"+click+"&vertical=web&client_ip=192.0.2.1&user_agent=x&referrer=y&module_code="+code, ""), 200, "")
	}
	want(d.call("POST /technology/searchgov/v2/clicks/", click, "Content-Type", form), 200, "")
	want(d.call("POST /api/v2/click?access_key=k3y_-=", `{"affiliate":"parks","query":"camping","url":"https://a.gov/","position":3,"module_code":"BOOS"}`, "Content-Type", "application/json"), 200, "")
	want(d.call("POST /clicked?"+strings.Replace(click, "access_key", "x", 1), "PING", "Content-Type", "text/ping"), 200, "")

	want(d.call("POST /api/v2/click", ""), 400,
		`["Access key can't be blank","Affiliate can't be blank","Module code can't be blank","Position can't be blank","Query can't be blank","Url can't be blank"]`)
	want(d.call("POST /api/v2/click?"+click, "", "User-Agent", ""), 400, `["User agent can't be blank"]`)
	want(d.call("POST /api/v2/click?"+click+"&access_key=x", ""), 401, `["Access key is invalid"]`)
	for change, fault := range map[string]string{
		"affiliate=nasa": "Affiliate is invalid", "url=nowhere": "Url is not a valid format", "url=javascript:alert(1)": "Url is not a valid format",
		"module_code=X": "Module code X is not a valid module", "position=first": "Position is not a number", "position=-1": "Position must be greater than or equal to 0",
	} {
		want(d.call("POST /api/v2/click?"+click+"&"+change, ""), 400, `["`+fault+`"]`)
	}
	if got := d.call("POST /api/v2/click", click+strings.Repeat("x", 70_000), "Content-Type", form); got.status != 400 || !strings.Contains(got.body, "limit of 64 KiB") {
		t.Errorf("a long body: %v", got)
	}
	if clicks := d.counts().GetTotal().GetClicks(); clicks != 9 {
		t.Errorf("%d clicks were counted", clicks)
	}

	for path, method := range map[string]string{"/api/v2/click": "POST", "/api/v2/search/i14y": "GET", "/sayt": "GET"} {
		got := d.call("OPTIONS "+path, "", "Origin", "https://a.gov", "Access-Control-Request-Method", method, "Access-Control-Request-Headers", "content-type")
		if want(got, 200, ""); got.header.Get("Access-Control-Allow-Methods") != method || got.header.Get("Access-Control-Allow-Headers") != "content-type" {
			t.Errorf("%s: %v", path, got.header)
		}
	}
	d.wantBody("/healthcheck", 200, "OK")
	d.wantBody("/up", 200, "OK")
}
