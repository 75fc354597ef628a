package distributor

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func (r *rig) serve() string {
	mux := http.NewServeMux()
	r.routes(mux)
	server := httptest.NewServer(mux)
	r.t.Cleanup(server.Close)
	return server.URL
}

func TestSearchAsJSON(t *testing.T) {
	r := threeDomains(t, patient)
	base := r.serve()
	r.droplets[1].stop()
	for path, want := range map[string]struct {
		status int
		text   string
	}{
		"search?agency=A&query=":                                                {200, `{"hits":[],"total":0,"next_page_token":"","coverage":{"complete":true,"missing":[]},"final":true,`},
		"search?agency=a&query=permit&page_size=1&utf8=x":                       {200, `"snippet":"A permit.","score":`},
		"search?agency=a&query=permit;%ff&page_size=":                           {200, `"total":8,`},
		"search?agency=a&query=permit+zebra&match=ALL":                          {200, `"total":0,`},
		"search?agency=a&query=permit+zebra&match=auto":                         {200, `"relaxed":true`},
		"search?agency=ab&query=permit":                                         {200, `"missing":[{"domain":"b.gov","reason":"droplet d1 is unreachable"}]`},
		"search?agency=ab&query=permit&strict=true":                             {503, `{"code":14,"message":"strict is set`},
		"search?agency=nasa%ff&query=permit":                                    {404, `{"code":5,"message":"unknown agency`},
		"search?agency=a&query=permit&sort=Date&facets=true&tags=&domain=A.gov": {200, `{"name":"domain","values":[{"value":"a.gov","count":8}]}`},
		"suggest?agency=a&query=A+g":                                            {200, `"suggestions":["a.gov"]`},
		"suggest?agency=a&limit=21":                                             {400, `limit is 21`},
		"search?agency=a&match=most":                                            {400, `must be auto, all or any`},
		"search?agency=a&page_size=ten":                                         {400, `page_size`},
		"search?agency=a&query=100%":                                            {400, `malformed`},
		"search/stream?agency=nasa&query=permit":                                {404, `{"code":5,"message":"unknown agency`},
	} {
		response, err := http.Get(base + "/v1/" + path)
		r.check(err)
		body, err := io.ReadAll(response.Body)
		r.check(err)
		r.check(response.Body.Close())
		var compact bytes.Buffer
		r.check(json.Compact(&compact, body))
		if response.StatusCode != want.status || !strings.Contains(compact.String(), want.text) || response.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%s: got %d %.600s\nwant %v", path, response.StatusCode, &compact, want)
		}
	}
}

func TestEachUpdateIsAnEventSentAtOnce(t *testing.T) {
	r := threeDomains(t, Limits{Deadline: patient.Deadline, Grace: 50 * time.Millisecond})
	exact := r.exactAnswers()
	release := r.droplets[1].stall("rank")
	response, err := http.Get(r.serve() + "/v1/search/stream?agency=ab&query=permit")
	r.check(err)
	defer response.Body.Close()
	var updates []*musterv1.SearchResponse
	for lines := bufio.NewScanner(response.Body); lines.Scan(); release() {
		if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			updates = append(updates, &musterv1.SearchResponse{})
			r.check(protojson.Unmarshal([]byte(data), updates[len(updates)-1]))
		}
	}
	if len(updates) != 2 || updates[0].GetFinal() || !updates[1].GetFinal() || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("got %v as %s", updates, response.Header.Get("Content-Type"))
	}
	wantExact(t, updates[0], exact["a"], "b.gov")
	wantExact(t, updates[1], exact["ab"], "")
}
