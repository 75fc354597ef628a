package console

import (
	"slices"
	"strconv"
	"strings"
)

// listed is how many rows a page has. A catalog may have tens of thousands.
const listed = 50

// A listing is one page of those rows that have the text asked for.
type listing[T any] struct {
	Rows []T
	// Long says that there are enough rows to need finding.
	Long                 bool
	From, To, Total      int
	Find, Previous, Next string
	// Agency is the one that the list is narrowed to, if any.
	Agency string
}

func listingOf[T any](v *visit, rows []T, text func(T) string) listing[T] {
	l := listing[T]{Long: len(rows) > listed, Find: v.Parameter("find"), Agency: v.Parameter("agency")}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row T) bool { return !strings.Contains(strings.ToLower(text(row)), strings.ToLower(l.Find)) })
	start, _ := strconv.Atoi(v.Parameter("from")) // Anything else is the start.
	start = max(min(start, len(rows)-1), 0)
	l.From, l.To, l.Total = min(start+1, len(rows)), min(start+listed, len(rows)), len(rows)
	l.Rows = rows[start:l.To]
	if start > 0 {
		l.Previous = v.Link("from", strconv.Itoa(max(start-listed, 0)))
	}
	if l.To < len(rows) {
		l.Next = v.Link("from", strconv.Itoa(l.To))
	}
	return l
}
