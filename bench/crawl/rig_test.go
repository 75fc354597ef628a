// Package crawl_test measures the crawler against made-up sites on loopback. Run it through bench/run.
package crawl_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster-search/muster/bench/internal/usage"
	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv/webtest"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

var shrink = flag.Int("shrink", 1, "divide the larger benchmarks' sizes by this, for a quick look")

func TestMain(m *testing.M) {
	if peer := os.Getenv(peerVariable); peer != "" {
		peers[peer](os.Args[1:])
		return
	}
	os.Exit(e2e.Main(m))
}

// A rig has each role in a process of its own, so that the crawler's can be measured.
type rig struct {
	*e2e.Server
	droplet, crawler *e2e.Server
	crawls           musterv1.CrawlServiceClient
	b                *testing.B
}

func newRig(b *testing.B, web *webtest.Web, flags ...string) *rig {
	b.Cleanup(web.Close)
	r := &rig{Server: e2e.Start(b, "distributor"), b: b}
	r.droplet = e2e.Start(b, "shardd", "--join", r.Gossip)
	r.AwaitDroplets(1)
	r.crawler = e2e.Start(b, "crawlerd", append([]string{"--nats", r.NATS, "--connect-to", web.Address()}, flags...)...)
	r.crawls = musterv1.NewCrawlServiceClient(r.Conn())
	b.ReportMetric(0, "ns/op")
	return r
}

// crawl returns once all the domains but the excepted ones are done, having checked that they have so many pages.
func (r *rig) crawl(seeds []string, pages int, except ...string) {
	r.Must(append([]string{"crawl", "--agency", "bench"}, seeds...)...)
	for {
		time.Sleep(time.Second + time.Duration(len(seeds))*time.Millisecond)
		listed, err := r.crawls.ListCrawls(r.b.Context(), &musterv1.ListCrawlsRequest{})
		r.Check(err)
		done, indexed := 0, 0
		for _, c := range listed.GetCrawls() {
			switch state := c.GetCrawl().GetState(); {
			case slices.Contains(except, c.GetDomain()):
				done++
			case state == musterv1.CrawlState_CRAWL_STATE_FAILED:
				r.b.Fatal(c)
			case state == musterv1.CrawlState_CRAWL_STATE_DONE:
				done, indexed = done+1, indexed+int(c.GetCrawl().GetProgress().GetPages())
			}
		}
		if done == len(seeds) && indexed != pages {
			r.b.Fatalf("%d pages are indexed, want %d", indexed, pages)
		} else if done == len(seeds) {
			return
		}
	}
}

func (r *rig) used() usage.Usage {
	used, err := usage.Of(r.crawler.PID())
	r.Check(err)
	return used
}

// numbered serves the pages /0 to /n-1. Each links to 20: its ten children, and ten from all over.
func numbered(n int, text func(page int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var page int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d", &page); err != nil || page >= n {
			http.NotFound(w, r)
			return
		}
		var links strings.Builder
		for i := 1; i <= 10; i++ {
			fmt.Fprintf(&links, `<a href="/%d">down</a> <a href="/%d">across</a> `, (10*page+i)%n, (page*7919+i*104729)%n)
		}
		webtest.Markup(fmt.Sprintf(`<!doctype html><html lang="en"><title>Page %d</title><nav>%s</nav><main><p>%s</p></main>`, page, &links, text(page)))(w, r)
	}
}

func brief(page int) string {
	return fmt.Sprintf("Notice %d. The office reviews each application for a permit within %d days, and writes to the applicant.", page, page%90)
}

// rate returns the requests a second over a part of a host's log.
func rate(log []webtest.Request) float64 {
	return float64(len(log)-1) / log[len(log)-1].Time.Sub(log[0].Time).Seconds()
}
