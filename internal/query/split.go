package query

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/analysis"
)

// leastPrefix is the fewest letters that a star extends. Fewer would match a good part of all words.
const leastPrefix = 3

type unitKind uint8

const (
	// wordUnit is one word, in any of its forms.
	wordUnit unitKind = iota
	// codeUnit is the parts of a code such as I-9, which a page may also run together.
	codeUnit
	// exactUnit is words to be found as they are, side by side.
	exactUnit
	// prefixUnit is the start of a word.
	prefixUnit
)

// unit is the words that become one clause.
type unit struct {
	kind  unitKind
	words []string
	// typed is a word as the visitor wrote it, and start its place in the query.
	typed string
	start int
	// pair marks two characters of a script without spaces.
	pair bool
	// continues marks a unit that a visitor would not count as another word.
	continues bool
	// or marks a unit that may stand in for the one before.
	or                  bool
	stop, quoted, title bool
}

// token is a word with its place in the text.
type token struct {
	word       string
	start, end int
	unspaced   bool
}

// unitsOf divides a piece of a query into units.
func unitsOf(p piece) []unit {
	tokens, codes := tokenize(p.text)
	if len(tokens) == 0 {
		return nil
	}
	if p.quoted {
		return []unit{{kind: exactUnit, words: wordsOf(tokens), quoted: true, title: p.title}}
	}
	var units []unit
	for at := 0; at < len(tokens); {
		var taken int
		units, taken = appendUnits(units, p.text, tokens, at, codes)
		if last, t := &units[len(units)-1], tokens[at]; last.kind == wordUnit {
			last.typed, last.start = p.text[t.start:t.end], p.start+t.start
			if strings.TrimRight(p.text[t.end:], ")") == "*" && utf8.RuneCountInString(t.word) >= leastPrefix {
				last.kind = prefixUnit
			}
		}
		at += taken
	}
	for i := range units {
		units[i].title = p.title
	}
	return units
}

func tokenize(text string) ([]token, []analysis.Code) {
	var tokens []token
	var a analysis.Analyzer
	for a.Reset(text); a.Next(); {
		tokens = append(tokens, token{string(a.Word), a.Start, a.End, a.Unspaced})
	}
	return tokens, a.Codes
}

func wordsOf(tokens []token) []string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.word
	}
	return words
}

// appendUnits adds the units that start at a token, and returns how many tokens they take.
func appendUnits(units []unit, text string, tokens []token, at int, codes []analysis.Code) ([]unit, int) {
	rest := tokens[at:]
	if i := slices.IndexFunc(codes, func(code analysis.Code) bool { return code.First == at }); i >= 0 {
		return append(units, unit{kind: codeUnit, words: wordsOf(rest[:codes[i].Parts])}), codes[i].Parts
	}
	runOf := func(linked func(before, after token) bool) int {
		n := 1
		for n < len(rest) && linked(rest[n-1], rest[n]) {
			n++
		}
		return n
	}
	// Where a script has no spaces, each two characters side by side stand in for a word.
	if n := runOf(func(a, b token) bool { return a.unspaced && b.unspaced && a.end == b.start }); n > 1 {
		for i := range n - 1 {
			units = append(units, unit{kind: exactUnit, words: wordsOf(rest[i : i+2]), pair: true, continues: i%2 == 1})
		}
		return units, n
	}
	// A number such as 3.11, 10:30 or 1/2 means nothing in pieces.
	if n := runOf(func(a, b token) bool {
		return b.start == a.end+1 && isDigit(text[a.end-1]) && isDigit(text[b.start]) && strings.IndexByte(".:/-", text[a.end]) >= 0
	}); n > 1 {
		return append(units, unit{kind: exactUnit, words: wordsOf(rest[:n])}), n
	}
	return append(units, unit{kind: wordUnit, words: wordsOf(rest[:1])}), 1
}
