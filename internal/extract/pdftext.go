package extract

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	// lineEndHyphen is what PDFium writes for a hyphen and the line break after it.
	lineEndHyphen = "\ufffe"
	// headingChars is how far into the first page a heading is looked for.
	headingChars = 1500
	// fullLine is the least bytes in a line that may have ended only because the page did.
	fullLine = 60
)

var subjectPattern = regexp.MustCompile(`(?m)^ *(?:SUBJECT|Subject): *(\S.*)\n((?:\pL[^:\n]*\n)?)`)

// mendHyphens rejoins words that were split at the end of a line. The hyphen stays in a compound, which
// the rest of the document gives away: it has the same compound, or both halves as words and never the whole.
func mendHyphens(text string) string {
	parts := strings.Split(text, lineEndHyphen)
	if len(parts) == 1 {
		return text
	}
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return notLetter(r) && r != '-' && r != '\ufffe' }) {
		words[word] = true
	}
	var out strings.Builder
	for i, part := range parts {
		if i > 0 {
			before := parts[i-1][len(strings.TrimRightFunc(parts[i-1], unicode.IsLetter)):]
			after := part[:len(part)-len(strings.TrimLeftFunc(part, unicode.IsLetter))]
			a, b := strings.ToLower(before), strings.ToLower(after)
			isName := after != b && before != strings.ToUpper(before) // as in non-Federal
			if a == "" || b == "" || !words[a+b] && (isName || words[a+"-"+b] || words[a] && words[b]) {
				out.WriteByte('-')
			}
		}
		out.WriteString(part)
	}
	return out.String()
}

// joinLines turns printed lines back into paragraphs, so that a phrase is found across them.
func joinLines(text string) string {
	var out textBuilder
	previous := ""
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		first, _ := utf8.DecodeRuneInString(line)
		if unicode.IsLower(first) || line != "" && len(previous) >= fullLine && !strings.ContainsAny(previous[len(previous)-1:], ".:;?!") {
			out.space()
		} else {
			out.lineBreak()
		}
		out.write(line)
		previous = line
	}
	return out.String()
}

// A pdfLine is a printed line, and the size of its first letter.
type pdfLine struct {
	text string
	size float64
}

func (r *pdfReader) firstLines(page references.FPDF_TEXTPAGE, chars int) ([]pdfLine, error) {
	var (
		lines []pdfLine
		line  []rune
		size  float64
	)
	for i := range min(chars, headingChars) {
		got, err := r.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: page, Index: i})
		if err != nil {
			return nil, err
		}
		c := rune(got.Unicode)
		if size == 0 && unicode.IsLetter(c) {
			size = r.letterSize(page, i)
		}
		if c != 2 { // a line-end hyphen
			line = append(line, c)
		}
		if c == '\n' || i == chars-1 {
			if size > 0 {
				lines = append(lines, pdfLine{string(line), size})
			}
			line, size = line[:0], 0
		}
	}
	return lines, nil
}

// letterSize returns a letter's height on the page, or 0. Many files set every font to size 1, and scale it.
func (r *pdfReader) letterSize(page references.FPDF_TEXTPAGE, index int) float64 {
	font, err := r.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: page, Index: index})
	if err != nil {
		return 0
	}
	scale, err := r.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: page, Index: index})
	if err != nil {
		return 0
	}
	return font.FontSize * math.Hypot(float64(scale.Matrix.C), float64(scale.Matrix.D))
}

// subjectLine returns the subject of a memorandum or a directive, whose largest type is only its letterhead.
// A subject in capitals may run on to a second line.
func subjectLine(page string) string {
	m := subjectPattern.FindStringSubmatch(shorten(page, headingChars))
	if m == nil {
		return ""
	}
	subject, next := m[1], m[2]
	if len(subject) > fullLine/2 && subject+next == strings.ToUpper(subject+next) {
		subject += " " + next
	}
	return oneLine(subject, maxHeading)
}

// largestLines returns the first run of lines in the largest type, if it stands out and reads like a
// title. A single word, such as DRAFT or MEMORANDUM, does not.
func largestLines(lines []pdfLine) string {
	var runs []pdfLine
	smallest := math.Inf(1)
	for _, line := range lines {
		smallest = min(smallest, line.size)
		if last := len(runs) - 1; last >= 0 && math.Abs(runs[last].size-line.size) < 0.3 {
			runs[last].text += " " + line.text
		} else {
			runs = append(runs, line)
		}
	}
	runs = slices.DeleteFunc(runs, func(run pdfLine) bool { return len(strings.Fields(run.text)) < 2 })
	var best pdfLine
	for _, run := range runs {
		if run.size > best.size+0.3 {
			best = run
		}
	}
	if title := oneLine(best.text, maxTitle); len(title) <= 200 && best.size > 1.1*smallest {
		return title
	}
	return ""
}
