package extract

import (
	"fmt"
	"io"

	"golang.org/x/net/html/charset"
)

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
	return nil
}
