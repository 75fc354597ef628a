package example

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/extract"
)

func TestLinksReachEveryPage(t *testing.T) {
	sites, err := New("8000")
	if err != nil {
		t.Fatal(err)
	}
	extractor := extract.New(extract.Config{})
	languages := map[string]int{}
	urls := slices.Clone(sites.Homes[:1])
	for i := 0; i < len(urls); i++ {
		answer := httptest.NewRecorder()
		sites.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, urls[i], nil))
		doc, err := extractor.Extract(t.Context(), urls[i], answer.Header().Get("Content-Type"), answer.Body.Bytes())
		if err != nil || answer.Code != http.StatusOK {
			t.Fatalf("%s: status %d, %v", urls[i], answer.Code, err)
		}
		languages[doc.Page.Language]++
		if body := doc.Page.Body; len(body) < 200 || strings.Contains(body, "Muster") || strings.Contains(body, "Español") {
			t.Errorf("%s: the text is thin, or has the menu or footer: %q", urls[i], body)
		}
		for _, link := range doc.Links {
			if !slices.Contains(urls, link.URL) {
				urls = append(urls, link.URL)
			}
		}
	}
	// Each site also has a robots.txt and a sitemap.
	if len(urls) != len(sites.pages)-2*len(sites.Homes) || languages["en"] != 34 || languages["es"] != 12 {
		t.Errorf("reached %d of %d files, in the languages %v", len(urls), len(sites.pages), languages)
	}
}
