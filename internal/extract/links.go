package extract

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/muster-search/muster/internal/weburl"
)

const maxLinkText = 200

// plainOrigin matches an origin that is in its one spelling already: no port, address or punycode.
var plainOrigin = regexp.MustCompile(`^https?://([a-z0-9]+(-[a-z0-9]+)*\.)+[a-z]+/$`)

// A resolver resolves one page's links.
type resolver struct {
	page, base string
	// folders holds the resolved form of the starts that links share, such as "/" or "../".
	folders map[string]string
}

func newResolver(pageURL, baseHref string) *resolver {
	page, _, _ := strings.Cut(pageURL, "#")
	r := &resolver{page: page, base: page, folders: map[string]string{}}
	if baseHref != "" {
		if base, err := weburl.Resolve(page, baseHref); err == nil {
			r.base = base
		}
	}
	r.folders["/"] = strings.TrimSuffix(r.base, weburl.Path(r.base)) + "/"
	return r
}

// resolve returns what weburl.Resolve does, or "" for a link that leads to no web page. Parsing every
// link would cost more than parsing the page, so the plain end of a link is appended to its resolved start.
func (r *resolver) resolve(href string) string {
	if href == "" || href[0] == '#' {
		return r.base
	}
	start, rest, ok := splitPlain(href)
	if !ok {
		url, _ := weburl.Resolve(r.base, href)
		return url
	}
	folder, ok := r.folders[start]
	if !ok {
		if folder = start; !plainOrigin.MatchString(start) {
			folder, _ = weburl.Resolve(r.base, cmp.Or(start, "./"))
		}
		r.folders[start] = folder
	}
	if folder == "" {
		return ""
	}
	return folder + rest
}

// splitPlain splits a link into its start (an origin, "/", or steps up) and a rest that a URL parser
// would leave as it is. The fragment is dropped.
func splitPlain(href string) (start, rest string, ok bool) {
	href, _, _ = strings.Cut(href, "#")
	rest = href
	if scheme, after, found := strings.Cut(href, "//"); found && (scheme == "https:" || scheme == "http:" || scheme == "") {
		var host string
		if host, rest, found = strings.Cut(after, "/"); !found || host == "" || strings.ContainsAny(host, "?\\\t\r\n") {
			return "", "", false
		}
	} else if rest, found = strings.CutPrefix(href, "/"); !found {
		for strings.HasPrefix(rest, "../") {
			rest = rest[3:]
		}
		if rest == "" || rest[0] == '?' {
			return "", "", false
		}
	}
	inQuery := false
	for i := range len(rest) {
		switch c := rest[i]; {
		case 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9', c == '-', c == '_', c == '/', c == '=', c == '&', c == '+', c == ',':
		case c == '.' && i > 0 && rest[i-1] != '/':
		case c == '?':
			inQuery = true
		case inQuery && (c == '%' || c == ':'):
		default:
			return "", "", false
		}
	}
	return href[:len(href)-len(rest)], rest, true
}

// other resolves a reference that is of interest only if it is not to the page itself.
func (r *resolver) other(href string) string {
	if strings.TrimSpace(href) == "" {
		return ""
	}
	if url := r.resolve(href); url != r.page && len(url) <= weburl.MaxLength {
		return url
	}
	return ""
}

// collect returns each URL that the elements lead to once, leaving out the page's own.
func (r *resolver) collect(elements []*html.Node) []Link {
	var (
		links = make([]Link, 0, len(elements))
		index = make(map[string]int, len(elements))
		text  textBuilder
	)
	for _, n := range elements {
		href := cmp.Or(attr(n, "href"), attr(n, "src"))
		if href == "" || href[0] == '#' {
			continue
		}
		url := r.resolve(href)
		if url == "" || url == r.page {
			continue
		}
		i, seen := index[url]
		if !seen {
			i = len(links)
			index[url] = i
			links = append(links, Link{URL: url, NoFollow: true})
		}
		link := &links[i]
		link.NoFollow = link.NoFollow && hasWord(attr(n, "rel"), "nofollow")
		if link.Text == "" {
			text.buf = text.buf[:0]
			if n.DataAtom == atom.A {
				writeLinkText(&text, n)
			}
			if text.len() == 0 {
				text.write(cmp.Or(attr(n, "aria-label"), attr(n, "alt"), attr(n, "title")))
			}
			link.Text = shorten(text.String(), maxLinkText)
		}
	}
	return links
}

func writeLinkText(text *textBuilder, parent *html.Node) {
	for n := parent.FirstChild; n != nil && text.len() <= maxLinkText; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			text.write(n.Data)
		case n.DataAtom == atom.Img:
			text.write(" " + attr(n, "alt") + " ")
		case n.Type == html.ElementNode && !isTextless(n):
			separate(text, n)
			writeLinkText(text, n)
			separate(text, n)
		}
	}
}
