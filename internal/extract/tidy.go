package extract

import (
	"slices"
	"strings"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Limits on the fields other than the body, in bytes or values. They keep a page's size in hand, and
// are far above what a real page has.
const (
	maxTitle       = 500
	maxDescription = 2000
	maxHeading     = 300
	maxHeadings    = 1000
	maxFacet       = 200
	maxFacets      = 100
)

// Tidy brings a page's text to the form in which it is indexed, whatever its source: clean, within the
// limits, with facets in lower case and a language. It reports whether the body was cut to maxText bytes.
func Tidy(p *musterv1.Page, maxText int) (truncated bool) {
	body := textBuilder{buf: make([]byte, 0, len(p.Body))}
	body.writeLines(p.Body)
	if truncated = body.len() > maxText; truncated {
		p.Body = shorten(string(body.buf[:maxText+1]), maxText)
	} else if string(body.buf) != p.Body {
		p.Body = body.String()
	}
	p.Title = oneLine(p.Title, maxTitle)
	p.Description = oneLine(p.Description, maxDescription)

	var headings []string
	for _, h := range p.Headings {
		if h = oneLine(h, maxHeading); h != "" && len(headings) < maxHeadings {
			headings = append(headings, h)
		}
	}
	p.Headings = headings
	for _, facet := range []*[]string{&p.Tags, &p.Audience, &p.ContentType, &p.Custom1, &p.Custom2, &p.Custom3} {
		*facet = tidyFacet(*facet)
	}
	if p.Language = LanguageCode(p.Language); p.Language == "" {
		p.Language = detectLanguage(p.Title, p.Body)
	}
	return truncated
}

func tidyFacet(values []string) []string {
	var kept []string
	for _, v := range values {
		v = oneLine(strings.ToLower(v), maxFacet)
		if v != "" && len(kept) < maxFacets && !slices.Contains(kept, v) {
			kept = append(kept, v)
		}
	}
	return kept
}

// splitList splits keywords at commas and semicolons.
func splitList(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r == ';' })
}
