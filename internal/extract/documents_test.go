package extract

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/muster-search/muster/internal/testenv/documents"
)

func TestRealDocuments(t *testing.T) {
	e := newExtractor(t, Config{})
	for _, name := range documents.Files(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			body, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			want := slices.Compact(slices.Sorted(slices.Values(documents.Words(t, name))))
			doc, err := e.Extract(t.Context(), "https://docs.example/"+filepath.Base(name), "", body)
			if len(want) == 0 && errors.Is(err, ErrNoText) {
				return
			} else if err != nil || len(want) == 0 {
				t.Fatalf("the reference has %d words, and extraction gave the error %v", len(want), err)
			}
			checkClean(t, doc.Page)
			// pdftotext drops every hyphen at a line's end, even from a compound.
			got := strings.ToLower(norm.NFKC.String(strings.ReplaceAll(doc.Page.Body, "-", "")))
			var missing []string
			for _, word := range want {
				if !strings.Contains(got, word) {
					missing = append(missing, word)
				}
			}
			// The two differ on a few words that are split by a page or a column.
			if t.Logf("%d of %d words missing: %.200q", len(missing), len(want), missing); len(missing)*200 > len(want) {
				t.Error("more than 0.5% are missing")
			}
		})
	}
}
