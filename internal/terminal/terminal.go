// Package terminal shows untrusted text to people. Crawled text may hold escape sequences that a
// terminal would obey, so nothing reaches one except through here.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// Is reports whether w is a terminal that can take colours and redraw a line.
func Is(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// active reports a character that a terminal acts on rather than shows.
func active(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line returns text as one inert line with as many code points, so that ranges in it still hold.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !active(r):
			return r
		case unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r):
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}

// Lines is Line for text whose line breaks are meant.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Highlight returns Line(text) with on and off around each range. Ranges out of order or bounds are cut to fit.
func Highlight(text string, ranges []*musterv1.Range, on, off string) string {
	runes := []rune(Line(text))
	var out strings.Builder
	done := 0
	for _, r := range ranges {
		start, end := max(int(r.GetStart()), done), min(int(r.GetEnd()), len(runes))
		if start < end {
			out.WriteString(string(runes[done:start]) + on + string(runes[start:end]) + off)
			done = end
		}
	}
	return out.String() + string(runes[done:])
}

// Table writes rows in aligned columns.
func Table(w io.Writer, rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], runewidth.StringWidth(Line(cell)))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(runewidth.FillRight(Line(cell), widths[i]+2))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// JSON writes a JSON value indented, escaping the control characters that JSON itself lets through.
func JSON(w io.Writer, value json.RawMessage) error {
	var indented, out bytes.Buffer
	if err := json.Indent(&indented, value, "", "  "); err != nil {
		return err
	}
	for _, r := range indented.String() {
		if r != '\n' && active(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	out.WriteByte('\n')
	_, err := out.WriteTo(w)
	return err
}
