package realdata_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/documents"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// TestDocumentsAreFoundByTheirOwnWords asks for each file by the rarest word in each third of its text.
func TestDocumentsAreFoundByTheirOwnWords(t *testing.T) {
	t.Parallel()
	files, root := documents.Files(t), testenv.Data(t, "gov-docs")
	site := httptest.NewServer(http.FileServer(http.Dir(root)))
	t.Cleanup(site.Close)
	s := e2e.Start(t, "up", site.URL, "--agency", "docs", "--delay", "0s")

	words, holders := map[string][]string{}, map[string]int{}
	for _, file := range files {
		words[file] = documents.Words(t, file)
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words[file]))) {
			holders[word]++
		}
	}
	s.Must("crawl", "status", "docs", "--wait")
	conn := s.Conn()
	search, crawls := musterv1.NewSearchServiceClient(conn), musterv1.NewCrawlServiceClient(conn)
	outcomes := map[musterv1.Outcome]int{}
	for _, file := range files {
		address, err := weburl.Normalize(site.URL + (&url.URL{Path: strings.TrimPrefix(file, root)}).EscapedPath())
		s.Check(err)
		logged, err := crawls.GetUrl(t.Context(), &musterv1.GetUrlRequest{Url: address})
		s.Check(err)
		record, own := logged.GetRecord(), words[file]
		outcomes[record.GetOutcome()]++
		if len(own) == 0 {
			if record.GetIndexed() || !strings.Contains(record.GetDetail(), "has no text") {
				t.Errorf("a file without text is logged as %v", record)
			}
			continue
		}
		var query []string
		for third := range slices.Chunk(own, len(own)/3+1) {
			query = append(query, slices.MinFunc(third, func(a, b string) int { return cmp.Compare(holders[a], holders[b]) }))
		}
		found, err := search.Search(t.Context(), &musterv1.SearchRequest{Agency: "docs", Query: strings.Join(query, " "), Match: musterv1.Match_MATCH_ALL})
		s.Check(err)
		if !slices.ContainsFunc(found.GetHits(), func(hit *musterv1.Hit) bool { return hit.GetUrl() == address }) {
			t.Errorf("%s is not found by %q; its record is %v", filepath.Base(file), query, record)
		}
	}
	t.Log(outcomes)
}
