package extract

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/muster-search/muster/internal/dates"
)

// A refresh after more seconds than this is a session's time-out, not a redirect.
const maxRefreshSeconds = 30

var refreshPattern = regexp.MustCompile(`(?i)^\s*([\d.]*)\s*[;, ]\s*(?:url\s*=\s*)?['"]?([^'"]+)`)

// head is what a page says about itself. It is gathered from the whole tree, because one stray
// character in <head> moves the rest of it to <body>.
type head struct {
	title, lang, base, canonical, refresh string

	meta       map[string][]string // by lower-case name or property
	links      []*html.Node
	controlled map[string]bool // the ids that a button opens and closes
}

func readHead(root *html.Node) *head {
	h := &head{meta: map[string][]string{}, controlled: map[string]bool{}}
	h.visit(root)
	return h
}

func (h *head) visit(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode || n.Namespace != "" || n.DataAtom == atom.Template {
			continue
		}
		switch n.DataAtom {
		case atom.Html, atom.Body, atom.Main:
			h.lang = cmp.Or(attr(n, "lang"), attr(n, "xml:lang"), h.lang)
		case atom.Title:
			if h.title == "" && n.FirstChild != nil {
				h.title = oneLine(n.FirstChild.Data, maxTitle)
			}
		case atom.Base:
			h.base = cmp.Or(h.base, attr(n, "href"))
		case atom.Meta:
			h.addMeta(n)
		case atom.Link:
			if rel := attr(n, "rel"); hasWord(rel, "canonical") {
				h.canonical = cmp.Or(h.canonical, attr(n, "href"))
			} else if hasWord(rel, "next") || hasWord(rel, "alternate") && attr(n, "hreflang") != "" {
				h.links = append(h.links, n)
			}
		case atom.A, atom.Area, atom.Frame, atom.Iframe:
			h.links = append(h.links, n)
		}
		for id := range strings.FieldsSeq(attr(n, "aria-controls")) {
			h.controlled[id] = true
		}
		h.visit(n)
	}
}

func (h *head) addMeta(n *html.Node) {
	content := strings.TrimSpace(attr(n, "content"))
	if content == "" {
		return
	}
	for _, key := range [...]string{"name", "property", "itemprop", "http-equiv"} {
		switch name := strings.ToLower(strings.TrimSpace(attr(n, key))); {
		case name == "refresh":
			// In <noscript> it leads to a page that asks for JavaScript.
			if key == "http-equiv" && n.Parent.DataAtom != atom.Noscript {
				h.refresh = cmp.Or(h.refresh, content)
			}
		case name != "":
			h.meta[name] = append(h.meta[name], content)
		}
	}
}

// describe fills in all but the page's body, headings and links.
func (h *head) describe(doc *Document, links *resolver, agent string) {
	p := doc.Page
	p.Title = h.bestTitle(p.Headings)
	p.Description = h.first("og:description", "description", "dc.description", "dcterms.description", "twitter:description")
	p.Language = cmp.Or(LanguageCode(h.lang), LanguageCode(h.first("content-language", "dc.language", "dcterms.language", "language", "og:locale")))
	p.Created = h.date("article:published_time", "dc.date", "dc.date.created", "dcterms.created", "dcterms.issued", "dcterms.date", "datepublished", "date")
	p.Updated = h.date("article:modified_time", "og:updated_time", "dcterms.modified", "dc.date.modified", "datemodified", "last-modified")
	p.Tags = h.list("dc.subject", "dcterms.subject", "dcterms.keywords", "keywords", "article:tag", "article:section")
	p.Audience = h.list("dcterms.audience")
	p.ContentType = h.list("dc.type", "dcterms.type", "og:type")
	p.Custom1, p.Custom2, p.Custom3 = h.list("searchgov_custom1"), h.list("searchgov_custom2"), h.list("searchgov_custom3")
	p.ThumbnailUrl = links.other(h.first("og:image", "twitter:image"))

	doc.Canonical = links.other(h.canonical)
	if m := refreshPattern.FindStringSubmatch(h.refresh); m != nil {
		if seconds, _ := strconv.ParseFloat(m[1], 64); seconds <= maxRefreshSeconds {
			doc.Refresh = links.other(m[2])
		}
	}
	for _, name := range []string{"robots", strings.ToLower(agent)} {
		for _, directive := range h.list(name) {
			none := strings.EqualFold(strings.TrimSpace(directive), "none") // not "max-image-preview: none"
			doc.NoIndex = doc.NoIndex || none || hasWord(directive, "noindex")
			doc.NoFollow = doc.NoFollow || none || hasWord(directive, "nofollow")
		}
	}
	doc.NotFound = saysNotFound(h.title) || saysNotFound(p.Title) ||
		len(p.Body) < 500 && (saysNotFound(p.Body) || len(p.Headings) > 0 && saysNotFound(p.Headings[0]))
}

// bestTitle chooses between <title> and og:title. Templates often give every page the same value for one
// of them, so the one that repeats the first heading wins; otherwise the longer does.
func (h *head) bestTitle(headings []string) string {
	title, social := h.title, oneLine(h.first("og:title"), maxTitle)
	if len(headings) > 0 {
		if inTitle, inSocial := strings.Contains(title, headings[0]), strings.Contains(social, headings[0]); inTitle && !inSocial {
			return title
		} else if inSocial && !inTitle {
			return social
		}
	}
	if len(social) > len(title) {
		return social
	}
	return cmp.Or(title, h.first("dc.title", "dcterms.title"))
}

func (h *head) first(names ...string) string {
	for _, name := range names {
		if values := h.meta[name]; len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

func (h *head) list(names ...string) []string {
	var all []string
	for _, name := range names {
		for _, value := range h.meta[name] {
			all = append(all, splitList(value)...)
		}
	}
	return all
}

// date returns the first of the named values that is clearly a date.
func (h *head) date(names ...string) *timestamppb.Timestamp {
	for _, name := range names {
		if t := timestamp(h.first(name)); t != nil {
			return t
		}
	}
	return nil
}

// timestamp returns nil for text that is not clearly a date.
func timestamp(s string) *timestamppb.Timestamp {
	if s == "" {
		return nil
	}
	t, err := dates.Parse(s)
	if err != nil {
		return nil
	}
	return timestamppb.New(t)
}
