package extract

import (
	"archive/zip"
	"errors"
	"html"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/muster-search/muster/internal/testenv"
)

var (
	longWord  = regexp.MustCompile(`\pL{4,}`)
	textParts = regexp.MustCompile(`^(word/(document|footnotes)|xl/sharedStrings|ppt/slides/slide\d+)\.xml$`)
	textOrEnd = regexp.MustCompile(`<(?:\w:)?t(?: [^>]*)?>([^<]*)|</(?:\w:p|si)>|<\w:(?:br|tab)\b`)
)

func wordSet(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range longWord.FindAllString(strings.ToLower(norm.NFKC.String(text)), -1) {
		words[word] = true
	}
	return words
}

// referenceText reads a file with none of this package's code: pdftotext, or unzipping and a pattern.
func referenceText(t *testing.T, name string) string {
	if strings.HasSuffix(name, ".pdf") {
		text, err := exec.CommandContext(t.Context(), "pdftotext", name, "-").Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	archive, err := zip.OpenReader(name)
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	var text strings.Builder
	for _, part := range archive.File {
		if !textParts.MatchString(part.Name) {
			continue
		}
		r, err := part.Open()
		if err != nil {
			t.Fatal(err)
		}
		source, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range textOrEnd.FindAllSubmatch(source, -1) {
			if text.Write(m[1]); m[1] == nil {
				text.WriteByte(' ')
			}
		}
	}
	return html.UnescapeString(text.String())
}

func TestRealDocuments(t *testing.T) {
	names, err := filepath.Glob(filepath.Join(testenv.Data(t, "gov-docs"), "*", "*"))
	if err != nil || len(names) != 53 {
		t.Fatalf("found %d documents: %v", len(names), err)
	}
	if _, err := exec.LookPath("pdftotext"); err != nil {
		testenv.Missing(t, "pdftotext is absent: install poppler-utils")
	}
	e := newExtractor(t, Config{})
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			body, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			want := wordSet(referenceText(t, name))
			doc, err := e.Extract(t.Context(), "https://docs.example/"+filepath.Base(name), "", body)
			if len(want) == 0 && errors.Is(err, ErrNoText) {
				return
			} else if err != nil || len(want) == 0 {
				t.Fatalf("the reference has %d words, and extraction gave the error %v", len(want), err)
			}
			checkClean(t, doc.Page)
			// pdftotext drops every hyphen at a line's end, even from a compound.
			got, joined := wordSet(doc.Page.Body), strings.ToLower(strings.ReplaceAll(doc.Page.Body, "-", ""))
			var missing []string
			for word := range want {
				if !got[word] && !strings.Contains(joined, word) {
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
