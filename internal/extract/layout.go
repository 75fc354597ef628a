package extract

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A layout is all of a page's text, and where in it the elements that matter lie.
type layout struct {
	text  textBuilder
	boxes []box // in document order, so that a box's descendants follow it

	controlled             map[string]bool
	links, linkText, icons int // running totals
}

// A box is an element that holds text.
type box struct {
	span
	marks
	tag             atom.Atom
	next            int // the index of the first box that is not inside this one
	links, linkText int // the number of links inside, and the bytes of their text
	icons           int // the number of links without text
}

// A span is a range of bytes in a layout's text.
type span struct{ start, end int }

func (s span) size() int { return s.end - s.start }

func (s span) holds(t span) bool { return t.size() > 0 && s.start <= t.start && t.end <= s.end }

// prose returns the bytes of text outside links, leaving out a separator for each link.
func (b *box) prose() int { return max(0, b.size()-b.linkText-3*b.links) }

// within says what kinds of element enclose a node.
type within struct{ pre, link, heading, section, quote bool }

func layOut(root *html.Node, controlled map[string]bool) *layout {
	l := &layout{controlled: controlled}
	l.children(root, within{})
	return l
}

func (l *layout) children(parent *html.Node, in within) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			l.text.add(n.Data, in.pre)
		case n.Type == html.ElementNode && !isTextless(n):
			separate(&l.text, n)
			l.element(n, in)
			separate(&l.text, n)
		}
	}
}

func (l *layout) element(n *html.Node, in within) {
	if n.FirstChild == nil && n.DataAtom != atom.A {
		return
	}
	b := box{tag: n.DataAtom, marks: markElement(n, in, l.controlled)}
	b.start = l.text.len()
	links, linkText, icons, index := l.links, l.linkText, l.icons, len(l.boxes)
	matters := b.marks != marks{} || isContainer(n.DataAtom)
	if matters {
		l.boxes = append(l.boxes, b)
	}

	isLink := n.DataAtom == atom.A && !in.link && attr(n, "href") != ""
	in.link = in.link || isLink
	in.heading = in.heading || b.heading > 0
	switch n.DataAtom {
	case atom.Pre:
		in.pre = true
	case atom.Article, atom.Section:
		in.section = true
	case atom.Blockquote, atom.Figure:
		in.quote = true
	}
	in.section = in.section || b.main || b.named || b.section
	l.children(n, in)

	b.end = l.text.len()
	if isLink && b.size() > 0 {
		l.links++
		l.linkText += b.size()
	} else if isLink {
		l.icons++
	}
	switch {
	case !matters:
	case b.size() == 0:
		l.boxes = l.boxes[:index]
	default:
		b.next, b.links, b.linkText, b.icons = len(l.boxes), l.links-links, l.linkText-linkText, l.icons-icons
		l.boxes[index] = b
	}
}

// isTextless reports an element whose content a browser does not show as text.
func isTextless(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Select, atom.Datalist, atom.Textarea,
		atom.Iframe, atom.Noframes, atom.Noembed, atom.Object, atom.Canvas, atom.Audio, atom.Video, atom.Rp, atom.Annotation:
		return true
	}
	return false
}

// isContainer reports an element that could be a menu without saying so.
func isContainer(tag atom.Atom) bool {
	switch tag {
	case atom.Div, atom.Ul, atom.Ol, atom.Table, atom.Tr, atom.Td, atom.P, atom.Center:
		return true
	}
	return false
}

// separate keeps an element's text from running into its neighbours', unless a browser would join them.
func separate(text *textBuilder, n *html.Node) {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Main,
		atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul:
		text.lineBreak()
	case atom.Td, atom.Th, atom.Button, atom.Label, atom.Img, atom.Input, atom.Rt, 0: // 0 is a custom element
		text.space()
	case atom.A:
		if n.PrevSibling != nil && n.PrevSibling.DataAtom == atom.A && n.PrevSibling.FirstChild != nil {
			text.space()
		}
	case atom.Sup:
		// A footnote's number is no part of the word before it, but the "st" of 1st is.
		if text.len() > 0 && text.buf[text.len()-1] > '9' && n.FirstChild != nil && (n.FirstChild.Type != html.TextNode || n.FirstChild.Data < "A") {
			text.space()
		}
	}
}
