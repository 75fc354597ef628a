package extract

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/abadojack/whatlanggo"
	"golang.org/x/text/language"
)

const (
	languageSample = 1500 // bytes
	// With fewer words than this, the detector is confident and wrong too often about Latin script.
	minLatinWords = 12
)

// LanguageCode returns the ISO 639 code for a tag such as "es-MX" or a name such as "Spanish",
// or "" if it names no language.
func LanguageCode(declared string) string {
	declared, _, _ = strings.Cut(strings.TrimSpace(declared), ",")
	if i := strings.IndexAny(declared, "-_"); i >= 0 {
		declared = declared[:i]
	}
	if declared == "" {
		return ""
	}
	if tag, err := language.Parse(declared); err == nil {
		base, confidence := tag.Base()
		if code := base.String(); confidence == language.Exact && code != "mul" && code != "zxx" {
			return code
		}
		return ""
	}
	if strings.EqualFold(declared, "Chinese") { // the detector's name for it is Mandarin
		return "zh"
	}
	for lang, name := range whatlanggo.Langs {
		if strings.EqualFold(name, declared) {
			return codeOf(lang)
		}
	}
	return ""
}

// documentLanguage leaves a PDF or Office file that declares English to be detected: editors write
// their own language there, whatever the text's.
func documentLanguage(declared string) string {
	if code := LanguageCode(declared); code != "en" {
		return code
	}
	return ""
}

func codeOf(lang whatlanggo.Lang) string {
	if lang == whatlanggo.Pes { // the library has no two-letter code for Persian
		return "fa"
	}
	return LanguageCode(cmp.Or(lang.Iso6391(), lang.Iso6393()))
}

// detectLanguage answers English unless there is good evidence of another language: a wrong stemmer
// costs more than the default one.
func detectLanguage(title, body string) string {
	sample := shorten(title, languageSample/4) + "\n" + shorten(body, languageSample)
	var words, english, foreign, letters, nonLatin, symbols int
	for word := range strings.FieldsSeq(sample) {
		words++
		if isEnglishWord(word) {
			english++
		} else if isForeignWord(word) {
			foreign++
		}
		for _, r := range word {
			if unicode.IsLetter(r) {
				letters++
				if r > unicode.MaxLatin1 && !unicode.Is(unicode.Latin, r) {
					nonLatin++
				}
			} else if strings.ContainsRune("(){}[]=_*<>", r) {
				symbols++
			}
		}
	}
	// Lists, tables and program code have trigrams like those of any language, but not its small words.
	if nonLatin*2 <= letters && (words < minLatinWords || foreign <= english || foreign*10 < words || symbols*3 > words) {
		return "en"
	}
	if info := whatlanggo.Detect(sample); info.IsReliable() {
		return cmp.Or(codeOf(info.Lang), "en")
	}
	return "en"
}

func isEnglishWord(word string) bool {
	switch word {
	case "the", "The", "of", "and", "to", "for", "that", "with", "are", "this", "This", "from", "you", "your", "or", "be", "by", "not":
		return true
	}
	return false
}

// isForeignWord reports a word that suggests another language in Latin script: one with an accent, or a
// small word of the languages that use few accents.
func isForeignWord(word string) bool {
	switch word {
	case "de", "la", "el", "los", "las", "en", "que", "y", "para", "por", "con", "del", "una", "un", "su", "se", // Spanish
		"le", "les", "des", "et", "du", "une", "pour", "di", "il", "che", "della", "da", "em", "uma", "com", // French, Italian, Portuguese
		"der", "die", "das", "und", "ist", "den", "mit", "von", "zu", "het", "een", "van", "voor", "og", "och", "att", "er", "ja", // northern Europe
		"ang", "ng", "sa", "mga", "yang", "dan", "untuk", "nan", "pou", "ak", "yon", "na", "ya", "wa", "iyo", "oo": // Tagalog, Indonesian, Haitian, Swahili, Somali
		return true
	}
	return strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII && unicode.Is(unicode.Latin, r) })
}
