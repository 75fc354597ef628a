package extract

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const pageURL = "https://www.parks.example/x/y.html"

func extractHTML(t testing.TB, source string) *Document {
	t.Helper()
	doc, err := New(Config{}).Extract(t.Context(), pageURL, "text/html; charset=utf-8", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// checkClean holds a page to what every Page promises of its text.
func checkClean(t testing.TB, p *musterv1.Page) {
	t.Helper()
	lines := slices.Concat(strings.Split(p.Body, "\n"), []string{p.Title, p.Description}, p.Headings, p.Tags)
	for _, s := range lines {
		isBad := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Co, r) }
		if !utf8.ValidString(s) || strings.ContainsFunc(s, isBad) || s != strings.Join(strings.Fields(s), " ") {
			t.Fatalf("%s has the unclean text %q", p.Url, s)
		}
	}
	if p.Title == "" || p.Language == "" || strings.Contains(p.Body, "\n\n") {
		t.Fatalf("%s lacks a title or a language, or has a blank line: %v", p.Url, p)
	}
}

func TestMetadata(t *testing.T) {
	doc := extractHTML(t, "\ufeff"+`<!doctype html><html lang="es-MX"><head>
		<title>  Permisos
		  &amp; tarifas | Parques</title>
		<meta property="og:title" content="Permisos">
		<meta name="Description" content="Cómo pedir un permiso.">
		<meta name="DC.Date" content="March 5, 2021"><meta property="article:modified_time" content="2024-02-03T10:00:00-05:00">
		<meta name="keywords" content="Camping, permits,,camping"><meta property="article:tag" content="Fees">
		<meta name="dcterms.audience" content="Visitors"><meta name="dc.type" content="Guide"><meta property="og:type" content="article">
		<meta name="searchgov_custom1" content="north, south"><meta name="searchgov_custom3" content="z">
		<meta property="og:image" content="/tent.png"><link rel="Canonical" href="/permisos#top">
		</head><body><svg><title>Logo</title></svg><h1>Permisos</h1><p>Texto.</p><h2>Tarifas <a href="#t">¶</a></h2>`)
	want := &musterv1.Page{
		Url: pageURL, Title: "Permisos & tarifas | Parques", Description: "Cómo pedir un permiso.",
		Headings: []string{"Permisos", "Tarifas"}, Body: "Permisos\nTexto.\nTarifas", Language: "es", MimeType: "text/html",
		Created: timestamppb.New(time.Date(2021, 3, 5, 0, 0, 0, 0, time.UTC)), Updated: timestamppb.New(time.Date(2024, 2, 3, 15, 0, 0, 0, time.UTC)),
		Tags: []string{"camping", "permits", "fees"}, Audience: []string{"visitors"}, ContentType: []string{"guide", "article"},
		Custom1: []string{"north", "south"}, Custom3: []string{"z"}, ThumbnailUrl: "https://www.parks.example/tent.png",
	}
	if !proto.Equal(doc.Page, want) || doc.Canonical != "https://www.parks.example/permisos" {
		t.Errorf("got %v with canonical %q\nwant %v", doc.Page, doc.Canonical, want)
	}
}

func TestTitle(t *testing.T) {
	for _, c := range []struct {
		source, want       string
		untitled, notFound bool
	}{
		{source: `<title>Fees</title><meta property=og:title content="Fees and passes">`, want: "Fees and passes"},
		{source: `<title>Fees</title><meta property=og:title content="Department of Parks"><h1>Fees</h1>`, want: "Fees"},
		{source: `<title>Department of Parks</title><meta property=og:title content=Fees><h1>Fees</h1>`, want: "Fees"},
		{source: `<title>Untitled Document</title><h2>Fees</h2>`, want: "Fees"},
		{source: `<title>report.pdf</title>`, want: "report.pdf"},
		{source: `<title>Title 5</title><h1>Pay</h1>`, want: "Title 5"},
		{source: `<p>Text`, want: "y.html", untitled: true},
		{source: `<title>Page Not Found | Parks</title>`, want: "Page Not Found | Parks", notFound: true},
		{source: `<title>404 Not Found</title>`, want: "404 Not Found", notFound: true},
		{source: `<title>Parques - Página no encontrada</title>`, want: "Parques - Página no encontrada", notFound: true},
		{source: `<title>Parks</title><h1>Sorry, page not found.</h1>`, want: "Parks", notFound: true},
		{source: `<title>How to fix a 404 error</title>`, want: "How to fix a 404 error"},
		{source: `<title>Clean Water Act: 404</title>`, want: "Clean Water Act: 404"},
	} {
		if doc := extractHTML(t, c.source); doc.Page.Title != c.want || doc.Untitled != c.untitled || doc.NotFound != c.notFound {
			t.Errorf("%s: title %q, untitled %v, not found %v", c.source, doc.Page.Title, doc.Untitled, doc.NotFound)
		}
	}
}

func TestDates(t *testing.T) {
	for source, want := range map[string]string{
		`<meta name=dcterms.created content=2020-01-02>`:                                               "2020-01-02",
		`<meta name=date content=2020-01-02><footer><p>Page last reviewed: June 7, 2023</p></footer>`:  "2023-06-07",
		`<meta name=dcterms.modified content=2020-01-02><p>Last updated: June 7, 2023`:                 "2020-01-02",
		`<p>Última actualización: 7 de junio de 2023`:                                                  "2023-06-07",
		`<meta name=dcterms.modified content=01/02/2020><p>Last updated by the office in spring 2023.`: "1970-01-01",
	} {
		if got := extractHTML(t, source).Page.Updated.AsTime().Format(time.DateOnly); got != want {
			t.Errorf("%s: updated %s, want %s", source, got, want)
		}
	}
}

func TestInstructionsToCrawlers(t *testing.T) {
	for _, c := range []struct {
		source, refresh   string
		noIndex, noFollow bool
	}{
		{source: `<meta name=ROBOTS content="NOINDEX,follow">`, noIndex: true},
		{source: `<meta name=robots content=index><meta name=muster content=none>`, noIndex: true, noFollow: true},
		{source: `<meta name=robots content="noarchive nofollow">`, noFollow: true},
		{source: `<meta name=googlebot content=noindex>`},
		{source: `<meta name=robots content="max-image-preview: none">`},
		{source: `<meta http-equiv=Refresh content="0; URL='../new'">`, refresh: "https://www.parks.example/new"},
		{source: `<meta http-equiv=refresh content="5,new">`, refresh: "https://www.parks.example/x/new"},
		{source: `<meta http-equiv=refresh content=30>`},
		{source: `<meta http-equiv=refresh content="0;url=y.html">`},
		{source: `<meta http-equiv=refresh content="900;url=/logout">`},
		{source: `<noscript><meta http-equiv=refresh content="0;url=/no-js"></noscript>`},
	} {
		if doc := extractHTML(t, c.source); doc.Refresh != c.refresh || doc.NoIndex != c.noIndex || doc.NoFollow != c.noFollow {
			t.Errorf("%s: refresh %q, noindex %v, nofollow %v", c.source, doc.Refresh, doc.NoIndex, doc.NoFollow)
		}
	}
}

func TestCharsets(t *testing.T) {
	for _, c := range []struct{ contentType, source string }{
		{"text/html; charset=ISO-8859-1", "<p>a\xf1o \x93ok\x94"},
		{"text/html", "<meta charset=windows-1252><p>a\xf1o \x93ok\x94"},
		{"text/html; charset=ISO-8859-1", "\ufeff<p>año “ok”"},
		{"text/plain", "\xff\xfea\x00\xf1\x00o\x00 \x00\x1c\x20o\x00k\x00\x1d\x20"},
		{"text/plain; charset=utf-8", "a\u00adño\t\xff\x1b \ue000“ok”\r\n\r\n"},
	} {
		doc, err := New(Config{}).Extract(t.Context(), pageURL, c.contentType, []byte(c.source))
		if err != nil || doc.Page.Body != "año “ok”" {
			t.Errorf("%q as %s: %v, %v", c.source, c.contentType, doc, err)
		}
	}
}

func TestLimits(t *testing.T) {
	e := New(Config{MaxText: 21})
	for source, want := range map[string]string{
		"one two three four five six": "one two three four",
		strings.Repeat("ñ", 30):       strings.Repeat("ñ", 10),
	} {
		if doc, err := e.Extract(t.Context(), pageURL, "text/html; charset=utf-8", []byte(source)); err != nil || !doc.Truncated || doc.Page.Body != want {
			t.Errorf("%s: %v, %v", source, doc, err)
		}
	}
	if _, err := e.Extract(t.Context(), pageURL, "text/html", []byte(strings.Repeat("<div>", 600))); err == nil || !strings.Contains(err.Error(), "512") {
		t.Errorf("deep nesting: %v", err)
	}
	if _, err := e.Extract(t.Context(), pageURL, "image/png", []byte("\x89PNG\r\n\x1a\n")); !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "image/png") {
		t.Errorf("an image: %v", err)
	}
}

func TestKindOf(t *testing.T) {
	for _, c := range []struct {
		name, contentType, head string
		want                    Kind
	}{
		{"a", "Text/HTML; charset=utf-8", "", HTML},
		{"a", "", "<!DOCTYPE html>", HTML},
		{"a", "text/html", "Notice\x1b\x01 <p>text", HTML},
		{"a.txt", "text/plain", "<html> is a tag", Text},
		{"a.aspx", "text/html", "%PDF-1.7", PDF},
		{"a.PDF?v=2", "application/octet-stream", "", PDF},
		{"a.pdf", "application/pdf", "<html>Sign in", HTML},
		{"a.xlsx", "application/zip", "PK\x03\x04", XLSX},
		{"get", "application/octet-stream", "PK\x03\x04..[Content_Types].xml", DOCX},
		{"a.zip", "application/zip", "PK\x03\x04", Unsupported},
		{"a.txt", "text/plain", "\x00\x01\x02", Unsupported},
		{"a", "text/html", "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR", Unsupported},
		{"a.html", "application/json", "{}", Unsupported},
		{"a.doc", "application/msword", "", Unsupported},
	} {
		if got := KindOf("https://a.example/"+c.name, c.contentType, []byte(c.head)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestLanguage(t *testing.T) {
	for declared, want := range map[string]string{
		"EN-us": "en", "es_MX": "es", "spa": "es", "zh-Hant-TW": "zh", "Spanish": "es", "haw": "haw", "fr, en": "fr",
		"": "", "und": "", "x-default": "", "{{lang}}": "", "zz": "",
	} {
		if got := LanguageCode(declared); got != want {
			t.Errorf("LanguageCode(%q) = %q, want %q", declared, got, want)
		}
	}
	for text, want := range map[string]string{
		"Para solicitar un permiso de campamento, complete el formulario y envíelo a la oficina del parque con dos semanas de anticipación.": "es",
		"Vous pouvez demander un permis de camping en ligne ou au bureau du parc, au moins deux semaines avant la date de votre arrivée.":    "fr",
		"Bạn có thể xin giấy phép cắm trại trực tuyến hoặc tại văn phòng công viên ít nhất hai tuần trước khi đến.":                          "vi",
		"申请护照需要照片":            "zh",
		"여권을 신청하려면 사진이 필요합니다": "ko",
		"Salmonella enterica": "en",
		"Cerebellar ataxia, areflexia, pes cavus, optic atrophy, sensorineural deafness, dystonia, dysarthria, nystagmus, hypotonia": "en",
		"func (de *decoder) la(y int) { en := de.el[y] ; return en + y } var que = la ( y )":                                         "en",
		"Visit El Paso, Las Cruces and Santa Fe on the Camino Real de Tierra Adentro with the help of this guide.":                   "en",
	} {
		if got := detectLanguage("", text); got != want {
			t.Errorf("%q is taken for %s, want %s", text, got, want)
		}
	}
}

func FuzzHTML(f *testing.F) {
	f.Add(`<title>a</title><header><nav><a href=/a>b</a></nav></header><main><h1>c<span hidden>d</span></h1><pre>e` + "\n\x00" + `f</pre></main>`)
	f.Add(`<div id=content class=sidebar><h2><a href=#>x</a></h2><p>© y<footer><main>z`)
	f.Add("<p>Last updated: 1/2/2020\xff\ue000<meta http-equiv=refresh content='0;url=//'>")
	f.Fuzz(func(t *testing.T, source string) {
		if doc, err := New(Config{MaxText: 200}).Extract(t.Context(), pageURL, "text/html; charset=utf-8", []byte("<html>"+source)); err == nil {
			checkClean(t, doc.Page)
		}
	})
}
