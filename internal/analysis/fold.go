package analysis

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold appends a word without its case, accents, ligatures and inner punctuation, cut to MaxWord.
// The only ASCII characters in the result are a to z, 0 to 9, + and #.
func fold(to []byte, word string) []byte {
	for i := range len(word) {
		switch b := word[i]; {
		case b >= utf8.RuneSelf:
			return foldUnicode(to[:0], word)
		case len(to) == MaxWord:
			return to
		case asciiClass(b) != separator:
			to = append(to, b|0x20) // digits have this bit already
		case b == '+' || b == '#':
			to = append(to, b)
		}
	}
	return to
}

func foldUnicode(to []byte, word string) []byte {
	keepMarks := false
	for _, r := range norm.NFKD.String(word[:min(len(word), 4*MaxWord)]) {
		switch {
		case unicode.IsMark(r):
			if keepMarks && !unicode.Is(unicode.Variation_Selector, r) {
				to = utf8.AppendRune(to, r)
			}
		case r == 'ʼ' || r == 'ʻ':
		case unicode.IsLetter(r) || unicode.IsNumber(r):
			keepMarks = marksMakeLetters(r)
			to = appendLower(to, r)
		}
	}
	to = norm.NFC.Bytes(to)
	for len(to) > MaxWord {
		_, size := utf8.DecodeLastRune(to)
		to = to[:len(to)-size]
	}
	return to
}

// marksMakeLetters tells the scripts where a mark is part of the spelling, such as Devanagari's
// vowel signs or Russian's й, from those where people leave marks out when they type.
func marksMakeLetters(r rune) bool {
	if r == 'е' || r == 'Е' {
		return false // ё is commonly written е
	}
	return r >= utf8.RuneSelf && !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Arabic, unicode.Hebrew)
}

// appendLower also spells out the letters whose strokes and ligatures Unicode does not decompose.
func appendLower(to []byte, r rune) []byte {
	switch r = unicode.ToLower(r); r {
	case 'ß':
		return append(to, "ss"...)
	case 'æ':
		return append(to, "ae"...)
	case 'œ':
		return append(to, "oe"...)
	case 'þ':
		return append(to, "th"...)
	case 'đ', 'ð':
		r = 'd'
	case 'ħ':
		r = 'h'
	case 'ı':
		r = 'i'
	case 'ł':
		r = 'l'
	case 'ø':
		r = 'o'
	case 'ς':
		r = 'σ'
	}
	return utf8.AppendRune(to, r)
}
