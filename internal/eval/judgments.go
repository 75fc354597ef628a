package eval

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/muster-search/muster/internal/sheet"
)

type judgment struct {
	line            int
	query, document string
	grade           float64
}

// columns are the places of the query's id, the document's id and the grade.
type columns [3]int

// readJudgments reads BEIR's three columns, with or without their header, or TREC's four.
func readJudgments(r io.Reader) ([]judgment, error) {
	rows, err := sheet.Read(r, func(row sheet.Row) bool { return len(row.Cells) >= 3 })
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if len(row.Cells) == 1 {
			rows[i].Cells = strings.Fields(row.Cells[0])
		}
	}
	at := columns{0, 1, 2}
	if i := slices.IndexFunc(rows, isHeader); i >= 0 {
		at, rows = headerOf(rows[i]), slices.DeleteFunc(rows[i:], isHeader)
	} else if len(rows) > 0 && len(rows[0].Cells) == 4 && (rows[0].Cell(1) == "0" || rows[0].Cell(1) == "Q0") {
		at = columns{0, 2, 3}
	}
	judgments := make([]judgment, len(rows))
	for i, row := range rows {
		j := judgment{line: row.Line, query: row.Cell(at[0]), document: row.Cell(at[1])}
		// Grades are small, so a comma in one is a decimal point.
		j.grade, err = strconv.ParseFloat(strings.Replace(row.Cell(at[2]), ",", ".", 1), 64)
		if err != nil || !(math.Abs(j.grade) < 1e6) || j.query == "" || j.document == "" {
			return nil, fmt.Errorf("line %d: %.100q is not a query-id, a corpus-id and a score such as 0, 1 or 2", row.Line, strings.Join(row.Cells, " "))
		}
		judgments[i] = j
	}
	return judgments, nil
}

func isHeader(row sheet.Row) bool {
	at := headerOf(row)
	return !slices.Contains(at[:], -1)
}

func headerOf(row sheet.Row) columns {
	at := columns{-1, -1, -1}
	for i, cell := range row.Cells {
		switch sheet.Name(cell) {
		case "queryid", "qid":
			at[0] = i
		case "corpusid", "docid", "url":
			at[1] = i
		case "score", "grade", "relevance":
			at[2] = i
		}
	}
	return at
}
