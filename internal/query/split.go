package query

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/muster-search/muster/internal/analysis"
)

type unitKind uint8

const (
	// wordUnit is one word, in any of its forms.
	wordUnit unitKind = iota
	// codeUnit is the parts of a code such as I-9, which a page may also run together.
	codeUnit
	// exactUnit is words to be found as they are, side by side.
	exactUnit
)

// unit is the words that become one clause.
type unit struct {
	kind  unitKind
	words []string
	stop  bool
	// continues marks a unit that a visitor would not count as another word.
	continues bool
}

// token is a word with its place in the text.
type token struct {
	word       string
	start, end int
	unspaced   bool
}

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‟", `"`, "«", `"`, "»", `"`, "＂", `"`)

// split divides a query into units. A quote that is never closed is ignored.
func split(text string) []unit {
	text = straightQuotes.Replace(norm.NFC.String(text))
	shouting := text == strings.ToUpper(text)
	var units []unit
	stretches := strings.Split(text, `"`)
	for i, stretch := range stretches {
		tokens, codes := tokenize(stretch)
		if quoted := i%2 == 1 && i < len(stretches)-1; quoted {
			if len(tokens) > 0 {
				units = append(units, unit{kind: exactUnit, words: wordsOf(tokens)})
			}
			continue
		}
		for at := 0; at < len(tokens); {
			var taken int
			units, taken = appendUnits(units, stretch, tokens, at, codes)
			if last := &units[len(units)-1]; last.kind == wordUnit {
				t := tokens[at]
				last.stop = isStopWord(t.word, stretch[t.start:t.end], at > 0, at == len(tokens)-1, shouting)
			}
			at += taken
		}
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
			units = append(units, unit{kind: exactUnit, words: wordsOf(rest[i : i+2]), continues: i%2 == 1})
		}
		return units, n
	}
	// A number such as 3.11, 10:30 or 1/2 means nothing in pieces.
	if n := runOf(func(a, b token) bool {
		return b.start == a.end+1 && isDigit(text[a.end-1]) && isDigit(text[b.start]) && strings.Contains(".:/-", text[a.end:b.start])
	}); n > 1 {
		return append(units, unit{kind: exactUnit, words: wordsOf(rest[:n])}), n
	}
	return append(units, unit{kind: wordUnit, words: wordsOf(rest[:1])}), 1
}
