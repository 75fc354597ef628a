package query

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// piece is a quoted phrase, or a run of text without spaces, with the operators in front of it.
type piece struct {
	text string
	// start is the text's place in the query.
	start                   int
	quoted, excluded, title bool
}

var straightQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‟", `"`, "«", `"`, "»", `"`, "＂", `"`)

func tidy(text string) string {
	return straightQuotes.Replace(norm.NFC.String(strings.ToValidUTF8(text, " ")))
}

// lex divides a tidy query into pieces. A quote that is never closed is ignored.
func lex(text string) []piece {
	var pieces []piece
	for at := 0; at < len(text); {
		if r, size := utf8.DecodeRuneInString(text[at:]); unicode.IsSpace(r) {
			at += size
			continue
		}
		p := piece{start: at}
		if before, _ := utf8.DecodeLastRuneInString(text[:at]); at == 0 || unicode.IsSpace(before) {
			p.readOperators(text)
		}
		rest := text[p.start:]
		if inside, ok := strings.CutPrefix(rest, `"`); ok {
			p.start++
			if p.text, _, p.quoted = strings.Cut(inside, `"`); p.quoted {
				pieces, at = append(pieces, p), p.start+len(p.text)+1
				continue
			}
			rest = inside
		}
		if end := strings.IndexFunc(rest, func(r rune) bool { return r == '"' || unicode.IsSpace(r) }); end >= 0 {
			rest = rest[:end]
		}
		p.text = rest
		pieces, at = append(pieces, p), p.start+len(rest)
	}
	return pieces
}

// readOperators moves past a minus and intitle:. Before a digit a minus is a sign, as in -40.
func (p *piece) readOperators(text string) {
	if rest, ok := strings.CutPrefix(text[p.start:], "-"); ok {
		if next, _ := utf8.DecodeRuneInString(rest); next == '"' || unicode.IsLetter(next) {
			p.excluded, p.start = true, p.start+1
		}
	}
	if rest, ok := cutOperator(text[p.start:], "intitle:"); ok {
		if next, _ := utf8.DecodeRuneInString(rest); next == '"' || unicode.IsLetter(next) || unicode.IsNumber(next) {
			p.title, p.start = true, len(text)-len(rest)
		}
	}
}

// cutOperator takes an operator in any letter case, since phones start a query with a capital.
func cutOperator(text, operator string) (rest string, ok bool) {
	if len(text) <= len(operator) || !strings.EqualFold(text[:len(operator)], operator) {
		return "", false
	}
	return text[len(operator):], true
}

// Quote returns the text as one phrase.
func Quote(text string) string { return `"` + strings.ReplaceAll(tidy(text), `"`, "") + `"` }
