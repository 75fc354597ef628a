package listfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/sheet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

var synonymColumn = regexp.MustCompile(`^(term|word|phrase|synonym|acronym|abbreviation|expansion|meaning)s?\d*$`)

func isSynonymHeader(row sheet.Row) bool {
	return len(slices.DeleteFunc(columnsOf(row.Cells), func(name string) bool { return !synonymColumn.MatchString(name) })) > 1
}

// phrases leaves out the cells of other columns, such as one of remarks. With no header it keeps them all.
func (c columns) phrases(cells []string) (kept []string) {
	for i, cell := range cells {
		if i >= len(c) || c[i] == "" || synonymColumn.MatchString(c[i]) {
			kept = append(kept, cell)
		}
	}
	return kept
}

// Synonyms reads a set of words or phrases from each row. It passes over comments, a header, and a title above that.
func Synonyms(r io.Reader) ([]*musterv1.Synonyms, error) {
	rows, err := sheet.Read(r, func(row sheet.Row) bool { return len(row.Cells) > 1 })
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row sheet.Row) bool { return strings.HasPrefix(row.Cells[0], "#") })
	var header columns
	if i := slices.IndexFunc(rows, func(row sheet.Row) bool { return len(row.Cells) > 1 }); i >= 0 && isSynonymHeader(rows[i]) {
		header, rows = columnsOf(rows[i].Cells), rows[i+1:]
	}
	var sets []*musterv1.Synonyms
	var faults []error
	for _, row := range rows {
		set := &musterv1.Synonyms{Phrases: header.phrases(row.Cells)}
		if strings.Contains(strings.Join(set.GetPhrases(), " "), "=>") {
			faults = append(faults, fmt.Errorf("line %d: synonyms work both ways here, so write a comma in place of =>", row.Line))
		} else if err := controls.NormalizeSynonyms(set); err != nil {
			faults = append(faults, fmt.Errorf("line %d: %w", row.Line, err))
		}
		sets = append(sets, set)
	}
	if len(sets) == 0 {
		return nil, errors.New("it has no synonyms")
	}
	return sets, errors.Join(faults[:min(len(faults), maxFaults)]...)
}
