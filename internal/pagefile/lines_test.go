package pagefile

import (
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/testenv"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func collect(all iter.Seq2[*musterv1.Page, error]) (pages []*musterv1.Page, err error) {
	for page, pageErr := range all {
		if err = errors.Join(err, pageErr); pageErr == nil {
			pages = append(pages, page)
		}
	}
	return pages, err
}

const cleanLine = `{"url": "https://a.example/año#b", "title": "1040", "body": "One.\nTwo.", "language": "es", "updated": "2024-01-31", "tags": ["a", "b"], "content_type": "form"}`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := &musterv1.Page{
		Url: "https://a.example/a%C3%B1o#b", Title: "1040", Body: "One.\nTwo.", Language: "es", Tags: []string{"a", "b"}, ContentType: []string{"form"},
		Updated: timestamppb.New(time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)),
	}
	clean := cleanLine + "\n" + cleanLine + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	files := []string{clean, utf16, "\ufeff" + cleanLine + "\n\ufeff" + cleanLine}
	for _, change := range [][2]string{
		{"}\n", "}\r\n"}, {"}\n", "}\r"}, {"}\n", "} \n\n \t\r\n"},
		{`"url"`, `"URL"`}, {`"content_type"`, `"contentType"`}, {`"language": "es"`, `"Lang": "es_MX"`}, {`"es"`, `"Spanish"`},
		{"https://a.example", " HTTPS://user@A.Example:443"}, {`"1040"`, `1040`}, {`One.\nTwo.`, ` One.\u0000\r\n\r\nTwo.\t`},
		{`["a", "b"]`, `"A, b,"`}, {`["a", "b"]`, `["a", null, " B ", "a"]`},
		{`"2024-01-31"`, `"Jan 31, 2024"`}, {`"2024-01-31"`, `"31/01/2024"`}, {`"2024-01-31"`, `1706659200`}, {`"2024-01-31"`, `1706659200000`}, {`"2024-01-31"`, `20240131`},
		{`{`, `{"id": {"a": [1]}, "description": null, "created": "", "audience": null, `},
	} {
		files = append(files, strings.ReplaceAll(clean, change[0], change[1]))
	}
	for _, file := range files {
		pages, err := collect(Lines(iotest.OneByteReader(strings.NewReader(file)), Options{}))
		if err != nil || len(pages) != 2 || !proto.Equal(pages[0], want) || !proto.Equal(pages[1], want) {
			t.Errorf("%q: got %v, %v", file, pages, err)
		}
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	const start = `{"url": "https://a.example/", "title": "", "body": "b"`
	for line, cause := range map[string]string{
		`url,title,body`:                     "not a JSON object",
		`[` + cleanLine + `]`:                "JSON array",
		`{`:                                  "does not end on this line",
		start:                                "does not end on this line",
		start + `,}`:                         "invalid JSON",
		start + `},`:                         "follows the JSON object",
		start + ", \"tags\": \"a\xf1o\"}":    "not UTF-8",
		start + `, "Title": "b"}`:            "twice",
		start + `, "updated": "01/02/2024"}`: `"updated": "01/02/2024" is ambiguous`,
		start + `, "created": true}`:         `"created": expected text`,
		start + `, "tags": [{}]}`:            `"tags": expected text`,
		start + `, "language": "12345"}`:     `"language"`,
		start + `, "mime_type": "pdf"}`:      `"mime_type"`,
		start + `, "thumbnail": "data:,a"}`:  `"thumbnail_url"`,
		`{"title": "a", "body": "b"}`:        `"url" is missing`,
		`{"url": "/a", "body": "b"}`:         "not an absolute URL",
		`{"url": "ftp://a/b", "body": "b"}`:  "not http or https",
		`{"url": "https://a.example/"}`:      `"title" and "body" are missing`,
		`{"url": "https://a.example/", "title": "a", "Content": "b"}`:                 `rename "Content"`,
		`{"body": "b", "url": "https://a.example/` + strings.Repeat("a", 2048) + `"}`: "limit of 2048",
	} {
		pages, err := collect(Lines(strings.NewReader(cleanLine+"\r\n\r\n"+line+"\r\n"+cleanLine), Options{}))
		if len(pages) != 2 || err == nil || !strings.HasPrefix(err.Error(), "line 3: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s: %d pages, %v, want %s", line, len(pages), err, cause)
		}
	}
}

func TestLongLines(t *testing.T) {
	file := cleanLine + "\n" + `{"url": "https://a.example/", "body": "` + strings.Repeat("word ", 20_000) + `"}`
	var notes []string
	pages, err := collect(Lines(strings.NewReader(file), Options{MaxText: 1024, Note: func(s string) { notes = append(notes, s) }}))
	if err != nil || len(pages) != 2 || len(pages[1].Body) != 1024 || strings.Join(notes, "") != "line 2: the body was cut at the limit of 1.0 KiB" {
		t.Errorf("a long body: %d pages, %q, %v", len(pages), notes, err)
	}
	if _, err := collect(Lines(strings.NewReader(file), Options{MaxLine: 64 << 10})); err == nil || err.Error() != "line 2: longer than the limit of 64 KiB" {
		t.Errorf("a long line: %v", err)
	}
	broken := errors.New("disk fault")
	if _, err := collect(Lines(io.MultiReader(strings.NewReader(file[:300]), iotest.ErrReader(broken)), Options{})); !errors.Is(err, broken) || strings.Contains(err.Error(), "JSON") {
		t.Errorf("a failed read: %v", err)
	}
}

func TestMedQuAD(t *testing.T) {
	file, err := os.Open(filepath.Join(testenv.Data(t, "medquad"), "pages.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	pages, err := collect(Lines(file, Options{}))
	urls, fragments := map[string]bool{}, 0
	for _, p := range pages {
		urls[p.Url] = true
		fragments += strings.Count(p.Url, "#")
		if p.Language != "en" || p.Body == "" {
			t.Errorf("%s is in %q, with %d bytes of text", p.Url, p.Language, len(p.Body))
		}
	}
	if err != nil || len(urls) != 5480 || fragments != 3 {
		t.Errorf("%d distinct URLs, %d fragments, %v", len(urls), fragments, err)
	}
}

// The server cleans what the client has cleaned, which must change nothing.
func FuzzCleanTwice(f *testing.F) {
	f.Add(cleanLine)
	f.Add(`{"url": "http://a/%", "title": "ﬁ\u00ad İ", "tags": "İ;\ue000", "headings": "a\nb", "mime_type": "Text/HTML; a=b", "thumbnail": "a b"}`)
	f.Fuzz(func(t *testing.T, file string) {
		pages, _ := collect(Lines(strings.NewReader(file), Options{}))
		for _, page := range pages {
			again := proto.CloneOf(page)
			if err := Clean(again); err != nil || !proto.Equal(page, again) {
				t.Errorf("%v became %v, %v", page, again, err)
			}
		}
	})
}
