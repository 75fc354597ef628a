package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// permits makes pages that all match "permit", with scores that interleave with those of other domains.
func permits(domain string, n int) []*musterv1.Page {
	pages := make([]*musterv1.Page, n)
	for i := range pages {
		pages[i] = &musterv1.Page{Url: fmt.Sprintf("https://%s/%d", domain, i), Title: domain, Body: "A permit. " + strings.Repeat("More words. ", i)}
	}
	return pages
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// patientConfig keeps a busy test machine from looking like a slow droplet.
func patientConfig(t *testing.T) string {
	return writeFile(t, "muster.toml", "[limits]\ndeadline = '1m'\n")
}
