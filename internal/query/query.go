// Package query parses what a visitor typed. Any text is a query: whatever is not clearly an
// operator is words, and only folded words come out, so nothing typed can reach FTS5 as syntax.
package query

import (
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/clusterpb"
)

// Parsed is a query ready to be searched.
type Parsed struct {
	Query  *clusterpb.Query
	Filter *clusterpb.Filter
	// Words is how many words count toward the choice between matching all and matching any.
	Words int
	// Typed is how many words and operators there are in all, stop words and those of phrases included.
	Typed int
	// Plain has the words that were typed with no operator, and so may be corrected.
	Plain []Word

	text string
}

// Word is a word of a query, and its term.
type Word struct {
	Term       int
	start, end int
}

// Parse is Thesaurus.Parse with no synonyms.
func Parse(text string) Parsed { return Thesaurus{}.Parse(text) }

// Parse makes a clause of each word, code and quoted phrase. Stop words are left out, unless there
// is nothing else.
func (t Thesaurus) Parse(text string) Parsed {
	p := Parsed{Query: &clusterpb.Query{}, Filter: &clusterpb.Filter{}, text: tidy(text)}
	units := p.read(lex(p.text))
	markStopWords(units, p.text)
	joined, synonyms := joinedCodes(units), t.synonyms(units)
	var clause *clusterpb.Clause
	skipped := 0
	for i, u := range units {
		p.Typed += u.length(units[:i])
		if !u.or {
			p.Query.Words += uint32(u.length(units[:i]))
		}
		if u.stop {
			skipped++
			continue
		}
		if !u.or {
			clause, skipped = &clusterpb.Clause{Skipped: uint32(skipped)}, 0
		}
		clause.Required = clause.Required || u.quoted || u.title
		terms := append(u.terms(), joined[i]...)
		clause.Terms = p.addTerms(clause.Terms, terms, u.title)
		clause.Synonyms = p.addTerms(clause.Synonyms, synonyms[i], false)
		if u.kind == wordUnit && u.plain() && synonyms[i] == nil {
			p.Plain = append(p.Plain, Word{p.termNumber(terms[0]), u.start, u.start + len(u.typed)})
		}
		if last := i == len(units)-1 || !units[i+1].or; last && p.addClause(clause) && !u.continues {
			p.Words++
		}
	}
	return p
}

// Empty reports a query that asks for nothing: it has no words, and only leaves pages out.
func (p *Parsed) Empty() bool {
	return len(p.Query.GetClauses()) == 0 &&
		!slices.ContainsFunc(p.Filter.GetSites(), func(f *clusterpb.SiteFilter) bool { return !f.GetExcluded() }) &&
		!slices.ContainsFunc(p.Filter.GetFacets(), func(f *clusterpb.FacetFilter) bool { return !f.GetExcluded() })
}

// Replace returns the query's text with other words for some of its plain ones, by term.
func (p *Parsed) Replace(words map[int]string) string {
	text := p.text
	for _, w := range slices.Backward(p.Plain) {
		if other, ok := words[w.Term]; ok {
			text = text[:w.start] + other + text[w.end:]
		}
	}
	return strings.TrimSpace(text)
}

// read takes in the filters and exclusions, and returns the units that a page should have.
func (p *Parsed) read(pieces []piece) []unit {
	var units []unit
	// before is what the last piece gave: OR is an operator only between two of the same.
	const nothing, words, filter = 0, 1, 2
	before := nothing
	for i := 0; i < len(pieces); i++ {
		this, or := pieces[i], false
		if this == (piece{text: "OR", start: this.start}) && i+1 < len(pieces) {
			next := pieces[i+1]
			isFilter := addFilter(&clusterpb.Filter{}, next)
			if or = !next.excluded && (before == filter && isFilter || before == words && !isFilter && unitsOf(next) != nil); or {
				this, i = next, i+1
			}
		}
		if addFilter(p.Filter, this) {
			p.Typed, before = p.Typed+1, filter
			continue
		}
		found := unitsOf(this)
		if before = nothing; len(found) == 0 {
			continue
		}
		if this.excluded {
			p.exclude(this, found)
			continue
		}
		found[0].or = or
		units, before = append(units, found...), words
	}
	return units
}

// exclude leaves out the pages with a piece. One of several words, such as -os.path, is a phrase.
func (p *Parsed) exclude(this piece, found []unit) {
	if len(found) > 1 {
		this.quoted = true
		found = unitsOf(this)
	}
	p.Typed += len(found[0].words)
	p.Query.Excluded = p.addTerms(p.Query.Excluded, found[0].terms(), this.title)
}

// length returns how many words the unit adds to those before. Pairs of unspaced characters overlap.
func (u unit) length(before []unit) int {
	if u.pair && len(before) > 0 && before[len(before)-1].pair && before[len(before)-1].words[1] == u.words[0] {
		return 1
	}
	return len(u.words)
}

func (p *Parsed) addTerms(numbers []uint32, terms []*clusterpb.Term, titleOnly bool) []uint32 {
	for _, term := range terms {
		if titleOnly {
			term.TitleOnly = true
		}
		if n := uint32(p.termNumber(term)); !slices.Contains(numbers, n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// termNumber adds the term to the query if it is new.
func (p *Parsed) termNumber(term *clusterpb.Term) int {
	q := p.Query
	i := slices.IndexFunc(q.Terms, func(t *clusterpb.Term) bool {
		return t.Text == term.Text && t.Kind == term.Kind && t.TitleOnly == term.TitleOnly
	})
	if i < 0 {
		i, q.Terms = len(q.Terms), append(q.Terms, term)
	}
	return i
}

// addClause reports whether the clause is new: a word typed twice counts once.
func (p *Parsed) addClause(clause *clusterpb.Clause) bool {
	q := p.Query
	if i := slices.IndexFunc(q.Clauses, func(c *clusterpb.Clause) bool { return slices.Equal(c.Terms, clause.Terms) }); i >= 0 {
		q.Clauses[i].Required = q.Clauses[i].Required || clause.Required
		return false
	}
	q.Clauses = append(q.Clauses, clause)
	return true
}
