package resultspage

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/muster-search/muster/internal/facet"
	"github.com/muster-search/muster/internal/terminal"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A hit is a result or a best bet. Its link goes straight to its URL, and the browser tells Ping of a click.
type hit struct {
	URL, Ping, Place         string
	FileType, Date, Language string
	Title, Snippet           []run
}

// A run is plain text, so the template escapes it and adds the only markup there is.
type run struct {
	Text   string
	Marked bool
}

func (q *inquiry) runs(text string, highlights []*musterv1.Range) (runs []run) {
	if q.Get("hl") == "false" {
		highlights = nil
	}
	// Highlight leaves no control character of the text's own.
	for i, part := range strings.Split(terminal.Highlight(text, highlights, "\x00", "\x00"), "\x00") {
		if part != "" {
			// An ellipsis is kept from wrapping on to a line of its own.
			runs = append(runs, run{strings.ReplaceAll(part, " …", "\u00a0…"), i%2 == 1})
		}
	}
	return runs
}

func (q *inquiry) hit(target, module string, position int) hit {
	click := url.Values{"affiliate": {q.agency().GetId()}, "query": {q.query.Searched()}, "url": {target}, "module_code": {module}, "position": {strconv.Itoa(position)}}
	path, _, _ := strings.Cut(weburl.Path(target), "?")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = terminal.Line(decoded)
	}
	place := append([]string{weburl.Domain(target)}, strings.FieldsFunc(path, func(r rune) bool { return r == '/' })...)
	return hit{URL: target, Ping: "/clicked?" + click.Encode(), Place: strings.Join(place, " › ")}
}

func (q *inquiry) bets(picks []*musterv1.Pick) (bets []hit) {
	for i, pick := range picks {
		h := q.hit(pick.GetUrl(), "BOOS", i+1)
		h.Title, h.Snippet = q.runs(pick.GetTitle(), pick.GetTitleHighlights()), q.runs(pick.GetDescription(), pick.GetDescriptionHighlights())
		bets = append(bets, h)
	}
	return bets
}

func (q *inquiry) hits(found []*musterv1.Hit) (hits []hit) {
	for i, f := range found {
		h := q.hit(f.GetUrl(), "I14Y", (q.page-1)*pageSize+i+1)
		h.Title, h.Snippet = q.runs(cmp.Or(f.GetTitle(), f.GetUrl()), f.GetTitleHighlights()), q.runs(f.GetSnippet(), f.GetSnippetHighlights())
		if h.Language = cmp.Or(f.GetLanguage(), "en"); h.Language == q.words.Code {
			h.Language = ""
		}
		if f.GetFileType() != facet.HTML {
			h.FileType = f.GetFileType()
		}
		if date := cmp.Or(f.GetUpdated(), f.GetCreated()); date != nil {
			h.Date = q.words.date(date.AsTime())
		}
		hits = append(hits, h)
	}
	return hits
}
