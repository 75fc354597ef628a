package pagefile

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSite(t *testing.T) {
	dir := folder(t, map[string]string{
		"index.html":      "<nav>Menu</nav><h1>Home</h1>",
		"fees/index.html": "<!--" + strings.Repeat(" ", 2000) + "--><h1>Año</h1>",
		"fees/index.htm":  "<h1>Older</h1>",
		"a b#1%.HTML":     "<h1>Odd</h1>",
		"about.html":      `<link rel=canonical href="about"><h1>About</h1>`,
		"print.html":      `<link rel=canonical href="about"><h1>About</h1>`,
		"news.html":       `<link rel=canonical href="./"><h1>News</h1>`,
		"notes.txt":       "Plain",
		"draft.html":      "<meta name=robots content=noindex>",
		"404.html":        "<title>Page not found</title>",
		"old.html":        `<meta http-equiv=refresh content="0;url=about">`,
		"broken.docx":     "PK\x03\x04",
		"robots.txt":      "User-agent: *",
		"style.css":       "p {}",
		".git/a.html":     "<h1>Private</h1>",
	})
	outside := filepath.Join(folder(t, map[string]string{"a.html": "<h1>Outside</h1>"}), "a.html")
	if err := os.Symlink(outside, filepath.Join(dir, "link.html")); err != nil {
		t.Fatal(err)
	}
	var got, leftOut []string
	pages, err := collect(Site(t.Context(), dir, "https://A.example/docs", Options{Note: func(s string) {
		leftOut = append(leftOut, strings.Split(s, `"`)[1])
	}}))
	for _, p := range pages {
		got = append(got, strings.TrimPrefix(p.Url, "https://a.example/docs")+" "+p.Body)
	}
	want := []string{"/a%20b%231%25.HTML Odd", "/about About", "/fees/index.htm Older", "/fees/ Año", "/ Home", "/news.html News", "/notes.txt Plain"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if want := []string{"404.html", "broken.docx", "draft.html", "link.html", "old.html", "print.html"}; !slices.Equal(leftOut, want) {
		t.Errorf("left out %q", leftOut)
	}
}

func TestSiteFailures(t *testing.T) {
	dir := folder(t, map[string]string{"a.html": "<meta name=robots content=none>"})
	for _, c := range []struct{ dir, base, cause string }{
		{dir, "a.example", "base URL"},
		{dir, "https://a.example/?a", "query"},
		{dir, "https://a.example", "all 1 files were left out"},
		{t.TempDir(), "https://a.example", "no pages"},
		{filepath.Join(dir, "absent"), "https://a.example", "no such file"},
	} {
		if _, err := collect(Site(t.Context(), c.dir, c.base, Options{})); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := collect(Site(ctx, dir, "https://a.example", Options{})); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
