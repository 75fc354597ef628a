package extract

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// zipped returns an Office file that starts from the part main.
func zipped(t testing.TB, main string, parts map[string]string) []byte {
	t.Helper()
	parts["_rels/.rels"] = rels("officeDocument", "/"+main, "core-properties", "docProps/core.xml")
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, err := w.Create(name)
		if err == nil {
			_, err = part.Write([]byte(parts[name]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// rels takes pairs of kind and target, and gives them the ids r0, r1 and so on.
func rels(pairs ...string) string {
	s := "<Relationships>"
	for i := 0; i < len(pairs); i += 2 {
		s += fmt.Sprintf(`<Relationship Id="r%d" Type="http://schemas.example/%s" Target="%s"/>`, i/2, pairs[i], pairs[i+1])
	}
	return s + "</Relationships>"
}

const officeURL = "https://www.parks.example/file.docx"

func checkOffice(t *testing.T, file []byte, kind Kind, title, body string) *Document {
	t.Helper()
	doc, err := New(Config{}).Extract(t.Context(), officeURL, "", file)
	if err != nil {
		t.Fatal(err)
	}
	if p := doc.Page; p.MimeType != kind.MediaType() || p.Title != title || p.Body != body {
		t.Errorf("got %s %q %q", p.MimeType, p.Title, p.Body)
	}
	return doc
}

func TestDOCX(t *testing.T) {
	doc := checkOffice(t, zipped(t, "word/document.xml", map[string]string{
		"word/_rels/document.xml.rels": rels("styles", "styles.xml", "footnotes", "footnotes.xml"),
		"word/styles.xml":              `<w:styles><w:style w:styleId="Ttulo1"><w:name w:val="heading 1"/></w:style></w:styles>`,
		"word/footnotes.xml":           `<w:footnotes><w:p><w:r><w:t>A note.</w:t></w:r></w:p></w:footnotes>`,
		"docProps/core.xml":            `<cp:c><dc:title>Document1</dc:title><cp:keywords>a, b</cp:keywords><dcterms:modified>2024-01-31T00:00:00Z</dcterms:modified></cp:c>`,
		"word/document.xml": "\ufeff" + `<?xml version="1.0" encoding="UTF-8"?><w:document>
			<w:p><w:pPr><w:pStyle w:val="Ttulo1"/></w:pPr><w:r><w:t>Fire </w:t></w:r><w:r><w:t>rules</w:t></w:r></w:p>
			<w:p><w:r><w:t>Form I</w:t><w:noBreakHyphen/><w:t>9</w:t><w:tab/><w:t>is</w:t></w:r>
			  <w:del><w:r><w:delText>not</w:delText></w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r>
			  <w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r><w:r><w:t> due</w:t></w:r></w:p>
			<mc:Choice><w:p><w:r><w:t>Box</w:t></w:r></w:p></mc:Choice><mc:Fallback><w:p><w:r><w:t>Box</w:t></w:r></w:p></mc:Fallback></w:document>`,
	}), DOCX, "Fire rules", "Fire rules\nForm I-9 is due\nBox\nA note.")
	if p := doc.Page; !slices.Equal(p.Tags, []string{"a", "b"}) || p.Updated.AsTime().Format(time.DateOnly) != "2024-01-31" {
		t.Errorf("got %v", p)
	}
}

func TestXLSX(t *testing.T) {
	checkOffice(t, zipped(t, "xl/workbook.xml", map[string]string{
		"xl/_rels/workbook.xml.rels": rels("worksheet", "a.xml", "worksheet", "b.xml", "sharedStrings", "s.xml", "styles", "styles.xml"),
		"xl/workbook.xml":            `<workbook><sheet name="Fees" r:id="r0"/><sheet name="Drafts" state="hidden" r:id="r1"/></workbook>`,
		"xl/s.xml":                   `<sst><si><t>Site</t></si><si><r><t>Te</t></r><r><t>nt_x000D_pitch</t></r><rPh><t>x</t></rPh></si></sst>`,
		"xl/styles.xml": `<s><numFmt numFmtId="164" formatCode="0 &quot;days&quot;"/><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
			<cellXfs><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></s>`,
		"xl/a.xml": `<worksheet><row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>Price</t></is></c><c t="s"><v>9</v></c></row>
			<row><c t="s"><v>1</v></c><c s="0"><f>A1+1</f><v>12.100000000000001</v></c><c s="1"><v>45322</v></c><c t="e"><v>#REF!</v></c></row></worksheet>`,
		"xl/b.xml": `<worksheet><row><c><v>7</v></c></row></worksheet>`,
	}), XLSX, "file.docx", "Fees\nSite Price\nTent pitch 12.1 2024-01-31")
}

func TestPPTX(t *testing.T) {
	checkOffice(t, zipped(t, "ppt/presentation.xml", map[string]string{
		"ppt/_rels/presentation.xml.rels": rels("slide", "slides/1.xml", "slide", "slides/2.xml"),
		"ppt/presentation.xml":            `<p:p><p:sldId id="256" r:id="r1"/><p:sldId id="257" r:id="r0"/></p:p>`,
		"ppt/slides/2.xml":                `<p:sld><p:sp><p:ph type="ctrTitle"/><a:p><a:t>Trail</a:t><a:br/><a:t>plan</a:t></a:p></p:sp></p:sld>`,
		"ppt/slides/1.xml":                `<p:sld><p:sp><a:p><a:t>Costs</a:t><a:fld type="slidenum"><a:t>2</a:t></a:fld></a:p></p:sp></p:sld>`,
		"ppt/slides/_rels/1.xml.rels":     rels("notesSlide", "../notes/1.xml"),
		"ppt/notes/1.xml":                 `<p:notes><a:p><a:t>Mention bridges.</a:t></a:p></p:notes>`,
		"docProps/core.xml":               `<c><title>PowerPoint Presentation</title></c>`,
	}), PPTX, "Trail plan", "Trail plan\nCosts\nMention bridges.")
}

func docx(t testing.TB, document string) []byte {
	return zipped(t, "word/document.xml", map[string]string{"word/document.xml": document})
}

func TestOfficeFailures(t *testing.T) {
	sound := docx(t, "<p><t>Text</t></p>")
	longNames := map[string]string{}
	for i := range 80 {
		longNames[fmt.Sprint(i, strings.Repeat("n", 60_000))] = ""
	}
	for want, file := range map[string][]byte{
		"has no text":                  docx(t, "<p/>"),
		"damaged":                      sound[:len(sound)/2],
		"password":                     []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
		"unexpected EOF":               docx(t, "<p><t>Text</t>"),
		"invalid character entity":     docx(t, `<!DOCTYPE p [<!ENTITY a "b">]><p><t>&a;</t></p>`),
		"deeper than the limit of 256": docx(t, strings.Repeat("<p>", 300)),
		"one tag or text is over":      docx(t, `<t a="`+strings.Repeat("a", maxToken+100_000)+`"/>`),
		"list of parts is over":        zipped(t, "word/document.xml", longNames),
		"no Word, Excel or PowerPoint": zipped(t, "visio/a.xml", map[string]string{"visio/a.xml": "<a/>"}),
	} {
		if _, err := New(Config{}).Extract(t.Context(), officeURL, "", file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOfficeLimits(t *testing.T) {
	file := docx(t, "<d>"+strings.Repeat("<p><t>Some words.</t></p>", 1000)+"</d>")
	if doc, err := New(Config{MaxText: 16}).Extract(t.Context(), officeURL, "", file); err != nil || !doc.Truncated || doc.Page.Body != "Some words.\nSome" {
		t.Errorf("past the text limit: %+v, %v", doc, err)
	}
	if _, err := New(Config{Timeout: -time.Second}).Extract(t.Context(), officeURL, "", file); err == nil || !strings.Contains(err.Error(), "took longer") {
		t.Errorf("past the time limit: %v", err)
	}
	// The file has inflated almost to the limit in earlier parts.
	f := &officeFile{inflated: maxInflated - 100, maxText: DefaultMaxText}
	if err := f.stream(t.Context(), strings.NewReader(strings.Repeat("<a/>", 10_000)), visitor{}); err == nil || !strings.Contains(err.Error(), "inflates to more") {
		t.Errorf("past the size limit: %v", err)
	}
}

func FuzzOfficeXML(f *testing.F) {
	f.Add(`<p><pStyle val="Title"/><t>a</t><sheet r:id="r0"/><sldId r:id="r0"/><si><t>b</t></si><c t="s"><v>0</v></c><sp><ph type="title"/></sp></p>`)
	f.Fuzz(func(t *testing.T, source string) {
		for _, dir := range []string{"word", "xl", "ppt"} {
			file := zipped(t, dir+"/a.xml", map[string]string{
				dir + "/a.xml": source, "docProps/core.xml": source, dir + "/_rels/a.xml.rels": rels("sharedStrings", "a.xml", "styles", "a.xml"),
			})
			if doc, err := New(Config{}).Extract(t.Context(), officeURL, "", file); err == nil {
				checkClean(t, doc.Page)
			}
		}
	})
}
