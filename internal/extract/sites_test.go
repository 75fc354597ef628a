package extract

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/muster-search/muster/internal/testenv"
)

type realPage struct {
	url  string
	body []byte
}

// realPages returns every nth page of the five real sites, and those whose URL is in also.
func realPages(t testing.TB, nth int, also map[string]string) (pages []realPage) {
	t.Helper()
	dir := testenv.Data(t, "gov-html")
	for _, name := range []string{"doe-osc", "pages.nist.gov", "www.usa.gov"} {
		file, err := os.Open(filepath.Join(dir, name+".tar.zst"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		inflated, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			t.Fatal(err)
		}
		defer inflated.Close()
		archive := tar.NewReader(inflated)
		for i := 0; ; i++ {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			url := "https://" + strings.TrimPrefix(header.Name, "./")
			if strings.HasSuffix(url, ".html") && header.Size > 0 && (i%nth == 0 || also[url] != "") {
				body, err := io.ReadAll(archive)
				if err != nil {
					t.Fatal(err)
				}
				pages = append(pages, realPage{url, body})
			}
		}
	}
	return pages
}

func TestRealSites(t *testing.T) {
	t.Parallel()
	// Words from the middle of a page of each site's design.
	content := map[string]string{
		"https://www.usa.gov/doctors/index.html":                                                                         "Order prescription refills",
		"https://osc.gov/Pages/userra-FilingComplaint-2.html":                                                            "you may file a formal complaint",
		"https://www.directives.doe.gov/directives-documents/5400-series/5400-4.html":                                    "Hazardous Substance Pollution",
		"https://pages.nist.gov/fipy/en/stable/generated/examples.diffusion.html":                                        "Solve the Poisson equation",
		"https://www.energy.gov/technologytransitions/articles/lab-and-beyond-celebrating-impact-our-national-labs.html": "1,800 new inventions",
	}
	// Words of each site's banner, menus and footer.
	chrome := map[string][]string{
		"www.usa.gov":            {"Skip to main content", "Official websites use .gov", "Share This Page", "Please enable JavaScript", "Main Navigation"},
		"osc.gov":                {"skip the main", "Check Status"},
		"www.directives.doe.gov": {"Accessibility/Section 508", "Personal tools", "Print this", "To submit feedback", "only in current section"},
		"pages.nist.gov":         {"Previous topic", "Quick search", "NIST Headquarters", "Created using Sphinx"},
		"www.energy.gov":         {"You are here", "Careers & Internships", "Addthis", "Skip to main content"},
	}
	e := New(Config{})
	checked := 0
	for _, page := range realPages(t, 25, content) {
		doc, err := e.Extract(t.Context(), page.url, "text/html; charset=utf-8", page.body)
		if err != nil {
			t.Fatalf("%s: %v", page.url, err)
		}
		checkClean(t, doc.Page)
		if want := content[page.url]; want != "" {
			if checked++; !strings.Contains(doc.Page.Body, want) {
				t.Errorf("%s lost %q", page.url, want)
			}
		}
		for _, words := range chrome[strings.Split(page.url, "/")[2]] {
			if strings.Contains(doc.Page.Body, words) {
				t.Errorf("%s kept %q", page.url, words)
			}
		}
	}
	if checked != len(content) {
		t.Errorf("found %d of the %d named pages", checked, len(content))
	}
}

func BenchmarkHTML(b *testing.B) {
	pages := realPages(b, 10, nil)
	e := New(Config{})
	var size int64
	for _, page := range pages {
		size += int64(len(page.body))
	}
	b.SetBytes(size)
	for b.Loop() {
		for _, page := range pages {
			if _, err := e.Extract(b.Context(), page.url, "text/html; charset=utf-8", page.body); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.ReportMetric(float64(b.N*len(pages))/b.Elapsed().Seconds(), "pages/s")
}
