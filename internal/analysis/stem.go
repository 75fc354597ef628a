package analysis

import (
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"
)

// A Stemmer reduces the forms of a word to one stem, by the rules of one language.
// The zero Stemmer leaves words as they are. Shards store these numbers.
type Stemmer uint8

// Stemmers is how many there are, the zero one included.
const Stemmers = len(stemmers)

var stemmers = [...]struct {
	language string
	stem     func(*snowballstem.Env) bool
	// accented maps endings as fold leaves them to the spelling that the rules know.
	accented [][2]string
}{
	{},
	{language: "en", stem: english.Stem},
	{language: "es", stem: spanish.Stem, accented: [][2]string{{"cion", "ción"}}},
	{language: "ar", stem: arabic.Stem},
	{language: "da", stem: danish.Stem},
	{language: "de", stem: german.Stem},
	{language: "fi", stem: finnish.Stem},
	{language: "fr", stem: french.Stem, accented: [][2]string{{"ee", "ée"}, {"ees", "ées"}}},
	{language: "ga", stem: irish.Stem},
	{language: "hu", stem: hungarian.Stem},
	{language: "it", stem: italian.Stem},
	{language: "nl", stem: dutch.Stem},
	{language: "no", stem: norwegian.Stem},
	{language: "pt", stem: portuguese.Stem, accented: [][2]string{{"acao", "ação"}, {"acoes", "ações"}}},
	{language: "ro", stem: romanian.Stem},
	{language: "ru", stem: russian.Stem},
	{language: "sv", stem: swedish.Stem},
	{language: "ta", stem: tamil.Stem},
	{language: "tr", stem: turkish.Stem},
}

// StemmerFor returns the stemmer of a lower-case ISO 639 code. No code means English.
func StemmerFor(language string) Stemmer {
	switch language {
	case "":
		language = "en"
	case "nb", "nn":
		language = "no"
	}
	for i := range stemmers {
		if stemmers[i].language == language {
			return Stemmer(i)
		}
	}
	return 0
}

// Stem returns the stem of a folded word. Codes and names such as 1040s or c++ are their own stems.
func (s Stemmer) Stem(word string) string {
	rules := &stemmers[s]
	if rules.stem == nil || strings.ContainsAny(word, "0123456789+#") {
		return word
	}
	for _, ending := range rules.accented {
		if rest, ok := strings.CutSuffix(word, ending[0]); ok {
			word = rest + ending[1]
			break
		}
	}
	env := snowballstem.NewEnv(word)
	rules.stem(env)
	return env.Current()
}
