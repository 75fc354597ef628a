package shard

import (
	"net/url"
	"path"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// fieldTexts returns the text of each indexed field.
func fieldTexts(page *musterv1.Page) [rank.Fields]string {
	return [...]string{
		rank.Title:       page.GetTitle(),
		rank.Headings:    strings.Join(page.GetHeadings(), "\n"),
		rank.Description: page.GetDescription(),
		rank.URL:         urlText(page.GetUrl()),
		rank.Body:        page.GetBody(),
	}
}

// urlText returns the part of a URL that says what the page is about. The host is left out, or every
// page of www.cancer.gov would match "cancer".
func urlText(pageURL string) string {
	text := barePath(weburl.Path(pageURL))
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// barePath drops a path's query, its file type and a closing "index".
func barePath(text string) string {
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	if extension := path.Ext(text); len(extension) <= len(".shtml") {
		text = strings.TrimSuffix(text, extension)
	}
	return strings.TrimSuffix(text, "/index")
}

// codeSpacer stands before each code at the end of a field, so that no phrase runs through two.
// The analyzer never gives it as a word.
const codeSpacer = " + "

// codeAt tells which of a field's codes is at an offset past the field's words.
func codeAt(offset, words int) int {
	return (offset - words) / 2
}

func packCodes(codes []analysis.Code) []uint32 {
	packed := make([]uint32, len(codes))
	last := 0
	for i, code := range codes {
		packed[i], last = uint32((code.First-last)*analysis.MaxCodeParts+code.Parts-1), code.First
	}
	return packed
}

// unpackCodes gives the places of the codes, without their words.
func unpackCodes(packed []uint32) []analysis.Code {
	codes := make([]analysis.Code, len(packed))
	first := 0
	for i, code := range packed {
		first += int(code / analysis.MaxCodeParts)
		codes[i] = analysis.Code{First: first, Parts: int(code%analysis.MaxCodeParts) + 1}
	}
	return codes
}
