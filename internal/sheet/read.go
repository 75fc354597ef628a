// Package sheet reads tables as people and spreadsheets save them, and writes cells that stay text.
package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most bytes in a file.
const MaxSize = 32 << 20

// A Row has at least one cell with text. Its cells are trimmed, and the empty ones at its end dropped.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the text in a column, which the row need not have.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Text returns a whole file, with every line ending as "\n".
func Text(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("the file is over the limit of %d MiB", MaxSize>>20)
	}
	text, line := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), 0
	for s := range strings.Lines(text) {
		if line++; !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
			return "", fmt.Errorf(`line %d is not UTF-8 text: in a spreadsheet, save the file as "CSV UTF-8"`, line)
		}
	}
	return text, nil
}

// Read returns the rows of a file whose cells are parted by commas, tabs, semicolons or bars: whichever
// gives the most rows that fit.
func Read(r io.Reader, fits func(Row) bool) ([]Row, error) {
	text, err := Text(r)
	if err != nil {
		return nil, err
	}
	if first, _, _ := strings.Cut(text, "\n"); len(first) == len("sep=;") && strings.EqualFold(first[:4], "sep=") {
		text = text[len(first):] // Excel's note of the separator.
	}
	best, most := ',', 0
	for _, separator := range ",\t;|" {
		rows, _ := split(text, separator, true) // Faults are reported for the one that is chosen.
		if n := len(slices.DeleteFunc(rows, func(row Row) bool { return !fits(row) })); n > most {
			best, most = separator, n
		}
	}
	rows, err := split(text, best, false)
	if errors.Is(err, csv.ErrBareQuote) {
		// People type 12" without quoting the cell. Reading so loosely would also let a quote that is
		// never closed swallow the rows after it, so no cell may then hold a line break.
		rows, err = split(text, best, true)
		if i := slices.IndexFunc(rows, func(row Row) bool { return strings.Contains(strings.Join(row.Cells, ""), "\n") }); i >= 0 {
			err = &csv.ParseError{StartLine: rows[i].Line, Err: csv.ErrQuote}
		}
	}
	if fault, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf(`line %d: a quoted cell does not end at its closing quote: write a quote inside one as ""`, fault.StartLine)
	}
	return rows, err
}

func split(text string, separator rune, loosely bool) ([]Row, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, loosely, separator != '\t'
	var rows []Row
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		used := 0
		for i, cell := range cells {
			if cells[i] = unguard(strings.Trim(strings.TrimSpace(cell), "\ufeff\u200b")); cells[i] != "" {
				used = i + 1
			}
		}
		if used > 0 {
			line, _ := reader.FieldPos(0)
			rows = append(rows, Row{line, cells[:used]})
		}
	}
}

// Name makes "Start Date", "start_date" and "StartDate" one column's name: "startdate".
func Name(cell string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(cell))
}
