package extract

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster-search/muster/internal/weburl"
)

func TestLinks(t *testing.T) {
	doc := extractHTML(t, `<base href="/docs/"><link rel=alternate hreflang=es href=/es/><link rel=stylesheet href=a.css>
		<nav><a href="fees#top"><img alt=""></a><a href=" fees ">Fees <b>2024</b></a></nav>
		<a href="//Other.Example:443/a b" rel="external NOFOLLOW"><img alt="Partner"></a>
		<a href=/both rel=nofollow>One</a><a href=/both>Two</a>
		<a href="mailto:a@parks.example">Mail</a><a href="javascript:go()">Go</a><a href="#x">Here</a><a href=/x/y.html>Self</a><a>None</a>
		<noscript><a href=/plain>Plain</a></noscript><map><area href=/north alt=North></map><iframe src=/frame></iframe>`)
	const site = "https://www.parks.example"
	want := []Link{
		{URL: site + "/es/"},
		{URL: site + "/docs/fees", Text: "Fees 2024"},
		{URL: "https://other.example/a%20b", Text: "Partner", NoFollow: true},
		{URL: site + "/both", Text: "One"},
		{URL: site + "/plain", Text: "Plain"},
		{URL: site + "/north", Text: "North"},
		{URL: site + "/frame"},
	}
	if !slices.Equal(doc.Links, want) {
		t.Errorf("got  %v\nwant %v", doc.Links, want)
	}
}

const resolverBase = "https://a.example/b/c/d.html?q=1"

func checkResolve(t *testing.T, r *resolver, href string) {
	t.Helper()
	if want, _ := weburl.Resolve(resolverBase, href); r.resolve(href) != want {
		t.Fatalf("%q resolves to %q, want %q", href, r.resolve(href), want)
	}
}

func TestResolverAgreesWithTheURLParser(t *testing.T) {
	pieces := []string{"/", "/", "//", "../", "..", ".", "./", "a", "B.html", "c-d", "?", "x=1&y", "#", "%", "%2e", "%41", ":", ":443",
		"https://", "http://", "https:", "Host.example", "b.example", "1.2", "xn--a.gov", "u@", " ", "\t", `\`, "é", "'", "+,", "mailto:"}
	random := rand.New(rand.NewPCG(1, 2))
	r := newResolver(resolverBase, "")
	for range 20_000 {
		href := ""
		for range 1 + random.IntN(6) {
			href += pieces[random.IntN(len(pieces))]
		}
		checkResolve(t, r, href)
	}
}

func FuzzResolver(f *testing.F) {
	f.Add("../a/b.html?c=%20#d")
	f.Add("https://B.example:443/a")
	f.Fuzz(func(t *testing.T, href string) { checkResolve(t, newResolver(resolverBase, ""), href) })
}
