package browser_test

import (
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/muster-search/muster/internal/e2e"
	"github.com/muster-search/muster/internal/testenv"
	"github.com/muster-search/muster/internal/testenv/webtest"
)

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	root, s := testenv.Root(t), e2e.Start(t, "up", "--example")
	b, title := newTab(t, s, ""), s.Search("example", "permit").GetHits()[0].GetTitle()
	here := strings.NewReplacer("127.0.0.1:8080", s.HTTP, "127.0.0.1:8081", s.GRPC, "muster-data", s.Dir, "grpcurl", "scripts/tool grpcurl")
	run := func(want string, line ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
		cmd.Dir, cmd.Env = root, append(os.Environ(), "no_proxy=*")
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, and no %q in %s", line, err, want, out)
		}
	}
	kinds := map[string]int{}
	for _, page := range []string{"api.md", "searchgov.md", "results-page.md"} {
		text, err := os.ReadFile(filepath.Join(root, "docs", page))
		s.Check(err)
		for _, block := range regexp.MustCompile("(?s)```(sh|go|html)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			switch kind, code := block[1], here.Replace(block[2]); {
			case kind == "go":
				run(title, "go", "run", e2e.WriteFile(t, "main.go", code))
			case kind == "html":
				other := httptest.NewServer(webtest.Markup(code))
				t.Cleanup(other.Close)
				if b.open(other.URL); strings.Contains(code, "<form") {
					b.tabTo("Search", "permit", kb.Enter)
				}
				b.awaitText(title)
			case strings.HasPrefix(code, "muster "):
				continue
			case strings.Contains(code, "/admin/"):
				run(`"agencies"`, "sh", "-ec", code)
			default:
				run("/parking/permits", "sh", "-ec", code)
			}
			kinds[block[1]]++
		}
	}
	if kinds["sh"] < 4 || kinds["go"] < 1 || kinds["html"] < 2 {
		t.Errorf("only these examples ran: %v", kinds)
	}
	if _, body := s.Get("/v1/openapi.json"); !strings.Contains(body, `"/v1/search"`) || !strings.Contains(body, `"/v1/admin/agencies/{agency}/analytics"`) {
		t.Errorf("the OpenAPI file is %.300s", body)
	}
}
