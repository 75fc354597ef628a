package query

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster-search/muster/internal/analysis"
)

// markStopWords marks the words to leave out, unless that would leave nothing.
func markStopWords(units []unit, text string) {
	shouting := text == strings.ToUpper(text)
	for i := range units {
		u, last := &units[i], i == len(units)-1
		if u.kind == wordUnit && u.plain() && !u.or && (last || !units[i+1].or) {
			u.stop = isStopWord(u.words[0], u.typed, i > 0, last, shouting)
		}
	}
	if !slices.ContainsFunc(units, func(u unit) bool { return !u.stop }) {
		for i := range units {
			units[i].stop = false
		}
	}
}

// isStopWord reports whether a word only holds a question together. It is given the word as typed,
// whether others come before it, whether it is the last, and whether the whole query is in capitals.
func isStopWord(word, typed string, follows, last, shouting bool) bool {
	if !analysis.IsFunctionWord(word) {
		return false
	}
	capitals := !shouting && typed == strings.ToUpper(typed)
	if utf8.RuneCountInString(word) == 1 {
		// The letter of "vitamin a" or "Part A costs" is a name, but not the I of "can I apply".
		named := follows && (last || capitals && word != "i")
		return !named
	}
	// WHO, IT and the OR of "Portland OR" are names.
	return !capitals
}
