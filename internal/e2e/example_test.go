package e2e

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster-search/muster/internal/testenv"
)

// runScript prepares a copy of scripts/run. Its `go` hands over the binary under test, which saves a second build.
func runScript(t *testing.T, args ...string) *Server {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(testenv.Root(t), "scripts", "run"))
	s, dir := New(t, "up", args...), filepath.Join(t.TempDir(), "a clone", "scripts")
	s.Check(err)
	s.Check(os.MkdirAll(dir, 0o750))
	s.Check(os.WriteFile(filepath.Join(dir, "run"), source, 0o700))
	s.Check(os.WriteFile(filepath.Join(dir, "go"), []byte(`#!/bin/sh
case "$*" in
*" env CC") echo sh ;;
*" build -tags sqlite_fts5 -o $2/muster ./cmd/muster") ln -sf "$`+binaryVariable+`" "$2/muster" ;;
*) exit 1 ;;
esac
`), 0o700))
	s.Command.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "SCRIPT=" + filepath.Join(dir, "run")}
	s.Command.Wrapper = []string{"sh", "-c", `shift; exec "$SCRIPT" "$@"`}
	return s
}

func TestScriptRunsTheExample(t *testing.T) {
	t.Parallel()
	s := runScript(t)
	s.Start()
	printed := regexp.MustCompile(`Search +http://[^/]+(\S+)\n +(.+)`).FindStringSubmatch(s.Output())
	if printed == nil {
		t.Fatalf("no URL and command in %q", s.Output())
	}
	_, byURL := s.Get(printed[1])
	byCommand, err := exec.CommandContext(t.Context(), "sh", "-c", printed[2]).Output()
	s.Check(err)
	for _, site := range []string{"health", "parks", "transport"} {
		if url := "http://" + site + ".example.localhost:"; !strings.Contains(byURL, url) || !strings.Contains(string(byCommand), url) {
			t.Errorf("no hit from %s in %s\nor in %s", site, byURL, byCommand)
		}
	}
	for query, path := range map[string]string{"parking permit": "/parking/permits", "covid19 flu": "/vaccines/flu", "piscina": "/es/piscinas"} {
		if hits := s.Search("example", query).GetHits(); len(hits) == 0 || !strings.HasSuffix(hits[0].GetUrl(), path) {
			t.Errorf("%s: want %s first, got %v", query, path, hits)
		}
	}
	if footer := s.Search("example", "fictional"); footer.GetTotal() != 0 {
		t.Errorf("the footer matches: %v", footer)
	}

	// A restart gives the same pages, even if the sites have to move to another port.
	total := s.Search("example", "permit").GetTotal()
	s.Stop()
	address, err := os.ReadFile(filepath.Join(s.Dir, "example.address"))
	s.Check(err)
	if squatter, err := net.Listen("tcp", strings.TrimSpace(string(address))); err == nil {
		defer squatter.Close()
	}
	s.Start()
	if agencies := s.Status().GetAgencies(); len(agencies) != 1 || agencies[0].GetDomains() != 3 || s.Search("example", "permit").GetTotal() != total {
		t.Errorf("after a restart: %v", agencies)
	}
}

func TestScriptCrawlsTheURLsGiven(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html><title>Ferries</title><p>The ferry leaves at noon.")
	}))
	t.Cleanup(site.Close)
	s := runScript(t, site.URL, "--delay", "0s")
	s.Start()
	agency := strings.TrimPrefix(site.URL, "http://")
	s.Must("crawl", "status", agency, "--wait")
	if agencies := s.Status().GetAgencies(); len(agencies) != 1 || s.Search(agency, "ferry").GetTotal() != 1 {
		t.Errorf("got the agencies %v", agencies)
	}
}
