package shard

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// span is a word's byte offsets in its text.
type span struct{ start, end int }

// analyzed is a field, or a passage of one, with its words.
type analyzed struct {
	text  string
	words []span
	// first is the position of its first word in the field.
	first int32
	// continues reports that the field goes on after this text.
	continues bool
}

// between returns what stands before a word, or after the last.
func (a analyzed) between(word int) string {
	start, end := 0, len(a.text)
	if word > 0 {
		start = a.words[word-1].end
	}
	if word < len(a.words) {
		end = a.words[word].start
	}
	return a.text[start:end]
}

// around returns the words to show for a window: about size bytes, from the start of the sentence
// if that is near, and none before the word numbered least.
func (a analyzed) around(w window, size, least int) (from, to int) {
	from = min(max(int(w.start-a.first), least), len(a.words)-1)
	to = min(max(int(w.end-a.first), from+1), len(a.words))
	fits := func(from, to, size int) bool { return a.words[to-1].end-a.words[from].start <= size }
	for !fits(from, to, 2*size) && to > from+1 {
		to--
	}
	start := from
	for start > least && !endsSentence(a.between(start)) && fits(start-1, to, size*3/4) {
		start--
	}
	if start > least && !endsSentence(a.between(start)) {
		start = max(start, from-4)
	}
	for from = start; to < len(a.words) && fits(from, to+1, size); {
		to++
	}
	for to == len(a.words) && from > least && fits(from, to, size/2) && fits(from-1, to, size) {
		from--
	}
	return from, to
}

// excerpt is text to show, on one line, with its highlights.
type excerpt struct {
	strings.Builder
	highlights []*musterv1.Range
	// runes is the length of the text; space says that one is due before more is written.
	runes uint32
	space bool
	// shown is the position after the last word shown, and cut says that an ellipsis follows it.
	shown int32
	cut   bool
}

// add shows a window of a text, and highlights the occurrences there.
func (e *excerpt) add(a analyzed, w window, found []occurrence, size int) {
	if len(a.words) == 0 {
		e.write(a.text, size)
		return
	}
	if w.end > 0 && w.end <= e.shown {
		return
	}
	e.Grow(size + 16)
	from, to := a.around(w, size, max(int(e.shown-a.first), 0))
	lead := a.between(from)
	if e.space = true; from > 0 {
		if !endsSentence(lead) && !e.cut {
			e.write("… ", size)
		}
		lead = lead[strings.LastIndexFunc(lead, unicode.IsSpace)+1:]
		lead = lead[len(strings.TrimRight(lead, `("'[“‘¿¡$`)):]
	}
	e.write(lead, size)

	next, _ := slices.BinarySearchFunc(found, a.first+int32(from), func(o occurrence, at int32) int { return int(o.start - at) })
	lit := int32(0) // the position up to which words are highlighted
	for word := from; word < to; word++ {
		at := a.first + int32(word)
		continued := at < lit
		for ; next < len(found) && found[next].start <= at; next++ {
			lit = max(lit, found[next].end)
		}
		if word > from {
			e.write(a.between(word), maxGap)
		}
		e.word(a.text[a.words[word].start:a.words[word].end], at < lit, continued, size)
	}

	tail := a.between(to)
	e.shown, e.cut = a.first+int32(to), to < len(a.words) || a.continues
	if !e.cut {
		e.write(tail, maxGap)
		return
	}
	e.write(tail[:len(tail)-len(strings.TrimLeft(tail, `.!?)]"'”’%。！？`))], maxGap)
	e.write(" …", maxGap)
}

// maxGap is the most bytes shown of what stands between two words, such as a row of dots.
const maxGap = 40

func (e *excerpt) word(text string, lit, continued bool, most int) {
	e.flushSpace()
	start := e.runes
	e.write(text, most)
	last := len(e.highlights) - 1
	switch {
	case !lit:
	case last >= 0 && (continued || e.highlights[last].End == start):
		e.highlights[last].End = e.runes
	default:
		e.highlights = append(e.highlights, &musterv1.Range{Start: start, End: e.runes})
	}
}

// write appends about most bytes of text at most, with each run of spaces or control characters as one space.
func (e *excerpt) write(text string, most int) {
	stop := e.Len() + most
	for _, r := range text {
		if r <= ' ' || r >= utf8.RuneSelf-1 && (unicode.IsSpace(r) || unicode.IsControl(r)) {
			e.space = true
		} else if e.Len() < stop {
			e.flushSpace()
			e.WriteRune(r)
			e.runes++
		}
	}
}

func (e *excerpt) flushSpace() {
	if e.space && e.runes > 0 {
		e.WriteByte(' ')
		e.runes++
	}
	e.space = false
}
