package weburl_test

import (
	"testing"

	"github.com/muster-search/muster/internal/weburl"
)

func TestNormalize(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTPS://WWW.NIH.gov:443":          "https://www.nih.gov/",
		"\thttp://a.gov/x/../y z#part\n":   "http://a.gov/y%20z#part",
		"https://user:secret@a.gov/100%":   "https://a.gov/100%25",
		"http://español.example:8080/?q=ñ": "http://xn--espaol-zwa.example:8080/?q=%C3%B1",
		"javascript:alert(1)":              "",
		"/relative":                        "",
		"":                                 "",
	} {
		got, err := weburl.Normalize(raw)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("Normalize(%q) = %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestResolveDropsTheFragment(t *testing.T) {
	got, err := weburl.Resolve("https://a.gov/x/y.html", "../fees?year=1#top")
	if want := "https://a.gov/fees?year=1"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestHost(t *testing.T) {
	for raw, want := range map[string]string{
		" WWW.NIH.gov ":  "www.nih.gov",
		"127.0.0.1:8000": "127.0.0.1:8000",
		"a.gov/news":     "",
		"a b.gov":        "",
		"":               "",
	} {
		got, err := weburl.Host(raw)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("Host(%q) = %q, %v; want %q", raw, got, err, want)
		}
	}
}

func TestDomainAndPath(t *testing.T) {
	const url = "http://a.gov:81/x/?u=http://b.gov/"
	if domain, path := weburl.Domain(url), weburl.Path(url); domain != "a.gov:81" || path != "/x/?u=http://b.gov/" {
		t.Errorf("got %q and %q", domain, path)
	}
}
