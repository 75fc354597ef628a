package browser_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
)

// An operator uses the console with no browser.
type operator struct {
	*e2e.Server
	t      *testing.T
	client http.Client
}

// send posts a form, unless that is empty. The fields "file" and "logo" are uploaded. The page that comes of it must have the text.
func (o *operator) send(path, form string, status int, text string) http.Header {
	o.t.Helper()
	values, err := url.ParseQuery(form)
	o.Check(err)
	var body bytes.Buffer
	parts := multipart.NewWriter(&body)
	for name := range values {
		for _, value := range values[name] {
			if name != "file" && name != "logo" {
				o.Check(parts.WriteField(name, value))
				continue
			}
			file, err := parts.CreateFormFile(name, "upload")
			o.Check(err)
			_, _ = io.WriteString(file, value)
		}
	}
	o.Check(parts.Close())
	request, err := http.NewRequestWithContext(o.t.Context(), http.MethodPost, "http://"+o.HTTP+"/console/"+path, &body)
	o.Check(err)
	if request.Header.Set("Content-Type", parts.FormDataContentType()); form == "" {
		request.Method = http.MethodGet
	}
	request.Close = true
	response, err := o.client.Do(request)
	o.Check(err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	o.Check(err)
	if response.StatusCode != status || !strings.Contains(string(page), text) {
		o.t.Errorf("%s %.200s: want %d and %q, got %d %s", path, form, status, text, response.StatusCode, page)
	}
	return response.Header
}

func TestEveryFormOfTheConsole(t *testing.T) {
	t.Parallel()
	web := webtest.New()
	t.Cleanup(web.Close)
	web.Site("zoo.gov").Page("/", "A zebra.", "/=cmd")
	web.Site("slow.zoo.gov").Otherwise(webtest.Hang)
	o := &operator{Server: e2e.Start(t, "up", "--droplets", "2", "--connect-to", web.Address(), "--delay", "0s", "--config", e2e.PatientConfig(t)), t: t}
	o.client.Jar, _ = cookiejar.New(nil)
	const zoo = "agencies/zoo.gov"
	total := func(query string, want uint32) {
		t.Helper()
		if got := o.Search("zoo.gov", query).GetTotal(); got != want {
			t.Errorf("%s has %d hits, want %d", query, got, want)
		}
	}

	for _, path := range []string{"", zoo + "/analytics.csv?table=days", "timeline.svg", "crawls/zoo.gov/errors.csv"} {
		o.send(path, "", 401, "Admin token")
	}
	o.send("", "action=add&id=zoo.gov", 401, "nothing was changed")
	o.client.Jar.SetCookies(&url.URL{Scheme: "http", Host: o.HTTP}, []*http.Cookie{{Name: "muster_session", Value: "99999999999.00"}})
	o.send("", "", 401, "Admin token")
	policy := o.send("url?sign-in&url=http://nowhere.gov/", "token="+o.Token, 200, "nowhere.gov is not in the catalog").Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'; script-src 'sha256-") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %s", policy)
	}

	o.send("", "action=add&id=a+b&name=Kept", 400, `value="Kept"`)
	o.send("?action=add&id=other", "", 200, "no agencies")
	o.send("", "action=add&id=zoo.gov&name=Zoo", 200, "Added zoo.gov")
	o.send(zoo, "action=crawl&urls=http://zoo.gov/", 200, "Crawls started: 1")
	o.Must("crawl", "status", "zoo.gov", "--wait")
	o.send("crawls/zoo.gov/errors.csv", "", 200, "http://zoo.gov/=cmd,not found")
	o.send("timeline.svg?agency=zoo.gov", "", 200, `<g class="host">`)
	o.send("url?url=http://zoo.gov/", "action=refetch", 200, "It is in the index")
	o.Must("crawl", "status", "zoo.gov", "--wait")

	o.send(zoo, "action=crawl&urls=http://slow.zoo.gov/", 200, "slow.zoo.gov")
	// The agency has the name of one of its domains.
	o.send("crawls", "action=pause&domain=zoo.gov", 200, "nothing changed")
	for _, step := range [][2]string{{"pause", "paused"}, {"resume", "resumed"}, {"cancel", "cancelled"}} {
		o.send("crawls", "domain=slow.zoo.gov&action="+step[0], 200, "slow.zoo.gov is "+step[1])
	}
	o.send(zoo, "action=remove&scope=slow.zoo.gov", 200, "Removed slow.zoo.gov")

	o.send(zoo+"/synonyms", "action=add&phrases=zebra,+striped+horse", 200, "zebra, striped horse")
	total("striped horse", 1)
	o.send(zoo+"/synonyms", "action=remove&phrase=zebra&phrase=striped+horse", 200, "none to show")
	o.send(zoo+"/takedowns", "action=block&url=http://zoo.gov/&folder=on", 200, "The whole folder")
	total("zebra", 0)
	o.send("url?url=http://zoo.gov/", "", 200, "It has been taken down")
	o.send(zoo+"/takedowns", "action=unblock&blocked=https://zoo.gov/&blocked_folder=on", 200, "none to show")
	total("zebra", 1)

	o.send(zoo+"/best-bets", "action=import&file=Title,URL%0AOld,nowhere", 400, "line 2")
	o.send(zoo+"/best-bets", "action=import&file=Title,URL%0AOld,https://zoo.gov/a", 200, "imported: 1")
	o.send(zoo+"/best-bets?edit=https://zoo.gov/a", "", 200, `value="Old"`)
	o.send(zoo+"/best-bets", "action=save&was=https://zoo.gov/a&url=https://zoo.gov/b&title=%3D1%2B1", 200, "Saved")
	o.send(zoo+"/best-bets.csv", "", 200, "'=1+1,https://zoo.gov/b")
	o.send(zoo+"/best-bets", "action=remove&bet=https://zoo.gov/b", 200, "none to show")
	o.send(zoo+"/best-bets", "action=import&file="+strings.Repeat("x", 4<<20), 400, "limit of 4 MiB")

	o.send(zoo+"/results-page", "action=save&name=Zoo+Dos&language=es&logo=words", 400, `value="Zoo Dos"`)
	o.send(zoo+"/results-page", "action=save&name=Zoo+Dos&language=es&logo="+url.QueryEscape(emblem), 200, "Remove the present logo")
	if _, page := o.Get("/search?affiliate=zoo.gov"); !strings.Contains(page, "Buscar en Zoo Dos") {
		t.Errorf("the results page is %s", page)
	}
	o.send(zoo+"/results-page", "action=save&no_logo=on", 200, "Saved")
	if code, _ := o.Get("/search/logo?affiliate=zoo.gov"); code != http.StatusNotFound {
		t.Errorf("the logo that was removed has the status %d", code)
	}

	droplet := o.Shards()[0].Droplets[0]
	o.send("droplets", "action=move&domain=zoo.gov&to=nowhere&from="+droplet, 400, "there is no droplet")
	o.send("droplets", "action=drain&droplet="+droplet, 200, "Stop draining")
	testenv.Eventually(t, "the shard has moved", func() bool { return o.Shards()[0].Droplets[0] != droplet })
	o.send("droplets", "action=undrain&droplet="+droplet, 200, "takes shards again")

	// The counts and the session both outlast a restart.
	total(`=HYPERLINK("qwxz") someone@example.org`, 0)
	o.Stop()
	o.Start()
	o.send(zoo+"/analytics.csv?table=no-hits", "", 200, `"'=hyperlink(""qwxz"") [email]",1,1,0,0%`)
	o.send(zoo+"/analytics.csv?table=days&days=1", "", 200, ",4,2,0,0%")
	o.send(zoo+"/analytics.csv?table=latest", "", 200, "striped horse,1")
	o.send(zoo+"/analytics.csv?table=x", "", 400, "not a table")
}
