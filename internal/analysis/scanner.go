// Package analysis turns text into words. One analyzer serves indexing, queries and highlighting,
// so the three cannot disagree.
package analysis

import (
	"unicode"
	"unicode/utf8"
)

// Version is stored in each shard. It changes whenever some text would give other words or stems.
const Version = 1

// MaxWord is the most bytes of a word that are kept.
const MaxWord = 64

// Scanner reads the words of a text in order.
//
// A word is a run of letters, digits and marks, or one character of a script written without
// spaces. Unicode's word boundaries (UAX #29) would keep os.path and file_name whole, where visitors
// search for the parts, and would split C++. Punctuation is kept inside a word only for
// veteran's, 5,000, U.S., C++ and C#.
type Scanner struct {
	// Word is the current word, folded. The next call of Next overwrites it.
	Word []byte
	// Start and End are the word's byte offsets in the text.
	Start, End int
	// Unspaced reports a character of a script that does not put spaces between words.
	Unspaced bool

	text string
}

// Words returns the folded words of a text.
func Words(text string) []string {
	var words []string
	var s Scanner
	for s.Reset(text); s.Next(); {
		words = append(words, string(s.Word))
	}
	return words
}

// Reset starts on a new text.
func (s *Scanner) Reset(text string) {
	*s = Scanner{text: text, Word: s.Word[:0]}
}

// Next moves to the next word, and reports whether there is one.
func (s *Scanner) Next() bool {
	for at := s.End; at < len(s.text); {
		class, size := s.classAt(at)
		if class != letter && class != digit && class != unspaced {
			at += size
			continue
		}
		s.Start, s.Unspaced = at, class == unspaced
		if s.Unspaced {
			s.End = s.skip(at+size, 1<<mark)
		} else {
			s.End = s.wordEnd(at)
		}
		if s.Word = fold(s.Word[:0], s.text[s.Start:s.End]); len(s.Word) > 0 {
			return true
		}
		at = s.End
	}
	s.End = len(s.text)
	return false
}

func (s *Scanner) wordEnd(start int) int {
	end := s.skip(start, wordClasses)
	if end == start+1 && asciiClass(s.text[start]) == letter {
		if longer := s.afterInitial(end); longer > end {
			return longer
		}
	}
	for {
		size := s.joinerAt(start, end)
		if size == 0 {
			return end
		}
		end = s.skip(end+size, wordClasses)
	}
}

// afterInitial extends a one-letter word over ++, # or further initials.
func (s *Scanner) afterInitial(end int) int {
	switch {
	case s.byteAt(end) == '+' && s.byteAt(end+1) == '+':
		return end + 2
	case s.byteAt(end) == '#' && s.skip(end+1, wordClasses) == end+1:
		return end + 1
	}
	for s.byteAt(end) == '.' && asciiClass(s.byteAt(end+1)) == letter && s.skip(end+1, wordClasses) == end+2 {
		end += 2
	}
	return end
}

// joinerAt gives the size of the punctuation at end if the word goes on after it.
func (s *Scanner) joinerAt(start, end int) int {
	switch r, size := utf8.DecodeRuneInString(s.text[end:]); r {
	case ',':
		if asciiClass(s.text[end-1]) == digit && s.skip(end+1, 1<<digit) == end+4 {
			return size
		}
	case '\'', '’':
		next := s.skip(end+size, 1<<letter|1<<mark) - (end + size)
		if next > 1 && isElided(s.text[start:end]) {
			return 0
		}
		if next > 0 {
			return size
		}
	}
	return 0
}

// isElided knows the French and Italian words that lean on the next, as in l'avion.
func isElided(word string) bool {
	var buffer [8]byte
	if len(word) > 4 {
		return false
	}
	switch string(fold(buffer[:0], word)) {
	case "c", "d", "j", "l", "m", "n", "s", "t", "qu", "un", "all", "dall", "dell", "nell", "sull":
		return true
	}
	return false
}

type class uint8

const (
	separator class = iota
	letter
	digit
	mark // an accent, or an invisible character such as a soft hyphen
	unspaced

	wordClasses = 1<<letter | 1<<digit | 1<<mark
)

// skip returns the end of the run of characters from at whose classes are in the set.
func (s *Scanner) skip(at int, classes uint8) int {
	for at < len(s.text) {
		class, size := asciiClass(s.text[at]), 1
		if s.text[at] >= utf8.RuneSelf {
			class, size = s.classAt(at)
		}
		if classes&(1<<class) == 0 {
			break
		}
		at += size
	}
	return at
}

func (s *Scanner) byteAt(at int) byte {
	if at >= len(s.text) {
		return 0
	}
	return s.text[at]
}

func (s *Scanner) classAt(at int) (class, int) {
	if b := s.text[at]; b < utf8.RuneSelf {
		return asciiClass(b), 1
	}
	r, size := utf8.DecodeRuneInString(s.text[at:])
	switch {
	case r == 'ʼ', r == 'ʻ', r == '\u00ad', r == '\u200c', r == '\u200d', r == '\u2060', r == 'ﾞ', r == 'ﾟ', unicode.IsMark(r):
		return mark, size
	case unicode.IsNumber(r):
		return digit, size
	case !unicode.IsLetter(r):
		return separator, size
	case r >= 0x0e00 && (r == 'ー' || r == 'ｰ' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspaced, size
	case r >= 0xac00 && r <= 0xd7a3:
		// Korean has spaces, but its particles are written onto the word.
		return unspaced, size
	}
	return letter, size
}

func asciiClass(b byte) class {
	switch {
	case (b|0x20)-'a' < 26:
		return letter
	case b-'0' < 10:
		return digit
	}
	return separator
}
