package extract

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// newExtractor keeps the compiled PDF engine between tests and runs: compiling it takes seconds, and
// many more under the race detector.
func newExtractor(t testing.TB, config Config) *Extractor {
	t.Helper()
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = t.TempDir()
	}
	config.CacheDir = filepath.Join(dir, "muster", "test-pdf-engine")
	if config.Timeout == 0 {
		config.Timeout = time.Hour // a loaded machine must not fail a test
	}
	e := New(config)
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

// A testPDF is a one-page file. Its objects are numbered from 7.
type testPDF struct {
	content, info, catalog, trailer string
	objects                         []string
}

func pdfStream(dict, data string) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(data)) // a Buffer cannot fail
	_ = w.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", dict, packed.Len(), &packed)
}

func (p testPDF) bytes() []byte {
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R" + p.catalog + ">>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>/XObject<</X 7 0 R>>>>>>",
		pdfStream("", p.content),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/fi]>>>>",
		"<<" + p.info + ">>",
	}, p.objects...)
	file, table := "%PDF-1.7\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size %d/Root 1 0 R/Info 6 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, p.trailer, len(file))
}

// printed draws lines in one size of type, from the height y down.
func printed(size, y int, lines ...string) string {
	return fmt.Sprintf("BT /F %d Tf %d TL 72 %d Td (%s) Tj ET\n", size, size+2, y, strings.Join(lines, ") Tj T* ("))
}

// endlessPDF draws a form that draws another ten times, and so on twelve deep.
func endlessPDF() []byte {
	p := testPDF{content: "/X Do"}
	for i := range 12 {
		dict := fmt.Sprintf("/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>", 8+i)
		p.objects = append(p.objects, pdfStream(dict, strings.Repeat("/X Do\n", 10)))
	}
	return p.bytes()
}

const pdfURL = "https://www.parks.example/forms/Permit%20form.pdf"

func TestPDF(t *testing.T) {
	e := newExtractor(t, Config{PDFMemory: 32 << 20})
	read := func(t *testing.T, p testPDF) *Document {
		t.Helper()
		doc, err := e.Extract(t.Context(), pdfURL, "application/pdf", p.bytes())
		if err != nil {
			t.Fatal(err)
		}
		checkClean(t, doc.Page)
		return doc
	}
	text := printed(10, 600, "Apply by mail.")

	t.Run("properties", func(t *testing.T) {
		p := read(t, testPDF{content: text, catalog: "/Lang(es-MX)",
			info: "/Title(Permit)/Subject(How to apply)/Keywords(Fees; Camping)/CreationDate(D:20200102)/ModDate(D:20240131093000-05'00')"}).Page
		got := fmt.Sprint(p.Title, "|", p.Description, "|", p.Tags, p.Language, "|", p.MimeType, "|", p.Created.AsTime(), "|", p.Updated.AsTime())
		if want := "Permit|How to apply|[fees camping]es|application/pdf|2020-01-02 00:00:00 +0000 UTC|2024-01-31 14:30:00 +0000 UTC"; got != want {
			t.Errorf("got %s", got)
		}
	})
	t.Run("ligatures and line ends", func(t *testing.T) {
		got := read(t, testPDF{content: printed(10, 600, `Your bene\001ts depend on eligi-`, "bility for long-", "term care from a non-", "Federal office", "for a long term.", "Next.")})
		if want := "Your benefits depend on eligibility for long-term care from a non-Federal office for a long term.\nNext."; got.Page.Body != want {
			t.Errorf("got %q", got.Page.Body)
		}
	})
	t.Run("titles", func(t *testing.T) {
		heading := printed(30, 750, "DRAFT") + printed(20, 700, "Backcountry permit", "rules")
		for _, c := range []struct{ title, content, want string }{
			{"Microsoft Word - x.doc", heading + text, "Backcountry permit rules"},
			{"final_v2.docx", heading + printed(10, 640, "SUBJECT: New fees") + text, "New fees"},
			{"Untitled", text, "Permit form.pdf"},
			{"I-9", heading + text, "I-9"},
		} {
			if doc := read(t, testPDF{content: c.content, info: "/Title(" + c.title + ")"}); doc.Page.Title != c.want || doc.Untitled != (c.content == text) {
				t.Errorf("%s: got %q, untitled %v", c.title, doc.Page.Title, doc.Untitled)
			}
		}
	})
	t.Run("dynamic forms", func(t *testing.T) {
		xfa := "/AcroForm<</Fields[]/XFA 7 0 R>>"
		form := []string{pdfStream("", "<xdp/>")}
		for _, p := range []testPDF{
			{content: printed(10, 600, "Espere..."), catalog: xfa + "/NeedsRendering true", objects: form},
			{content: printed(10, 600, "Please wait...", "If this message is not eventually replaced, upgrade your reader.")},
		} {
			p.info = "/Title(Form 12)"
			if doc := read(t, p); !doc.Placeholder || doc.Page.Body != "" || doc.Page.Title != "Form 12" {
				t.Errorf("got %+v", doc)
			}
		}
		if doc := read(t, testPDF{content: text, catalog: xfa, objects: form}); doc.Placeholder || doc.Page.Body != "Apply by mail." {
			t.Errorf("a static form: got %+v", doc)
		}
	})
	t.Run("failures", func(t *testing.T) {
		locked := "/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(" + strings.Repeat("o", 32) + ")/U(" + strings.Repeat("u", 32) + ")>>/ID[(a)(a)]"
		for _, c := range []struct {
			file []byte
			want string
		}{
			{testPDF{content: "0 0 9 9 re f"}.bytes(), "has no text"},
			{testPDF{content: "BT /F 10 Tf [(never closed) 5 "}.bytes(), "has no text"},
			{testPDF{content: text}.bytes()[:60], "damaged"},
			{testPDF{content: text, trailer: locked}.bytes(), "password"},
			{endlessPDF(), "limit of 32 MiB"},
		} {
			if _, err := e.Extract(t.Context(), pdfURL, "", c.file); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want %q", err, c.want)
			}
		}
		read(t, testPDF{content: text}) // the engine is none the worse
	})
}

func TestPDFIsInterrupted(t *testing.T) {
	e := newExtractor(t, Config{Timeout: 50 * time.Millisecond, PDFMemory: 1 << 30})
	if _, err := e.Extract(t.Context(), pdfURL, "", endlessPDF()); err == nil || !strings.Contains(err.Error(), "limit of 50ms") {
		t.Errorf("past the time limit: %v", err)
	}

	e.config.Timeout = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := e.Extract(ctx, pdfURL, "", endlessPDF()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("past the caller's deadline: %v", err)
	}

	// An engine that has stopped, as an idle one does, starts again.
	if err := e.pdf.close(); err != nil {
		t.Fatal(err)
	}
	e.config.MaxText = 8
	doc, err := e.Extract(t.Context(), pdfURL, "", testPDF{content: printed(10, 600, "Apply by mail.")}.bytes())
	if err != nil || !doc.Truncated || !slices.Equal(strings.Fields(doc.Page.Body), []string{"Apply", "by"}) {
		t.Errorf("after a restart: %+v, %v", doc, err)
	}
}
