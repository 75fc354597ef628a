package sitemap

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/muster-search/muster/internal/dates"
)

const (
	maxDepth = 64
	maxValue = 16 << 10 // bytes of a URL or a date
)

// parseXML reads the four XML formats as one: a list of entries whose children give a URL and a date.
// Namespaces are so often wrong that they only serve to tell an entry's own children from an extension's.
func parseXML(r io.Reader, emit func(Entry) bool) error {
	d := xml.NewDecoder(r)
	d.Strict = false // a bare & in a URL is the commonest fault
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return r, nil // UTF-16 is decoded already
		}
		return charset.NewReaderLabel(label, r)
	}
	var (
		entryTag string
		depth    int
		current  *entry
	)
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && entryTag == "" {
			return errNotSitemap
		} else if err != nil {
			return fmt.Errorf("read the sitemap: %w", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			name := strings.ToLower(t.Name.Local)
			switch depth++; {
			case depth > maxDepth:
				return fmt.Errorf("the sitemap is nested deeper than the limit of %d", maxDepth)
			case depth == 1:
				if entryTag = entryTagOf(name); entryTag == "" {
					return fmt.Errorf("%w: it starts with <%.40s>", errNotSitemap, name)
				}
			case current != nil:
				current.open(t, depth)
			case name == entryTag || depth == 2 && (name == "url" || name == "sitemap"):
				current = &entry{name: t.Name, depth: depth, values: map[string]string{}}
			}
		case xml.CharData:
			if current != nil {
				current.addText(t, depth)
			}
		case xml.EndElement:
			if current != nil && depth == current.depth {
				if e := current.finish(); e.URL != "" && !emit(e) {
					return nil
				}
				current = nil
			}
			// Caches append notes to a file, so whatever follows the root is ignored.
			if depth--; depth == 0 {
				return nil
			}
		}
	}
}

func entryTagOf(root string) string {
	switch root {
	case "urlset":
		return "url"
	case "sitemapindex":
		return "sitemap"
	case "rss", "rdf":
		return "item"
	case "feed":
		return "entry"
	}
	return ""
}

// An entry is a <url>, <sitemap>, <item> or <entry> being read.
type entry struct {
	name   xml.Name
	depth  int
	child  string            // the open child, if its text is wanted
	values map[string]string // by child; "" holds the entry's own text
}

func (e *entry) open(t xml.StartElement, depth int) {
	if depth != e.depth+1 {
		return
	}
	e.child = ""
	switch name := strings.ToLower(t.Name.Local); name {
	case "loc", "link", "guid":
		if t.Name.Space != e.name.Space || strings.TrimSpace(e.values[name]) != "" {
			return
		}
		e.child = name
		var href, rel string
		for _, a := range t.Attr {
			switch a.Name.Local {
			case "href":
				href = a.Value
			case "rel":
				rel = a.Value
			}
		}
		if rel == "" || rel == "alternate" {
			e.values[name] = href
		}
	case "lastmod", "updated", "pubdate", "published", "date":
		e.child, e.values[name] = name, ""
	}
}

func (e *entry) addText(text []byte, depth int) {
	key := e.child
	if depth == e.depth {
		key = ""
	} else if depth > e.depth+1 || key == "" {
		return
	}
	if len(e.values[key]) <= maxValue {
		e.values[key] += string(text[:min(len(text), maxValue)])
	}
}

func (e *entry) finish() Entry {
	value := func(key string) string { return strings.TrimSpace(e.values[key]) }
	result := Entry{URL: cmp.Or(value("loc"), value("link")), IsSitemap: strings.EqualFold(e.name.Local, "sitemap")}
	for _, key := range []string{"guid", ""} {
		if result.URL == "" && isAbsolute(value(key)) {
			result.URL = value(key)
		}
	}
	if date := cmp.Or(value("lastmod"), value("updated"), value("pubdate"), value("published"), value("date")); date != "" {
		result.Modified, _ = dates.Parse(date) // an unclear date is no reason to lose the page
	}
	return result
}
