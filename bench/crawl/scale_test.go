package crawl_test

import (
	"encoding/pem"
	"fmt"
	"html"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster-search/muster/bench/internal/corpus"
	"github.com/muster-search/muster/internal/testenv/webtest"
)

// One host with no delay. Muster also extracts, indexes and publishes each page, which the peers do not.
func BenchmarkManyURLs(b *testing.B) {
	pages := 150_000 / *shrink
	for name, pages := range map[string]int{"Muster": pages, "Tenfold": 10 * pages} {
		b.Run(name, func(b *testing.B) {
			web := webtest.New()
			r, site, began := newRig(b, web, "--delay", "0"), web.Site("big.gov"), time.Now()
			site.Otherwise(numbered(pages, brief))
			r.crawl([]string{"http://big.gov/0"}, pages)
			log, used := site.Log(), r.used()
			b.ReportMetric(rate(log), "pages/s")
			b.ReportMetric(100*rate(log[len(log)-pages/10:])/rate(log[:pages/10]), "last-tenth-%-of-first")
			b.ReportMetric(used.PeakMB, "peak-MB")
			b.ReportMetric(used.CPUSeconds/time.Since(began).Seconds(), "cores")
		})
	}
	for _, name := range []string{"Colly", "Scrapy"} {
		b.Run(name, func(b *testing.B) {
			web := webtest.New()
			defer web.Close()
			site := web.Site(web.Address())
			site.Otherwise(numbered(pages, brief))
			used := runPeer(b, name, "http://"+site.Host+"/0")
			if asked := len(site.Log()); asked < pages {
				b.Fatalf("it asked for %d pages of %d", asked, pages)
			}
			b.ReportMetric(rate(site.Log()), "pages/s")
			b.ReportMetric(used.PeakMB, "peak-MB")
		})
	}
}

const (
	tlsPages = 12
	tlsDelay = 10 * time.Second
)

func tlsHost(i int) string { return fmt.Sprintf("site%d.example.com", i) }

// Thousands of hosts over TLS, with a delay long enough for all to be crawled at once. The peer only fetches the same pages.
func BenchmarkManyHosts(b *testing.B) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	authority := filepath.Join(b.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600); err != nil {
		b.Fatal(err)
	}
	b.Setenv("SSL_CERT_FILE", authority)
	hosts := 5000 / *shrink
	measure := func(name string, crawl func(*testing.B, *webtest.Web, []string) (cpuSeconds, peakMB float64)) {
		b.Run(name, func(b *testing.B) {
			web, _ := webtest.NewSecure()
			var mu sync.Mutex
			var seeds []string
			connections, requests, pages := map[string]bool{}, 0, numbered(tlsPages, brief)
			for i := range hosts {
				seeds = append(seeds, web.Site(tlsHost(i)).URL("/0"))
				web.Site(tlsHost(i)).Otherwise(func(w http.ResponseWriter, r *http.Request) {
					mu.Lock()
					connections[r.Host+r.RemoteAddr], requests = true, requests+1
					mu.Unlock()
					pages(w, r)
				})
			}
			cpu, peak := crawl(b, web, seeds)
			mu.Lock()
			defer mu.Unlock()
			b.ReportMetric(100*float64(requests-len(connections))/float64(requests-hosts), "%-reused")
			b.ReportMetric(1000*cpu/float64(requests), "CPU-ms/fetch")
			b.ReportMetric(peak, "peak-MB")
		})
	}
	measure("Muster", func(b *testing.B, web *webtest.Web, seeds []string) (float64, float64) {
		r := newRig(b, web, "--delay", tlsDelay.String())
		r.crawl(seeds, hosts*tlsPages)
		b.ReportMetric(float64(mostAtOnce(web, hosts)), "hosts-at-once")
		return r.used().CPUSeconds, r.used().PeakMB
	})
	measure("DefaultTransport", func(b *testing.B, web *webtest.Web, _ []string) (float64, float64) {
		defer web.Close()
		used := runPeer(b, "DefaultTransport", web.Address(), fmt.Sprint(hosts))
		return used.CPUSeconds, used.PeakMB
	})
}

// mostAtOnce returns the most hosts that were between their first request and their last.
func mostAtOnce(web *webtest.Web, hosts int) (most int) {
	spans := make([][2]time.Time, hosts)
	for i := range spans {
		log := web.Site(tlsHost(i)).Log()
		spans[i] = [2]time.Time{log[0].Time, log[len(log)-1].Time}
	}
	for _, this := range spans {
		n := 0
		for _, other := range spans {
			if !this[0].Before(other[0]) && !this[0].After(other[1]) {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

// A domain with 4 GB of the corpus's text is crawled, and again once every tenth page has changed.
func BenchmarkLargeDomain(b *testing.B) {
	sites, err := corpus.Load(b.Context(), os.Getenv("MUSTER_BENCH_DIR"))
	if err != nil {
		b.Fatal(err)
	}
	var all strings.Builder
	for _, site := range sites {
		for _, page := range site.Pages {
			all.WriteString(page.GetBody() + " ")
		}
	}
	const pageSize = 40_000
	text, pages, web := all.String(), 100_000 / *shrink, webtest.New()
	var edition atomic.Int64
	web.Site("big.gov").Otherwise(numbered(pages, func(page int) string {
		body := strings.ToValidUTF8(text[page*pageSize%(len(text)-pageSize):][:pageSize], "")
		if page%10 == 0 {
			body += fmt.Sprint(" Edition ", edition.Load())
		}
		return html.EscapeString(body)
	}))
	r := newRig(b, web, "--delay", "0")
	size := func() (bytes int64) {
		for _, dir := range []string{r.Dir, r.droplet.Dir, r.crawler.Dir} {
			_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // Files come and go.
				if err == nil {
					bytes += info.Size()
				}
				return nil
			})
		}
		return bytes
	}
	var peak atomic.Int64
	var watching sync.WaitGroup
	b.Cleanup(watching.Wait)
	watching.Go(func() {
		for ; b.Context().Err() == nil; time.Sleep(200 * time.Millisecond) {
			peak.Store(max(peak.Load(), size()))
		}
	})
	for _, phase := range []string{"crawl", "refresh"} {
		began := time.Now()
		r.crawl([]string{"http://big.gov/0"}, pages)
		b.ReportMetric(float64(peak.Load())/1e6, "peak-disk-MB-by-"+phase)
		b.ReportMetric(time.Since(began).Seconds(), phase+"-s")
		edition.Add(1)
	}
	b.ReportMetric(float64(r.Status().GetAgencies()[0].GetSize().GetBytes())/1e6, "shards-MB")
	b.ReportMetric(r.used().PeakMB, "peak-MB")
}
