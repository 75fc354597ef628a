package query

import (
	"strings"
	"unicode/utf8"
)

// isStopWord reports whether a word only holds a question together. It is given the word as typed,
// whether others come before it, whether it is the last, and whether the whole query is in capitals.
func isStopWord(word, typed string, follows, last, shouting bool) bool {
	if !isFunctionWord(word) {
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

// isFunctionWord knows English and Spanish. A query's language is never guessed, so the Spanish
// words are only those that are not also English ones.
func isFunctionWord(word string) bool {
	switch word {
	case "a", "about", "am", "an", "and", "any", "are", "as", "at", "be", "been", "being", "but", "by",
		"can", "could", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her", "his", "how",
		"i", "if", "in", "into", "is", "it", "its", "me", "my", "of", "on", "or", "our", "she", "should",
		"so", "such", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this",
		"those", "to", "was", "we", "were", "what", "whats", "when", "where", "which", "who", "why", "with",
		"would", "you", "your":
		return true
	case "al", "como", "cual", "cuando", "de", "del", "donde", "el", "en", "es", "la", "las", "lo", "los",
		"mi", "para", "por", "que", "se", "su", "sus", "una", "y":
		return true
	}
	return false
}
