package extract

import (
	"fmt"
	"io"
	"regexp"

	"golang.org/x/net/html/charset"
)

// textHeading is a short first line that stands apart.
var textHeading = regexp.MustCompile(`^\s*(\S[^\r\n]{0,99})\r?\n[ \t=-]*\r?\n`)

// readText reads plain text, which has no title.
func (e *Extractor) readText(doc *Document, file io.Reader, contentType string) error {
	decoded, err := charset.NewReader(file, contentType)
	if err != nil {
		return fmt.Errorf("read the text: %w", err)
	}
	text, err := io.ReadAll(decoded)
	if err != nil {
		return fmt.Errorf("read the text: %w", err)
	}
	doc.Page.Body = string(text)
	if heading := textHeading.FindSubmatch(text); heading != nil {
		doc.Page.Headings = []string{string(heading[1])}
	}
	return nil
}
