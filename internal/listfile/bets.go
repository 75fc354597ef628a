// Package listfile reads the lists that operators hand in as spreadsheets: best bets, synonyms and domains.
package listfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/dates"
	"github.com/muster-search/muster/internal/sheet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// betColumns are Search.gov's, in its order. A file with no header has these.
var betColumns = []string{"Title", "URL", "Description", "StartDate", "EndDate", "Keywords", "Match_Keywords_Only", "Status"}

// maxFaults is how many of a file's faults are listed, so that they can be mended in one go.
const maxFaults = 10

// columns finds cells by the names in a header.
type columns []string

func columnsOf(header []string) columns {
	c := make(columns, len(header))
	for i, name := range header {
		c[i] = sheet.Name(name)
	}
	return c
}

// find returns the column with the first of the names that there is, or -1.
func (c columns) find(names ...string) int {
	for _, name := range names {
		if i := slices.Index(c, name); i >= 0 {
			return i
		}
	}
	return -1
}

func isURL(cell string) bool {
	return strings.HasPrefix(strings.ToLower(cell), "http") && !strings.Contains(cell, " ")
}

func isBetHeader(row sheet.Row) bool {
	c := columnsOf(row.Cells)
	return c.find("title") >= 0 && c.find("url") >= 0
}

// BestBets reads Search.gov's bulk CSV. With a header the columns may be in any order.
func BestBets(r io.Reader) ([]*musterv1.BestBet, error) {
	rows, err := sheet.Read(r, func(row sheet.Row) bool {
		return isBetHeader(row) || len(row.Cells) > 1 && slices.ContainsFunc(row.Cells, isURL)
	})
	if err != nil {
		return nil, err
	}
	c := columnsOf(betColumns)
	if i := slices.IndexFunc(rows, isBetHeader); i >= 0 {
		known := c
		c, rows = columnsOf(rows[i].Cells), rows[i+1:]
		// Another column, such as one of remarks, is passed over unless it could be a misspelling of one that is absent.
		whole := !slices.ContainsFunc(known, func(name string) bool { return c.find(name) < 0 })
		for _, name := range c {
			if name != "" && known.find(name) < 0 && !whole {
				return nil, fmt.Errorf("the header has the unknown column %.40q; the columns are %s", name, strings.Join(betColumns, ", "))
			}
		}
	}
	var bets []*musterv1.BestBet
	var faults []error
	lines := map[string]int{}
	for _, row := range rows {
		bet, err := readBet(row, c)
		if line, again := lines[bet.GetUrl()]; err == nil && again {
			err = fmt.Errorf("line %d has the same URL", line)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("line %d: %w", row.Line, err))
			continue
		}
		bets, lines[bet.GetUrl()] = append(bets, bet), row.Line
	}
	if len(rows) == 0 {
		return nil, errors.New("it has no best bets")
	}
	return bets, errors.Join(faults[:min(len(faults), maxFaults)]...)
}

func readBet(row sheet.Row, c columns) (*musterv1.BestBet, error) {
	if len(row.Cells) > len(c) {
		return nil, fmt.Errorf("it has %d cells for %d columns: put quotes round a cell that holds the separator", len(row.Cells), len(c))
	}
	cell := func(name string) string { return row.Cell(c.find(name)) }
	bet := &musterv1.BestBet{
		Title: cell("title"), Url: cell("url"), Description: cell("description"),
		Keywords: strings.FieldsFunc(cell("keywords"), func(r rune) bool { return r == ',' || r == ';' || r == '\n' }),
	}
	var errs [4]error
	var active bool
	bet.StartDate, errs[0] = Day(cell("startdate"))
	bet.EndDate, errs[1] = Day(cell("enddate"))
	bet.KeywordsOnly, errs[2] = yes("Match_Keywords_Only", cell("matchkeywordsonly"), false)
	active, errs[3] = yes("Status", cell("status"), true)
	bet.Inactive = !active
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return bet, controls.NormalizeBet(bet)
}

// Day spells a date as YYYY-MM-DD. An empty one stays empty.
func Day(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	date, err := dates.Parse(text)
	return date.Format(time.DateOnly), err
}

func yes(column, cell string, blank bool) (bool, error) {
	switch strings.ToLower(cell) {
	case "":
		return blank, nil
	case "1", "1.0", "true", "t", "yes", "y", "active":
		return true, nil
	case "0", "0.0", "false", "f", "no", "n", "inactive":
		return false, nil
	}
	return false, fmt.Errorf("%s is %.40q; it must be true or false", column, cell)
}

// WriteBestBets writes what BestBets reads.
func WriteBestBets(w io.Writer, bets []*musterv1.BestBet) error {
	rows := [][]string{betColumns}
	for _, bet := range bets {
		status := "active"
		if bet.GetInactive() {
			status = "inactive"
		}
		rows = append(rows, []string{
			sheet.Cell(bet.GetTitle()), sheet.Cell(bet.GetUrl()), sheet.Cell(bet.GetDescription()), bet.GetStartDate(), bet.GetEndDate(),
			sheet.Cell(strings.Join(bet.GetKeywords(), ", ")), strconv.FormatBool(bet.GetKeywordsOnly()), status,
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
