package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/searchreport"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newAnalyticsCommand() *cobra.Command {
	request, table, asCSV := &musterv1.GetAnalyticsRequest{}, searchreport.Queries, false
	cmd := clientCommand(&cobra.Command{
		Use:     "analytics AGENCY",
		Short:   "Show what visitors search for",
		Example: "  muster analytics nih.gov\n  muster analytics nih.gov --table no-hits --days 7 --csv > no-hits.csv",
		Args:    arguments("AGENCY"),
	}, func(ctx context.Context, c *client, args []string) error {
		if request.Agency = args[0]; asCSV && c.json {
			return usagef("give --csv or --json, not both")
		} else if asCSV && request.GetLimit() == 0 {
			request.Limit = searchreport.AllQueries
		}
		a, err := musterv1.NewAnalyticsServiceClient(c.conn).GetAnalytics(ctx, request)
		switch {
		case err != nil:
			return err
		case c.json:
			return c.message(a)
		case asCSV:
			return table.CSV(c.stdout, a)
		}
		total := a.GetTotal()
		c.line("Searches in %s: %s, of which %s had no hits. Click-through: %s.", counted(len(a.GetDays()), "day"),
			number(total.GetSearches()), number(total.GetNoHits()), searchreport.ClickThrough(total))
		c.line("")
		rows := table.Rows(a)
		for i, name := range rows[0] {
			rows[0][i] = strings.ToUpper(strings.ReplaceAll(name, "_", " "))
		}
		return c.table(rows)
	})
	flags := cmd.Flags()
	flags.Func("table", "show the `queries`, those with no-hits, the days, or the latest searches", func(text string) (err error) {
		table, err = searchreport.ParseTable(text)
		return err
	})
	flags.Uint32Var(&request.Days, "days", 30, "sum the last `N` days")
	flags.Uint32Var(&request.Limit, "limit", 0, "show at most `N` queries (default 20, or 3,000 with --csv)")
	flags.BoolVar(&asCSV, "csv", false, "print CSV, for a spreadsheet")
	return cmd
}
