package extract

import (
	"bytes"
	"strings"

	"golang.org/x/net/html/atom"
)

// A sifter decides which of a layout's boxes are the page's own content.
//
// It errs towards keeping text: a name or a link count can mislead, so whatever holds the content is
// never cut, and a list of links is taken for a menu only where menus stand.
type sifter struct {
	*layout
	cut []bool // by box

	content span // what the page calls its content, if anything
	title   span // the page's own heading
	prose   int  // bytes outside links on the whole page
}

// mainContent returns a page's text without its chrome, and the headings in that text.
func mainContent(l *layout) (body string, headings []string) {
	s := &sifter{layout: l, cut: make([]bool, len(l.boxes)), prose: l.text.len() - l.linkText - 3*l.links}
	whole := span{0, l.text.len()}

	s.content = s.findContent()
	s.title = s.findTitle(whole)
	s.sift(s.isChrome)
	root := s.findMain(whole)
	if root == whole {
		s.cutUnnamedMenus(whole)
	}
	for i := range s.kept {
		if b := &s.boxes[i]; b.heading > 0 && root.holds(b.span) && len(headings) < maxHeadings {
			if h := s.textOf(b.span, i+1); h != "" {
				headings = append(headings, strings.ReplaceAll(h, "\n", " "))
			}
		}
	}
	return s.textOf(root, 0), headings
}

// kept yields the index of each box that is not cut, nor inside one that is.
func (s *sifter) kept(yield func(int) bool) {
	for i := 0; i < len(s.boxes); {
		if !s.cut[i] && !yield(i) {
			return
		}
		if s.cut[i] {
			i = s.boxes[i].next
		} else {
			i++
		}
	}
}

func (s *sifter) sift(unwanted func(i int) bool) {
	for i := range s.kept {
		s.cut[i] = unwanted(i)
	}
}

// findContent returns the page's largest <main>, or else the largest element named as its content.
func (s *sifter) findContent() span {
	var best box
	for _, b := range s.boxes {
		if b.main && !best.main || (b.main || b.named && !best.main) && b.size() > best.size() {
			best = b
		}
	}
	return best.span
}

// findMain returns the span from the first <main> to the last, unless the text is plainly elsewhere.
func (s *sifter) findMain(whole span) span {
	var main span
	for i := range s.kept {
		if b := &s.boxes[i]; b.main {
			if main.size() == 0 {
				main.start = b.start
			}
			main.end = max(main.end, b.end)
		}
	}
	size := s.keptSize(main)
	if size == 0 || size < 100 && s.keptSize(whole) > 1000 && !main.holds(s.firstHeading(whole, 1, false)) {
		s.content = span{}
		if main.size() == 0 {
			s.content = s.findContent()
		}
		return whole
	}
	return main
}

// findTitle prefers a heading in nothing that looks like chrome, since many sites put their name in an <h1>.
func (s *sifter) findTitle(whole span) span {
	s.sift(func(i int) bool { return s.boxes[i].chrome > ifLinks && !s.boxes[i].holds(s.content) })
	title := s.firstHeading(whole, 1, true)
	if opening := s.firstHeading(whole, 2, true); title.size() == 0 && s.keptSize(span{0, opening.start}) == 0 {
		title = opening
	}
	clear(s.cut)
	if title.size() == 0 {
		return s.firstHeading(whole, 1, true)
	}
	return title
}

// firstHeading returns the first heading in a span whose level is at most the one given.
func (s *sifter) firstHeading(in span, level uint8, preferContent bool) span {
	if preferContent {
		if h := s.firstHeading(s.content, level, false); h.size() > 0 {
			return h
		}
	}
	for i := range s.kept {
		// A heading that is all link is the site's name.
		if b := &s.boxes[i]; b.heading > 0 && b.heading <= level && b.chrome == notChrome && b.prose() > 0 && in.holds(b.span) {
			return b.span
		}
	}
	return span{}
}

func (s *sifter) isChrome(i int) bool {
	b := &s.boxes[i]
	if b.chrome == notChrome || s.wrapsContent(b) {
		return false
	}
	mostlyLinks := b.linkText > b.prose()
	switch {
	case b.chrome >= hidden:
		return true
	case b.span == s.title || b.holds(s.title) && (s.content.holds(b.span) || !mostlyLinks):
		return false
	case b.byID && s.isNamedForHeading(i):
		return false
	case b.chrome == namedChrome:
		return true
	case b.chrome == sidebar:
		return b.prose() < 200 || b.prose() < 3*b.linkText
	case b.chrome == ifOutside && !s.isInsideContent(b.span):
		return true
	}
	// A few words beside icons, such as "Share this page:".
	return mostlyLinks || b.chrome == ifLinks && b.icons > 1 && b.size() < 40
}

// wrapsContent reports a box that holds the content in spite of its marks: one named for the page's
// layout, never closed, or hidden until a script has run.
func (s *sifter) wrapsContent(b *box) bool {
	if b.holds(s.content) && (b.chrome < landmark || b.prose()*2 > s.prose) {
		return true
	}
	if b.prose()*3 < s.prose*2 || s.content.size() > 0 && !s.content.holds(b.span) {
		return false
	}
	return b.holds(s.title) || b.chrome < hidden && b.prose() > 1000
}

// isInsideContent takes the content to start at the title where the page does not mark it.
func (s *sifter) isInsideContent(part span) bool {
	if s.content.size() > 0 {
		return s.content.holds(part)
	}
	return s.title.size() > 0 && part.start >= s.title.start
}

// isNamedForHeading reports a section of prose under its own heading, whose id is made from that
// heading's words, such as "cookie-notice" in a privacy policy.
func (s *sifter) isNamedForHeading(i int) bool {
	b := &s.boxes[i]
	return i+1 < b.next && s.boxes[i+1].heading > 0 && s.boxes[i+1].chrome == notChrome && s.boxes[i+1].start == b.start &&
		b.prose() > 2*b.linkText
}

// cutUnnamedMenus cuts, on a page with no <main>, the groups of links that stand before the content's
// first heading or outside the element named as the content, and the small print at the end.
func (s *sifter) cutUnnamedMenus(whole span) {
	first := s.firstHeading(whole, 1, true)
	if first.size() == 0 {
		first = s.firstHeading(whole, 6, true)
		for i := range s.kept {
			if b := &s.boxes[i]; b.end <= first.start && b.prose() > 200 {
				first = span{} // the content began before it
			}
		}
	}
	s.sift(func(i int) bool {
		b := &s.boxes[i]
		if !isContainer(b.tag) || b.holds(s.content) || b.holds(first) {
			return false
		}
		text := bytes.TrimSpace(s.text.buf[b.start:b.end])
		atEdge := b.start < whole.start+200 || b.end > whole.end-400
		if b.end > whole.end-400 && b.start > 0 && len(text) < 400 && isCopyright(text) {
			return true
		}
		switch {
		case b.links < 2 || b.linkText < 3*b.prose():
			return false
		case s.content.size() > 0 && !s.content.holds(b.span), b.end <= first.start:
			return true
		}
		// A row of links on one line, such as "Home | Contact | Privacy".
		return atEdge && b.links >= 3 && b.tag != atom.Tr && b.prose() == 0 && b.linkText < 25*b.links && !bytes.ContainsAny(text, "\n,")
	})
}

func isCopyright(text []byte) bool {
	return bytes.HasPrefix(text, []byte("©")) || bytes.HasPrefix(text, []byte("Copyright ©")) || bytes.HasPrefix(text, []byte("Copyright (c)"))
}

// pieces yields the parts of a span that are not cut, given that no box before the index from lies in it.
func (s *sifter) pieces(in span, from int, yield func(kept, cut []byte)) {
	at := in.start
	for i := from; i < len(s.boxes) && s.boxes[i].start < in.end; i++ {
		if b := &s.boxes[i]; s.cut[i] && b.end > at {
			start, end := max(at, b.start), min(b.end, in.end)
			yield(s.text.buf[at:start], s.text.buf[start:end])
			at, i = end, b.next-1
		}
	}
	yield(s.text.buf[at:in.end], nil)
}

func (s *sifter) keptSize(in span) (size int) {
	s.pieces(in, 0, func(kept, _ []byte) { size += len(kept) })
	return size
}

func (s *sifter) textOf(in span, from int) string {
	var out textBuilder
	s.pieces(in, from, func(kept, cut []byte) {
		out.writeLines(string(kept))
		// A span begins with the separator before its text, which the text after it may need.
		if len(cut) > 0 && cut[0] <= ' ' {
			out.writeLines(string(cut[:1]))
		}
	})
	return out.String()
}
