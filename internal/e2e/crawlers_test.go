package e2e

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const crawlDelay = 100 * time.Millisecond

// tangle makes sites whose pages form trees. Each site also has a page that only the next one links to.
func tangle(t *testing.T, sites, pages int) (web *webtest.Web, seeds, urls []string) {
	web = webtest.New()
	t.Cleanup(web.Close)
	for i := range sites {
		site := web.Site(fmt.Sprintf("s%d.gov", i))
		site.Page("/", "Home of "+site.Host, "/1", fmt.Sprintf("https://s%d.gov/orphan", (i+1)%sites))
		site.Page("/orphan", "Orphan of "+site.Host)
		seeds, urls = append(seeds, site.URL("/")), append(urls, site.URL("/"), site.URL("/orphan"))
		for n := 1; n <= pages; n++ {
			site.Page(fmt.Sprint("/", n), "Page of "+site.Host, fmt.Sprint("/", min(2*n, pages)), fmt.Sprint("/", min(2*n+1, pages)))
			urls = append(urls, site.URL(fmt.Sprint("/", n)))
		}
	}
	slices.Sort(urls)
	return web, seeds, urls
}

func (s *Server) indexed(agency string) []string {
	var urls []string
	client, request := musterv1.NewSearchServiceClient(s.Conn()), &musterv1.SearchRequest{Agency: agency, Query: "filetype:html", PageSize: 100, Strict: true}
	for more := true; more; more = request.GetPageToken() != "" {
		response, err := client.Search(s.t.Context(), request)
		s.Check(err)
		for _, hit := range response.GetHits() {
			urls = append(urls, hit.GetUrl())
		}
		request.PageToken = response.GetNextPageToken()
	}
	slices.Sort(urls)
	return urls
}

// repeatMessages publishes each job and delivery a second time.
func repeatMessages(s *Server, conn *nats.Conn) {
	for _, subject := range []string{"muster.crawl.job.*", "muster.crawl.inbox.*"} {
		_, err := conn.Subscribe(subject, func(m *nats.Msg) {
			if m.Reply != "" {
				_ = conn.Publish(m.Subject, m.Data) // It fails only as the test ends.
			}
		})
		s.Check(err)
	}
	s.Check(conn.Flush())
}

func TestADisturbedCrawlEndsAsAnUndisturbedOneDoes(t *testing.T) {
	t.Parallel()
	web, seeds, want := tangle(t, 3, scale(50, 400))
	front := Start(t, "distributor", "--config", PatientConfig(t))
	Start(t, "shardd", "--join", front.Gossip)
	crawler := func() *Server {
		return Start(t, "crawlerd", "--nats", front.NATS, "--connect-to", web.Address(), "--delay", crawlDelay.String(), "--lease", "3s", "--pack-interval", "1s", "--shard-size", "1000B")
	}
	crawlers := []*Server{crawler(), crawler()}
	front.AwaitDroplets(1)
	conn, err := nats.Connect(front.NATS)
	front.Check(err)
	defer conn.Close()
	repeatMessages(front, conn)
	js, err := jetstream.New(conn)
	front.Check(err)

	front.Must(append([]string{"crawl", "--agency", "tangle"}, seeds...)...)
	random, first := rand.New(rand.NewPCG(3, 7)), web.Site("s0.gov")
	for round := range scale(3, 20) {
		time.Sleep(time.Duration(300+random.IntN(1500)) * time.Millisecond)
		_ = js.DeleteStream(t.Context(), crawljob.JobStream) // It may not have been made again yet.
		crawlers[round%2].Kill()
		crawlers[round%2].Start()
	}
	// The owner of the first site now goes for good, with its guestbook.
	testenv.Eventually(t, "the first site is under way", func() bool { return first.Asked("/") > 5 })
	owner := front.Status().GetCrawls()[0].GetCrawl().GetCrawler()
	crawlers[slices.IndexFunc(crawlers, func(s *Server) bool { return strings.Contains(s.Output(), owner) })].Kill()

	// A link from another site may start a crawl again after it has ended.
	testenv.Eventually(t, "every crawl is done", func() bool {
		return !slices.ContainsFunc(front.Status().GetCrawls(), func(d *musterv1.DomainCrawl) bool { return d.GetCrawl().GetState() != crawljob.Done })
	})
	if got := front.indexed("tangle"); !slices.Equal(got, want) {
		t.Errorf("the index has %q\nwant %q", got, want)
	}
	for i := range seeds {
		if gap := webtest.LeastGap(web.Site(fmt.Sprintf("s%d.gov", i)).Log()); gap < crawlDelay {
			t.Errorf("site %d had two requests %v apart", i, gap)
		}
	}
}

func TestRetryAfterOutlastsARestart(t *testing.T) {
	t.Parallel()
	const pause = 8 * time.Second
	web, seeds, _ := tangle(t, 1, 2)
	site := web.Site("s0.gov")
	site.Set("/1", func(w http.ResponseWriter, r *http.Request) {
		site.Page("/1", "Patience")
		webtest.Status(429, "Retry-After", fmt.Sprint(pause.Seconds()))(w, r)
	})
	s := Start(t, "up", seeds[0], "--connect-to", web.Address(), "--delay", "10ms", "--config", PatientConfig(t))
	testenv.Eventually(t, "the pause is noted", func() bool { return s.Status().GetCrawls()[0].GetCrawl().GetNotBefore() != nil })
	s.Kill()
	s.Start()
	s.Must("crawl", "status", "--wait")
	log := site.Log()
	i := slices.IndexFunc(log, func(r webtest.Request) bool { return r.Status == http.StatusTooManyRequests })
	if gap, found := webtest.LeastGap(log[i:i+2]), s.Search("s0.gov", "patience"); gap < pause || found.GetTotal() != 1 {
		t.Errorf("the next request came after %v, and the search gives %v", gap, found)
	}
}

func TestACrawlIsAccountedFor(t *testing.T) {
	t.Parallel()
	web, seeds, _ := tangle(t, 2, 3)
	site := web.Site("s0.gov")
	site.Page("/3", "Links", "/missing", "/blob")
	site.Set("/blob", webtest.File(`=cmd|"<b>`, []byte{0, 1, 2}))
	s := Start(t, "up", "--connect-to", web.Address(), "--delay", "20ms", "--config", PatientConfig(t))
	s.Must(append([]string{"crawl", "--agency", "tangle", "--wait"}, seeds...)...)

	rows, err := csv.NewReader(strings.NewReader(s.Must("crawl", "errors", "s0.gov", "--csv"))).ReadAll()
	s.Check(err)
	if len(rows) != 3 || rows[1][0] != site.URL("/missing") || rows[1][1] != "not found" || rows[1][6] != site.URL("/3") || rows[2][1] != "unsupported type" {
		t.Errorf("the error log is %q", rows)
	}
	if lines := s.Must("crawl", "guestbook", "s0.gov", "--json"); strings.Count(lines, `"indexed":true`) < 4 {
		t.Errorf("the guestbook is %s", lines)
	}
	site.Page("/missing", "Found at last")
	for _, c := range []struct{ command, want string }{{"status", "404"}, {"refetch --wait", "indexed"}} {
		if out := s.Must(append(strings.Fields("url "+c.command), site.URL("/missing"))...); !strings.Contains(out, c.want) {
			t.Errorf("url %s prints %s", c.command, out)
		}
	}

	path := filepath.Join(t.TempDir(), "timeline.svg")
	if out := s.Must("crawl", "report", "tangle", "--svg", path); !strings.Contains(out, "3000.0") || !strings.Contains(out, "extract") {
		t.Errorf("the report is %s", out)
	}
	drawing, err := os.ReadFile(path)
	s.Check(err)
	var svg struct{ XMLName xml.Name }
	if err := xml.Unmarshal(drawing, &svg); err != nil || svg.XMLName.Local != "svg" || !strings.Contains(string(drawing), "s1.gov") {
		t.Errorf("the timeline is %s: %v", drawing, err)
	}
}
