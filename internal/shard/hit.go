package shard

import (
	"cmp"
	"slices"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/facet"
	"github.com/muster-search/muster/internal/rank"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// titleBytes is where a title is cut. Only a title that is really a paragraph reaches it.
const titleBytes = 400

// clauseSet has a bit for each clause of a query. Past 64 they share bits, which only makes the
// choice of a snippet less fine.
type clauseSet uint64

// occurrence is a term's place in a field, in words.
type occurrence struct {
	start, end int32
	clauses    clauseSet
}

// hitMaker turns keys into hits. What it highlights comes from the index, so it is exactly what matched.
type hitMaker struct {
	terms []term
	// meets has the clauses that each term meets.
	meets []clauseSet
	// lists has each shard's list for each term, so that a small cache cannot cause a load per hit.
	lists map[*Reader][]cursor
	// bare leaves the snippets out.
	bare bool

	found    [rank.Fields][]occurrence
	starts   starts
	analyzer analysis.Analyzer
	spans    []span
}

func newHitMaker(terms []term, clauses []*clusterpb.Clause, bare bool) *hitMaker {
	m := &hitMaker{terms: terms, meets: make([]clauseSet, len(terms)), lists: map[*Reader][]cursor{}, bare: bare}
	for i, clause := range clauses {
		for _, t := range slices.Concat(clause.GetTerms(), clause.GetSynonyms()) {
			m.meets[t] |= 1 << (i % 64)
		}
	}
	return m
}

func (m *hitMaker) hit(r *Reader, key *clusterpb.Key) (*musterv1.Hit, error) {
	record, err := r.record(key.GetPage())
	if err != nil {
		return nil, err
	}
	if err := m.find(r, key.GetPage()); err != nil {
		return nil, err
	}
	page := record.GetPage()
	var title, snippet excerpt
	words := m.analyze(page.GetTitle(), 0)
	inTitle := settle(m.found[rank.Title], m.analyzer.Words, m.analyzer.Codes)
	title.add(words, window{}, inTitle, titleBytes)
	if !m.bare {
		if err := m.snippet(&snippet, r, record, clausesOf(inTitle)); err != nil {
			return nil, err
		}
	}
	return &musterv1.Hit{
		Url: page.GetUrl(), Domain: weburl.Domain(page.GetUrl()), Score: key.GetScore(),
		Title: cmp.Or(title.String(), page.GetUrl()), TitleHighlights: title.highlights,
		Snippet: snippet.String(), SnippetHighlights: snippet.highlights,
		Language: cmp.Or(page.GetLanguage(), "en"), MimeType: cmp.Or(page.GetMimeType(), "text/html"),
		Created: page.GetCreated(), Updated: page.GetUpdated(), ThumbnailUrl: page.GetThumbnailUrl(),
		FileType: facet.FileType(page.GetMimeType()), Tags: page.GetTags(), Audience: page.GetAudience(), ContentType: page.GetContentType(),
		Custom1: page.GetCustom1(), Custom2: page.GetCustom2(), Custom3: page.GetCustom3(), Explanation: key.GetExplanation(),
	}, nil
}

// find gathers the terms' occurrences on a page, by field.
func (m *hitMaker) find(r *Reader, page uint32) error {
	lists, ok := m.lists[r]
	if !ok {
		lists = make([]cursor, len(m.terms))
		for t := range m.terms {
			var err error
			if lists[t].list, err = r.list(&m.terms[t]); err != nil {
				return err
			}
		}
		m.lists[r] = lists
	}
	for field := range m.found {
		m.found[field] = m.found[field][:0]
	}
	for t, l := range lists {
		if l.list == nil {
			continue
		}
		i, ok := slices.BinarySearch(l.pages, page)
		if !ok {
			continue
		}
		if err := r.locate(&m.starts, l.list, i); err != nil {
			return err
		}
		for field, run := range &m.starts {
			for _, start := range run {
				m.found[field] = append(m.found[field], occurrence{start, start + int32(m.terms[t].words), m.meets[t]})
			}
		}
	}
	return nil
}

// settle moves the occurrences of codes, which are indexed after the field's words, to where their
// parts are, and sorts them all.
func settle(found []occurrence, words int, codes []analysis.Code) []occurrence {
	for i := range found {
		if o := &found[i]; int(o.start) >= words {
			code := codes[codeAt(int(o.start), words)]
			o.start, o.end = int32(code.First), int32(code.First+code.Parts)
		}
	}
	slices.SortFunc(found, func(a, b occurrence) int { return int(a.start - b.start) })
	return found
}

func clausesOf(found []occurrence) (met clauseSet) {
	for _, o := range found {
		met |= o.clauses
	}
	return met
}

// analyze finds the words of a text whose first has the given position. The result lasts until the next call.
func (m *hitMaker) analyze(text string, first int32) analyzed {
	m.spans = m.spans[:0]
	for m.analyzer.Reset(text); m.analyzer.Next(); {
		m.spans = append(m.spans, span{m.analyzer.Start, m.analyzer.End})
	}
	return analyzed{text: text, first: first, words: m.spans}
}
