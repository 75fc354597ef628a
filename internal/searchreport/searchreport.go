// Package searchreport lays an agency's analytics out as tables, for a terminal, a page or a spreadsheet.
package searchreport

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/muster-search/muster/internal/sheet"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// A Table is one part of the analytics.
type Table string

// The tables.
const (
	Days    Table = "days"
	Queries Table = "queries"
	NoHits  Table = "no-hits"
	Latest  Table = "latest"
)

// AllQueries is the most queries that GetAnalytics lists.
const AllQueries = 3000

// ParseTable reads a table's name.
func ParseTable(name string) (Table, error) {
	switch t := Table(strings.ToLower(name)); t {
	case Days, Queries, NoHits, Latest:
		return t, nil
	}
	return "", fmt.Errorf("%.40q is not a table: give days, queries, no-hits or latest", name)
}

// ClickThrough returns the clicks as a percentage of the searches. A search may have several.
func ClickThrough(u *musterv1.Usage) string { return Percent(u.GetClicks(), u.GetSearches()) }

// Percent is 0% of nothing.
func Percent(part, whole uint64) string {
	if whole == 0 {
		return "0%"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

// Rows returns a header and the rows.
func (t Table) Rows(a *musterv1.GetAnalyticsResponse) [][]string {
	rows := [][]string{{"query", "searches", "no_hits", "clicks", "click_through"}}
	add := func(name string, u *musterv1.Usage) {
		rows = append(rows, []string{name, fmt.Sprint(u.GetSearches()), fmt.Sprint(u.GetNoHits()), fmt.Sprint(u.GetClicks()), ClickThrough(u)})
	}
	switch t {
	case Days:
		rows[0][0] = "day"
		for _, d := range a.GetDays() {
			add(d.GetDay(), d.GetUsage())
		}
	case Queries:
		for _, q := range a.GetTopQueries() {
			add(q.GetQuery(), q.GetUsage())
		}
	case NoHits:
		for _, q := range a.GetNoHitQueries() {
			add(q.GetQuery(), q.GetUsage())
		}
	case Latest:
		rows[0] = []string{"time_utc", "query", "hits"}
		for _, s := range a.GetLatest() {
			rows = append(rows, []string{s.GetTime().AsTime().Format("2006-01-02 15:04"), s.GetQuery(), strconv.Itoa(int(s.GetTotal()))})
		}
	}
	return rows
}

// CSV writes the table with cells that stay text in a spreadsheet.
func (t Table) CSV(w io.Writer, a *musterv1.GetAnalyticsResponse) error {
	rows := t.Rows(a)
	for _, row := range rows {
		for i := range row {
			row[i] = sheet.Cell(row[i])
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
