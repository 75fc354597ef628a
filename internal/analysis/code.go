package analysis

import "bytes"

// MaxCodeParts is the most words that one code is made of.
const MaxCodeParts = 4

// A Code is a name that people write both in parts and run together, such as I-9, 401(k),
// 10-10EZ or e-mail. It is indexed as its parts and also whole.
type Code struct {
	// Word is the parts run together.
	Word string
	// First is the position of the first part among the text's words, and Parts their number.
	First, Parts int
}

// Analyzer is a Scanner that also counts the words and gathers the codes among them.
type Analyzer struct {
	Scanner
	// Words is how many words have been read, the current one included.
	Words int
	// Codes are the codes that end before the current word; after the last word, all of them.
	Codes []Code
	// Glued reports that only a dash or brackets stand between this word and the one before.
	Glued bool

	run       []byte
	parts     int
	firstSize int
}

// Reset starts on a new text.
func (a *Analyzer) Reset(text string) {
	a.Scanner.Reset(text)
	a.Words, a.Codes, a.parts = 0, a.Codes[:0], 0
}

// Next moves to the next word, and reports whether there is one.
func (a *Analyzer) Next() bool {
	lastEnd := a.End
	more := a.Scanner.Next()
	a.Glued = more && a.parts > 0 && !a.Unspaced && isGlue(a.text[lastEnd:a.Start])
	if !a.Glued {
		if a.parts > 1 && IsCode(a.run, a.parts, a.firstSize) {
			a.Codes = append(a.Codes, Code{Word: string(a.run), First: a.Words - a.parts, Parts: a.parts})
		}
		a.run, a.parts, a.firstSize = a.run[:0], 0, len(a.Word)
	}
	if !more {
		return false
	}
	a.Words++
	if !a.Unspaced {
		if a.parts++; a.parts <= MaxCodeParts {
			a.run = append(a.run, a.Word...)
		}
	}
	return true
}

// IsCode reports whether so many words, run together, make a code: they hold a digit, or are
// one letter and a word.
func IsCode(joined []byte, parts, firstSize int) bool {
	return parts <= MaxCodeParts && len(joined) <= 24 &&
		(parts == 2 && firstSize == 1 || bytes.ContainsAny(joined, "0123456789"))
}

func isGlue(between string) bool {
	switch between {
	case "-", "\u2010", "\u2011", "\u2012", "\u2013", "\u2212", "(", ")(", ")-":
		return true
	}
	return false
}
