package extract

import (
	"bytes"
	"strings"
)

// names is what the words in a class list or an id suggest.
type names struct {
	chrome chrome
	hidden bool
	opens  bool // part of an accordion or of tabs
}

func readNames(list string) (all names) {
	for name := range strings.FieldsSeq(list) {
		switch name {
		case "sr-only", "usa-sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only",
			"show-for-sr", "element-invisible", "element-hidden", "hiddenStructure", "offscreen", "ms-hidden", "ms-hide":
			all.chrome = max(all.chrome, hidden)
		case "hidden", "hide", "d-none", "is-hidden":
			// With a class such as "md:block" or "d-lg-flex" it is hidden only on small screens.
			all.hidden = !strings.Contains(list, ":") && strings.Count(" "+list, " d-") < 2
		default:
			one := readName(name)
			all.chrome, all.opens = max(all.chrome, one.chrome), all.opens || one.opens
		}
	}
	return all
}

// readName judges one name, such as "site-footer" or "mainNav", by its words.
func readName(name string) (n names) {
	var scratch [24]byte
	var isCookie, isNotice, isPart bool
	var previous string // the word before, if it can begin a pair
	for name != "" {
		var word []byte
		word, name = nextWord(scratch[:0], name)
		if bytes.HasSuffix(word, []byte("footer")) || previous != "" && isChromePair(previous, string(word)) {
			n.chrome = max(n.chrome, namedChrome)
		}
		previous = ""
		switch string(word) {
		case "last":
			previous = "last"
		case "prev":
			previous = "prev"
		case "to":
			previous = "to"
		case "has", "with", "no", "not", "without", "tag", "category":
			return names{} // "has-sidebar" is what stands beside one, and "tag-social" is a topic
		case "breadcrumb", "breadcrumbs", "masthead", "navbar", "navheader", "sidenav", "topnav",
			"leftnav", "mainnav", "subnav", "globalnav", "menubar", "megamenu", "topbar", "skip", "skipnav", "skiplink", "addthis",
			"sharethis", "sharebar", "searchbox", "pagination", "pager", "headerlink", "cookiebanner", "cookieconsent", "onetrust":
			n.chrome = max(n.chrome, namedChrome)
		case "sidebar":
			n.chrome = max(n.chrome, sidebar)
		case "header", "banner", "nav", "navigation", "menu", "logo", "branding", "copyright", "toolbar", "modal", "popup":
			n.chrome = max(n.chrome, ifOutside)
			isNotice = true
		case "related", "share", "sharing", "social", "tools", "toc", "tabs", "utility", "actions":
			n.chrome = max(n.chrome, ifLinks)
		case "feedback", "newsletter", "subscribe", "survey":
			n.chrome = max(n.chrome, ifOutside)
		case "cookie", "cookies", "gdpr":
			n.chrome = max(n.chrome, ifOutside)
			isCookie = true
		case "notice", "consent", "bar", "message", "notification", "law":
			isNotice = true
		case "accordion", "collapse", "collapsible", "tab", "tabpanel", "faq", "answer", "expandable":
			n.opens, isPart = true, true
		case "card", "panel", "table", "row", "col", "column", "section", "article", "entry", "post":
			isPart = true
		}
	}
	switch {
	case isCookie && isNotice:
		n.chrome = namedChrome
	case isPart && n.chrome > ifLinks:
		n.chrome = ifLinks // the header or footer of a card is part of the content
	}
	return n
}

func isChromePair(first, second string) bool {
	return first == "last" && (second == "updated" || second == "modified") || first == "prev" && second == "next" || first == "to" && second == "top"
}

// nextWord appends the first word of a name to word, in lower case, and returns what is left.
// A word ends at anything but a letter, and where a capital follows a small letter.
func nextWord(word []byte, name string) ([]byte, string) {
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z':
			word = append(word, c)
		case c < 'A' || c > 'Z':
			return word, name[i+1:]
		case i > 0 && name[i-1] >= 'a':
			return word, name[i:]
		default:
			word = append(word, c|0x20)
		}
	}
	return word, ""
}

// isContentName reports a name that sites give to their main content. As classes, the bare words are
// used for the inside of any box, so they count only as ids.
func isContentName(list string, isID bool) bool {
	for name := range strings.FieldsSeq(list) {
		var scratch [24]byte
		joined := scratch[:0]
		for name != "" && len(joined) < 16 {
			joined, name = nextWord(joined, name)
		}
		switch string(joined) {
		case "maincontent", "contentmain", "pagecontent", "primarycontent", "entrycontent", "articlebody", "bodycontent":
			return true
		case "content", "main", "contentarea":
			if isID {
				return true
			}
		}
	}
	return false
}
