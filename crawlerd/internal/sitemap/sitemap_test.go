package sitemap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster-search/muster/internal/testenv"
)

const site = "https://a.example"

// summary lists the entries: a URL without the test site, then @date if it has one and ! for a sitemap.
func summary(r io.Reader, limits Limits) (string, error) {
	var entries []string
	for e, err := range Read(r, site+"/maps/map.php", limits) {
		if err != nil {
			return strings.Join(entries, " "), err
		}
		s := strings.TrimPrefix(e.URL, site)
		if !e.Modified.IsZero() {
			s += "@" + strings.TrimSuffix(e.Modified.Format(time.RFC3339), "T00:00:00Z")
		}
		if e.IsSitemap {
			s += "!"
		}
		entries = append(entries, s)
	}
	return strings.Join(entries, " "), nil
}

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(s)) // a Buffer cannot fail
	_ = w.Close()
	return b.String()
}

const (
	twoURLs = `<urlset><url><loc>https://a.example/a</loc></url><url><loc>https://a.example/b</loc></url></urlset>`
	list    = "https://a.example/a\r\n\r\n# note\nhttps://a.example/b"
)

func TestFormats(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + twoURLs)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, file, want string }{
		{"blank lines first", "\ufeff\n\n  <?xml version=\"1.0\"?>" + twoURLs, "/a /b"},
		{"a note after the end", twoURLs + "Cached in <1 s", "/a /b"},
		{"UTF-16", utf16, "/a /b"},
		{"Latin-1", "<?xml version='1.0' encoding='ISO-8859-1'?><urlset><url><loc>/a\xf1o</loc></url></urlset>", "/a%C3%B1o"},
		{"a list", "Our pages\n" + list, "/a /b"},
		{"a gzipped list", gzipped(list), "/a /b"},
		{"gzipped twice", gzipped(gzipped(twoURLs)), "/a /b"},
		{"an index with CDATA", `<sitemapindex><sitemap><loc><![CDATA[https://a.example/1.xml.gz?a&b]]></loc><lastmod>2024-01-31</lastmod></sitemap></sitemapindex>`, "/1.xml.gz?a&b@2024-01-31!"},
		{"a bare ampersand", `<urlset><url><loc>/a?b=1&copy=2&amp;d</loc></url></urlset>`, "/a?b=1&copy=2&d"},
		{"bad entries", `<urlset><url/><url><loc>mailto:a@b</loc></url><url><loc> c#d </loc><lastmod>01/02/2024</lastmod></url></urlset>`, "/maps/c"},
		{"an extension first", `<urlset><url><i:image><i:loc>/i.png</i:loc></i:image><i:loc>/j.png</i:loc><loc>/a</loc></url></urlset>`, "/a"},
		{"Atom", `<feed><link href="/"/><entry><link rel="edit" href="/e"/><link href="/a"/><updated>2024-01-31T00:00:00Z</updated></entry></feed>`, "/a@2024-01-31"},
		{"RSS 1.0", `<rdf:RDF><channel><link>/</link></channel><item><link>/a</link><dc:date>2024-01-31</dc:date></item></rdf:RDF>`, "/a@2024-01-31"},
		{"no entries", `<urlset/>`, ""},
	} {
		if got, err := summary(iotest.OneByteReader(strings.NewReader(c.file)), Limits{}); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestFailuresKeepEarlierEntries(t *testing.T) {
	for _, c := range []struct {
		file        string
		limits      Limits
		want, cause string
	}{
		{file: " \n", cause: "empty"},
		{file: "<!DOCTYPE html><html><a href=/a>", cause: "not a sitemap"},
		{file: "Not found", cause: "not a sitemap"},
		{file: "\x1f\x8bjunk", cause: "decompress"},
		{file: twoURLs[:len(twoURLs)-25], want: "/a", cause: "unexpected EOF"},
		{file: "<urlset>" + strings.Repeat("<a>", 100), cause: "limit of 64"},
		{file: twoURLs, limits: Limits{MaxEntries: 1}, want: "/a", cause: "limit of 1 URLs"},
		{file: twoURLs, limits: Limits{MaxBytes: 70}, want: "/a", cause: "limit of 70 B"},
		{file: list, limits: Limits{MaxBytes: int64(len(list) - 1)}, want: "/a", cause: "larger than the limit"},
		{file: gzipped(list + strings.Repeat("\n", 1<<20)), limits: Limits{MaxBytes: 10 << 10}, want: "/a /b", cause: "limit of 10 KiB"},
	} {
		if got, err := summary(strings.NewReader(c.file), c.limits); got != c.want || err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.60q: got %q, %v, want %q, %s", c.file, got, err, c.want, c.cause)
		}
	}
	if got, err := summary(strings.NewReader(list), Limits{MaxBytes: int64(len(list)), MaxEntries: 2}); err != nil || got != "/a /b" {
		t.Errorf("exactly at the limits: got %q, %v", got, err)
	}
	broken := errors.New("connection lost")
	if got, err := summary(io.MultiReader(strings.NewReader(list), iotest.ErrReader(broken)), Limits{}); got != "/a" || !errors.Is(err, broken) {
		t.Errorf("a failed read: got %q, %v", got, err)
	}
}

func TestCrawlerCommons(t *testing.T) {
	const com, catalog = "http://www.example.com/", "http://www.example.com/catalog?item="
	articles := ""
	for i, clock := range []string{"12:34:51", "12:34:52", "12:34:53", "12:34:54", "13:34:55"} {
		articles += fmt.Sprintf("%sarticle_%d@2017-01-05T%sZ ", com, i+1, clock)
	}
	// The other files are held to the URLs that a pattern finds in them.
	spelledOut := map[string]string{
		"atom.xml": "http://example.org/2003/12/13/atom03@2003-12-13T18:30:02Z",
		"feed.rss": "https://www.example.com/blog/post/1@2009-09-06T16:20:00Z https://www.example.com/guid.html " +
			"https://www.example.com/foo?q=a&l=en https://www.example.com/foo?q=a&l=fr",
		"xmlRss_pubDate.xml": articles + com + "article_6 " + com + "article_7",
		"xmlSitemap.gz": com + "@2005-01-01 " + catalog + "12&desc=vacation_hawaii " + catalog + "73&desc=vacation_new_zealand@2004-12-23 " +
			catalog + "74&desc=vacation_newfoundland@2004-12-23T18:00:15Z " + catalog + "83&desc=vacation_usa@2004-11-23",
		"sitemap.txt.gz": com + " " + catalog + "12&desc=vacation_hawaii " + catalog + "73&desc=vacation_new_zealand " +
			catalog + "74&desc=vacation_newfoundland " + catalog + "83&desc=vacation_usa",
	}
	listed := regexp.MustCompile(`(<(?:sit:)?loc>|<sitemap>)\s*(http[^<\s]+)`)
	inText := regexp.MustCompile(`()(http\S+)`)
	count := 0
	err := filepath.WalkDir(testenv.Data(t, "crawler-commons"), func(name string, entry fs.DirEntry, err error) error {
		if folder := filepath.Base(filepath.Dir(name)); err != nil || entry.IsDir() || folder != "sitemaps" && folder != "extension" && folder != "rss" {
			return err
		}
		count++
		file, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		got, err := summary(bytes.NewReader(file), Limits{})
		want, ok := spelledOut[entry.Name()]
		if !ok {
			got = regexp.MustCompile(`@\d{4}-\S+`).ReplaceAllString(got, "")
			pattern := listed
			if strings.HasSuffix(name, ".txt") {
				pattern = inText
			}
			for _, m := range pattern.FindAllStringSubmatch(string(file), -1) {
				if want += " " + html.UnescapeString(m[2]); m[1] == "<sitemap>" {
					want += "!"
				}
			}
		}
		if err != nil || got == "" || got != strings.TrimSpace(want) {
			t.Errorf("%s: %v\ngot  %.500s\nwant %.500s", entry.Name(), err, got, want)
		}
		return nil
	})
	if err != nil || count != 20 {
		t.Errorf("read %d files: %v", count, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{twoURLs, list, gzipped(twoURLs), `<feed><entry><link href="a"/><updated>2024</updated></entry></feed>`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		count, failed := 0, false
		for e, err := range Read(strings.NewReader(file), site, Limits{MaxBytes: 1 << 16, MaxEntries: 3}) {
			if count++; failed || err == nil && (count > 3 || !isAbsolute(e.URL)) {
				t.Fatalf("entry %d is %+v, %v", count, e, err)
			}
			failed = err != nil
		}
	})
}
