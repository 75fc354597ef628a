package query

import (
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/analysis"
	"github.com/muster-search/muster/internal/clusterpb"
)

func word(text string) *clusterpb.Term {
	return &clusterpb.Term{Kind: clusterpb.TermKind_TERM_KIND_WORD, Text: text}
}

func phrase(words []string) *clusterpb.Term {
	return &clusterpb.Term{Kind: clusterpb.TermKind_TERM_KIND_PHRASE, Text: strings.Join(words, " ")}
}

// plain reports a word or code with no operator on it.
func (u unit) plain() bool { return (u.kind == wordUnit || u.kind == codeUnit) && !u.title }

// terms returns the ways in which a page may spell the unit.
func (u unit) terms() []*clusterpb.Term {
	switch u.kind {
	case exactUnit:
		return []*clusterpb.Term{phrase(u.words)}
	case prefixUnit:
		return []*clusterpb.Term{{Kind: clusterpb.TermKind_TERM_KIND_PREFIX, Text: u.words[0]}}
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
		for last := first; last < len(units) && units[last].plain() && (last == first || !units[last].or) && parts < analysis.MaxCodeParts; last++ {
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
