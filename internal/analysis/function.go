package analysis

// IsFunctionWord reports a folded word that only holds a sentence together. It knows English and
// Spanish. A query's language is never guessed, so the Spanish words are only those that are not
// also English ones.
func IsFunctionWord(word string) bool {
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
