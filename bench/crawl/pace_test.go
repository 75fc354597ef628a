package crawl_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster-search/muster/internal/testenv/webtest"
)

const delay = 100 * time.Millisecond

// servePDFs gives a site a home page that links to so many documents of a size. They differ in one word.
func servePDFs(site *webtest.Site, count, size int) {
	pages := make([]string, 20)
	for i := range pages {
		pages[i] = fmt.Sprintf("Chapter %d of the annual report\n%s", i, strings.Repeat(brief(i)+"\n", 50))
	}
	pages[0] = "Report XXXXXX\n" + pages[0]
	before, after, _ := strings.Cut(string(webtest.PDF(size/len(pages), pages...)), "XXXXXX")
	var links []string
	for i := range count {
		links = append(links, fmt.Sprintf("/%06d.pdf", i))
		site.Set(links[i], func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/pdf")
			w.Header().Set("Content-Length", fmt.Sprint(len(before)+6+len(after)))
			_, _ = strings.NewReader(before + links[i][1:7]).WriteTo(w) // The crawl's count shows a failure.
			_, _ = strings.NewReader(after).WriteTo(w)
		})
	}
	site.Page("/0", "Reports", links...)
}

// The hosts have NIH's range of sizes, 42 to 36,171 pages, over 50. One more hangs, and one has only PDFs of 5 MB.
func BenchmarkPace(b *testing.B) {
	web := webtest.New()
	r := newRig(b, web, "--delay", delay.String())
	hanging, documents := web.Site("hanging.gov"), web.Site("documents.gov")
	hanging.Otherwise(webtest.Hang)
	servePDFs(documents, 300, 5e6)
	seeds, total := []string{"http://hanging.gov/0", "http://documents.gov/0"}, 301
	var sites []*webtest.Site
	for i := range 26 {
		pages := int(math.Ceil(42 * math.Pow(36171.0/42, float64(i)/25) / 50))
		site := web.Site(fmt.Sprintf("site%d.gov", i))
		site.Otherwise(numbered(pages, brief))
		sites, seeds, total = append(sites, site), append(seeds, "http://"+site.Host+"/0"), total+pages
	}
	r.crawl(seeds, total, hanging.Host)

	share := func(site *webtest.Site) float64 { return 100 * rate(site.Log()) * delay.Seconds() }
	var shares []float64
	gap := webtest.LeastGap(documents.Log())
	for _, site := range sites {
		shares, gap = append(shares, share(site)), min(gap, webtest.LeastGap(site.Log()))
	}
	slices.Sort(shares)
	b.ReportMetric(shares[0], "worst-%-of-ceiling")
	b.ReportMetric(shares[len(shares)/2], "median-%-of-ceiling")
	b.ReportMetric(share(documents), "PDF-host-%-of-ceiling")
	b.ReportMetric(gap.Seconds()*1000, "least-gap-ms")
}

// Twenty hosts each serve a PDF of 40 MB at the same moment, beside a host of HTML.
func BenchmarkLargeDocuments(b *testing.B) {
	web := webtest.New()
	r := newRig(b, web, "--delay", delay.String())
	html := web.Site("html.gov")
	html.Otherwise(numbered(100, brief))
	seeds := []string{"http://html.gov/0"}
	for i := range 20 {
		site := web.Site(fmt.Sprintf("site%d.gov", i))
		servePDFs(site, 1, 40e6)
		seeds = append(seeds, "http://"+site.Host+"/0")
	}
	r.crawl(seeds, 140)
	b.ReportMetric(r.used().PeakMB, "peak-MB")
	b.ReportMetric(100*rate(html.Log())*delay.Seconds(), "HTML-%-of-ceiling")
}
