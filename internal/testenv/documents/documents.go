// Package documents gives tests real PDF and Office files, and their words as other programs read them.
package documents

import (
	"archive/zip"
	"html"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/muster-search/muster/internal/testenv"
)

var (
	longWord  = regexp.MustCompile(`[\pL\pN]{4,}`)
	textParts = regexp.MustCompile(`^(word/(document|footnotes)|xl/sharedStrings|ppt/slides/slide\d+)\.xml$`)
	textOrEnd = regexp.MustCompile(`<(?:\w:)?t(?: [^>]*)?>([^<]*)|</(?:\w:p|si)>|<\w:(?:br|tab)\b`)
)

// Files returns the paths of the documents.
func Files(t testing.TB) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(testenv.Data(t, "gov-docs"), "*", "*"))
	if err != nil || len(names) != 53 {
		t.Fatalf("found %d documents: %v", len(names), err)
	}
	if _, err := exec.LookPath("pdftotext"); err != nil {
		testenv.Missing(t, "pdftotext is absent: install poppler-utils")
	}
	return names
}

// Words returns a file's words of four letters or more, in order and in lower case.
func Words(t testing.TB, name string) []string {
	words := func(text string) []string { return longWord.FindAllString(strings.ToLower(norm.NFKC.String(text)), -1) }
	if !strings.HasSuffix(name, ".pdf") {
		return slices.DeleteFunc(words(unzipped(t, name)), hasDigit)
	}
	// pdftotext runs "decision-" and "making" together across a line's end, except with -raw. Such a word is not the file's.
	printed := map[string]bool{}
	for _, word := range words(pdftotext(t, "-raw", name)) {
		printed[word] = true
	}
	return slices.DeleteFunc(words(pdftotext(t, name)), func(word string) bool { return hasDigit(word) || !printed[word] })
}

func hasDigit(word string) bool { return strings.ContainsFunc(word, unicode.IsNumber) }

func pdftotext(t testing.TB, args ...string) string {
	text, err := exec.CommandContext(t.Context(), "pdftotext", append(args, "-")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// unzipped reads an Office file with none of Muster's code.
func unzipped(t testing.TB, name string) string {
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
