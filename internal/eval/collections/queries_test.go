package collections_test

import (
	"os"
	"strings"
	"testing"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func testRealQueries(t *testing.T, file *distributor.File) {
	asked, found := 0, 0
	for name, queryOf := range map[string]func(line string) string{
		"usagov-fy2015-top-queries.tsv": func(line string) string { return strings.Split(line, "\t")[0] },
		"trec-million-query-2007.txt":   func(line string) string { return strings.SplitN(line, ":", 2)[1] },
	} {
		text, err := os.ReadFile(testenv.Data(t, "queries/"+name))
		check(t, err)
		for line := range strings.Lines(string(text)) {
			response, err := file.Search(t.Context(), &musterv1.SearchRequest{Query: queryOf(line), PageSize: 1})
			if err != nil || !response.GetCoverage().GetComplete() {
				t.Fatalf("%q: got %v, %v", line, response, err)
			}
			asked, found = asked+1, found+len(response.GetHits())
		}
	}
	if t.Logf("%d of %d queries have hits", found, asked); asked < 14_111 || found < asked/2 {
		t.Error("that is too few")
	}
}
