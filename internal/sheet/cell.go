package sheet

import (
	"regexp"
	"strings"

	"github.com/muster-search/muster/internal/terminal"
)

// A formula can begin after a semicolon too: a spreadsheet set to split there does so even within quotes.
var (
	formula = regexp.MustCompile(`(^|;)('*[-=+@＝＋－＠])`)
	guarded = regexp.MustCompile(`(^|;)'('*[-=+@＝＋－＠])`)
)

// Cell keeps a spreadsheet from running text as a formula, and a terminal from obeying it. Read gives the text back.
func Cell(text string) string {
	return formula.ReplaceAllString(strings.TrimSpace(terminal.Line(text)), "$1'$2")
}

func unguard(cell string) string {
	if !strings.Contains(cell, "'") {
		return cell
	}
	return guarded.ReplaceAllString(cell, "$1$2")
}
