// Package query parses what a visitor typed. Any text is a query: whatever is not clearly an
// operator is words, and only folded words come out, so nothing typed can reach FTS5 as syntax.
package query

import (
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
)

// Parsed is a query ready to be searched. With no clauses it matches nothing.
type Parsed struct {
	Query *clusterpb.Query
	// Words is how many words count toward the choice between matching all and matching any.
	Words int
	// Typed is how many words there are in all, stop words and those of phrases included.
	Typed int
}

// Parse makes a clause of each word, code and quoted phrase. Stop words are left out, unless
// there is nothing else.
func Parse(text string) Parsed {
	units := split(text)
	keepStopWords := !slices.ContainsFunc(units, func(u unit) bool { return !u.stop })
	parsed := Parsed{Query: &clusterpb.Query{}}
	joined := joinedCodes(units)
	for i, u := range units {
		parsed.Typed += len(u.words)
		if u.stop && !keepStopWords {
			continue
		}
		if parsed.addClause(append(u.terms(), joined[i]...)) && !u.continues {
			parsed.Words++
		}
	}
	return parsed
}

// addClause reports whether the clause is new: a word typed twice counts once.
func (p *Parsed) addClause(terms []*clusterpb.Term) bool {
	q := p.Query
	clause := &clusterpb.Clause{}
	for _, term := range terms {
		i := slices.IndexFunc(q.Terms, func(t *clusterpb.Term) bool { return t.Kind == term.Kind && t.Text == term.Text })
		if i < 0 {
			i, q.Terms = len(q.Terms), append(q.Terms, term)
		}
		if !slices.Contains(clause.Terms, uint32(i)) {
			clause.Terms = append(clause.Terms, uint32(i))
		}
	}
	if slices.ContainsFunc(q.Clauses, func(c *clusterpb.Clause) bool { return slices.Equal(c.Terms, clause.Terms) }) {
		return false
	}
	q.Clauses = append(q.Clauses, clause)
	return true
}

func word(text string) *clusterpb.Term {
	return &clusterpb.Term{Kind: clusterpb.TermKind_TERM_KIND_WORD, Text: text}
}

func phrase(words []string) *clusterpb.Term {
	return &clusterpb.Term{Kind: clusterpb.TermKind_TERM_KIND_PHRASE, Text: strings.Join(words, " ")}
}

// terms returns the ways in which a page may spell the unit.
func (u unit) terms() []*clusterpb.Term {
	if u.kind == exactUnit {
		return []*clusterpb.Term{phrase(u.words)}
	}
	joined := strings.Join(u.words, "")
	terms := []*clusterpb.Term{word(joined)}
	if u.kind == codeUnit {
		terms = append(terms, phrase(u.words))
	}
	// A page may have a space where the visitor typed none: covid19 finds "covid 19".
	if parts := lettersAndDigits(u.words); len(parts) > len(u.words) && len(parts) <= analysis.MaxCodeParts {
		terms = append(terms, phrase(parts))
	}
	return terms
}

// lettersAndDigits splits words wherever a digit meets something else.
func lettersAndDigits(words []string) []string {
	var parts []string
	for _, w := range words {
		start := 0
		for i := 1; i < len(w); i++ {
			if isDigit(w[i]) != isDigit(w[i-1]) {
				parts, start = append(parts, w[start:i]), i
			}
		}
		parts = append(parts, w[start:])
	}
	return parts
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// joinedCodes returns, for each unit, the codes that it makes with its neighbours, so that
// "10 10 ez" finds 1010EZ. A page with such a code meets the clause of each of its parts.
func joinedCodes(units []unit) [][]*clusterpb.Term {
	joined := make([][]*clusterpb.Term, len(units))
	for first := range units {
		var run []byte
		parts := 0
		for last := first; last < len(units) && units[last].kind != exactUnit && parts < analysis.MaxCodeParts; last++ {
			run, parts = append(run, strings.Join(units[last].words, "")...), parts+len(units[last].words)
			// Without a digit, "a part" would find "apart".
			if last > first && analysis.IsCode(run, parts, 0) && !onlyDigits(run) {
				for i := first; i <= last; i++ {
					joined[i] = append(joined[i], word(string(run)))
				}
			}
		}
	}
	return joined
}

// onlyDigits keeps "1 2" from finding 12.
func onlyDigits(run []byte) bool {
	return !slices.ContainsFunc(run, func(b byte) bool { return !isDigit(b) })
}
