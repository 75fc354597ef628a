package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Permits makes pages that all match "permit", with scores that interleave with those of other domains.
func Permits(domain string, n int) []*musterv1.Page {
	pages := make([]*musterv1.Page, n)
	for i := range pages {
		pages[i] = &musterv1.Page{Url: fmt.Sprintf("https://%s/%d", domain, i), Title: domain, Body: "A permit. " + strings.Repeat("More words. ", i)}
	}
	return pages
}

// WriteFile returns the path of a new file with the text.
func WriteFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// PatientConfig keeps a busy test machine from looking like a slow droplet.
func PatientConfig(t *testing.T) string {
	return WriteFile(t, "muster.toml", "[limits]\ndeadline = '1m'\n")
}
