package extract

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A textBuilder collects clean text: valid UTF-8 with single spaces between words, single line breaks
// between blocks, and no other control or invisible characters.
type textBuilder struct {
	buf []byte
	gap byte // the separator owed before the next word, or 0
}

func (b *textBuilder) space() {
	if b.gap == 0 {
		b.gap = ' '
	}
}

func (b *textBuilder) lineBreak() { b.gap = '\n' }

func (b *textBuilder) len() int { return len(b.buf) }

func (b *textBuilder) String() string { return string(b.buf) }

// write adds text in which a line break is only a space.
func (b *textBuilder) write(s string) { b.add(s, false) }

// writeLines adds text whose line breaks count.
func (b *textBuilder) writeLines(s string) { b.add(s, true) }

func (b *textBuilder) add(s string, keepLines bool) {
	for i := 0; i < len(s); {
		start := i
		for i < len(s) && (isGraphicASCII(s[i]) || s[i] == ' ' && i > start && i+1 < len(s) && isGraphicASCII(s[i+1])) {
			i++
		}
		if i > start {
			b.word(s[start:i])
			continue
		}
		r, size := rune(s[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(s[i:])
		}
		i += size
		switch {
		case keepLines && (r == '\n' || r == '\r' || r == '\f' || r == '\u2028' || r == '\u2029'):
			b.lineBreak()
		case r <= '\u00a0', r == utf8.RuneError, r == '\u200b', unicode.IsSpace(r), unicode.Is(unicode.Co, r):
			// Private-use characters are icons and bullets, and front ends take two of them for highlight marks.
			b.space()
		case isInvisible(r):
		case '\ufb00' <= r && r <= '\ufb06':
			b.word(norm.NFKC.String(s[start:i])) // a ligature
		default:
			b.word(s[start:i])
		}
	}
}

func (b *textBuilder) word(s string) {
	if b.gap != 0 && len(b.buf) > 0 {
		b.buf = append(b.buf, b.gap)
	}
	b.gap = 0
	b.buf = append(b.buf, s...)
}

func isGraphicASCII(c byte) bool { return c-'!' <= '~'-'!' }

// isInvisible covers soft hyphens, byte-order marks and changes of direction. The two joiners stay,
// because Persian and Indic words are spelled with them.
func isInvisible(r rune) bool {
	return unicode.Is(unicode.Cf, r) && r != '\u200c' && r != '\u200d' || unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// oneLine cleans a short text and cuts it to limit bytes.
func oneLine(s string, limit int) string {
	var scratch [128]byte
	b := textBuilder{buf: scratch[:0]}
	b.write(s)
	if string(b.buf) != s {
		s = b.String()
	}
	return shorten(s, limit)
}

// shorten cuts clean text to at most limit bytes, between words if a gap is near.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	if i := strings.LastIndexAny(s[:limit+1], " \n"); i >= max(0, limit-40) {
		return s[:i]
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit]
}
