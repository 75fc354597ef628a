package extract

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"google.golang.org/protobuf/types/known/timestamppb"
)

func (e *Extractor) readHTML(doc *Document, file io.Reader, contentType string) error {
	decoded, err := charset.NewReader(file, contentType)
	if err != nil {
		return fmt.Errorf("read the HTML: %w", err)
	}
	// No script is run, so the links in <noscript> are ours to follow.
	root, err := html.ParseWithOptions(decoded, html.ParseOptionEnableScripting(false))
	if err != nil {
		return fmt.Errorf("parse the HTML: %w", err)
	}
	head := readHead(root)
	links := newResolver(doc.Page.Url, head.base)
	doc.Links = links.collect(head.links)
	layout := layOut(root, head.controlled)
	doc.Page.Body, doc.Page.Headings = mainContent(layout)
	head.describe(doc, links, e.config.Agent)
	doc.Page.Updated = cmp.Or(doc.Page.Updated, printedDate(layout.text.buf))
	return nil
}

var lastUpdated = regexp.MustCompile(`(?i)^(?:(?:page |date )?last (?:updated|modified|reviewed)|última actualización)(?: on)?:? (.{0,25}\d{4}(?:-\d\d-\d\d)?)`)

// printedDate returns the date of the last line such as "Last updated: May 1, 2024", or nil.
func printedDate(text []byte) (date *timestamppb.Timestamp) {
	for line := range bytes.Lines(text) {
		if len(line) > 100 || bytes.IndexByte([]byte("LlPD\xc3"), line[0]) < 0 {
			continue
		}
		if m := lastUpdated.FindSubmatch(line); m != nil {
			date = cmp.Or(timestamp(string(m[1])), date)
		}
	}
	return date
}

// attr returns the value of an element's attribute, or "".
func attr(n *html.Node, key string) string {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val
		}
	}
	return ""
}

// hasWord reports whether a list such as rel's holds the word, in any letter case.
func hasWord(list, word string) bool {
	for w := range strings.FieldsSeq(list) {
		if strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}
