package extract

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// chrome is the evidence that an element belongs to the site's frame rather than to the page.
type chrome uint8

const (
	notChrome   chrome = iota
	ifLinks            // a name that content uses too, such as "related": chrome if it is mostly links
	ifOutside          // a name such as "header": chrome outside the content, or if it is mostly links
	sidebar            // chrome, unless it is a box of prose within the content
	namedChrome        // a name such as "footer"
	hidden             // not shown to a visitor
	landmark           // a tag or role such as <nav>
)

// marks is what an element's own tag and attributes say about it.
type marks struct {
	chrome  chrome
	byID    bool  // it is within the content, and only its id makes it chrome
	main    bool  // <main> or role="main"
	named   bool  // called "content" or the like
	section bool  // what <section> was before there was one
	heading uint8 // 1 to 6, or 0
}

func markElement(n *html.Node, in within, controlled map[string]bool) marks {
	m := markTag(n, in)
	if n.DataAtom == atom.Html || n.DataAtom == atom.Body {
		return m // their classes describe the page's layout
	}
	var id, class string
	var isHidden, opens bool
	for _, a := range n.Attr {
		switch a.Key {
		case "id":
			id = a.Val
		case "class":
			class = a.Val
		case "role":
			opens = opens || a.Val == "tabpanel"
			m.addRole(a.Val, in)
		case "hidden":
			isHidden = isHidden || a.Val != "until-found"
		case "aria-hidden":
			isHidden = isHidden || a.Val == "true"
		case "style":
			isHidden = isHidden || hidesElement(a.Val)
		case "itemprop":
			m.named = m.named || a.Val == "articleBody"
		}
	}
	if in.pre {
		class, id = "", "" // a highlighter's classes name parts of the program
	}
	names := readNames(class)
	m.section = class == "section" || class == "chapter"
	m.named = m.named || isContentName(id, true) || isContentName(class, false)
	m.chrome = max(m.chrome, names.chrome)
	if m.heading > 0 && m.chrome < hidden || in.heading && m.chrome < sidebar {
		m.chrome = notChrome // "section-header" and the like
	} else if byID := readNames(id).chrome; byID > m.chrome && byID != hidden && (isContainer(n.DataAtom) || n.DataAtom == atom.A) {
		m.chrome, m.byID = byID, in.section || m.section
	}
	if m.chrome == sidebar && !in.section {
		m.chrome = namedChrome
	}
	// A closed accordion or tab is content that the visitor has not opened yet.
	if (isHidden || names.hidden) && !opens && !names.opens && !controlled[id] {
		m.chrome, m.byID = max(m.chrome, hidden), false
	}
	if n.DataAtom == atom.Button && !in.heading && !names.opens {
		m.chrome = landmark
	}
	if n.DataAtom == atom.A && isPageControl(n) {
		m.chrome = landmark
	}
	if m.main {
		m.chrome = notChrome
	}
	return m
}

func markTag(n *html.Node, in within) (m marks) {
	switch n.DataAtom {
	case atom.Main:
		m.main = true
	case atom.Nav, atom.Search, atom.Dialog:
		m.chrome = landmark
	case atom.Noscript:
		m.chrome = hidden
	case atom.Footer:
		if !in.quote {
			m.chrome = landmark
		}
	case atom.Header, atom.Aside:
		m.chrome = aside(in)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		m.heading = n.Data[1] - '0'
	}
	return m
}

// aside judges headers and asides, which inside an article hold its title, notes and call-outs.
func aside(in within) chrome {
	if in.section {
		return ifLinks
	}
	return namedChrome
}

func (m *marks) addRole(role string, in within) {
	switch strings.ToLower(strings.TrimSpace(role)) {
	case "main":
		m.main = true
	case "navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog":
		m.chrome = landmark
	case "complementary":
		m.chrome = max(m.chrome, aside(in))
	case "note", "doc-footnote":
		m.chrome = notChrome
	case "heading":
		m.heading = max(m.heading, 2)
	}
}

func hidesElement(style string) bool {
	for declaration := range strings.SplitSeq(strings.ToLower(style), ";") {
		property, value, _ := strings.Cut(declaration, ":")
		value = strings.TrimSpace(value)
		switch strings.TrimSpace(property) {
		case "display":
			if strings.HasPrefix(value, "none") {
				return true
			}
		case "visibility":
			if strings.HasPrefix(value, "hidden") {
				return true
			}
		case "left", "text-indent":
			if strings.HasPrefix(value, "-999") || strings.HasPrefix(value, "-10000") {
				return true
			}
		}
	}
	return false
}

// isPageControl reports a link that is really a button: a skip link, "Back to top", "Print", or a heading's ¶.
func isPageControl(a *html.Node) bool {
	href := attr(a, "href")
	if strings.HasPrefix(href, "javascript:") {
		return strings.Contains(href, "print(") || strings.Contains(href, "history.")
	}
	if !strings.Contains(href, "#") {
		return false
	}
	var scratch [64]byte
	text := textBuilder{buf: scratch[:0]}
	writeLinkText(&text, a)
	if text.len() > 60 {
		return false
	}
	switch label := strings.ToLower(text.String()); label {
	case "¶", "#", "§", "🔗", "top", "top of page", "back to top", "return to top", "go to top", "volver arriba":
		return true
	default:
		return strings.HasPrefix(label, "skip ") || strings.HasPrefix(label, "saltar ") || strings.HasSuffix(label, " to main content")
	}
}
