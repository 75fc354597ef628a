package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/crawlreport"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newCrawlReportCommand() *cobra.Command {
	var svg string
	cmd := clientCommand(&cobra.Command{
		Use:     "report [AGENCY|DOMAIN]",
		Short:   "Show each host's rate against its ceiling, and the work of each stage",
		Example: "  muster crawl report nih.gov --svg timeline.svg",
		Args:    arguments("[AGENCY|DOMAIN]"),
	}, func(ctx context.Context, c *client, args []string) error {
		domains, err := c.crawledDomains(ctx, append(args, "")[0])
		if err != nil {
			return err
		}
		reports := make([]*musterv1.GetCrawlReportResponse, len(domains))
		for i, domain := range domains {
			if reports[i], err = c.crawls().GetCrawlReport(ctx, &musterv1.GetCrawlReportRequest{Domain: domain}); err != nil {
				return err
			}
		}
		if svg != "" {
			var drawing bytes.Buffer
			if err := crawlreport.Timeline(&drawing, reports); err != nil {
				return err
			}
			if err := os.WriteFile(svg, drawing.Bytes(), 0o666); err != nil {
				return err
			}
		}
		if c.json {
			return printMessages(c.output, reports)
		}
		if err := c.table(rateRows(reports)); err != nil {
			return err
		}
		c.line("")
		return c.table(stageRows(reports))
	})
	cmd.Flags().StringVar(&svg, "svg", "", "draw a timeline in `FILE`, with a row for each host and a mark for each fetch")
	return cmd
}

func rateRows(reports []*musterv1.GetCrawlReportResponse) [][]string {
	rows := [][]string{{"DOMAIN", "FETCHES", "DELAY", "A MINUTE", "CEILING", "OF CEILING"}}
	for _, r := range reports {
		delay, ceiling, share := r.GetDelay().AsDuration(), "-", "-"
		if delay > 0 {
			ceiling, share = fmt.Sprintf("%.1f", 1/delay.Minutes()), fmt.Sprintf("%.1f%%", 100*r.GetPerMinute()*delay.Minutes())
		}
		rows = append(rows, []string{r.GetDomain(), number(r.GetFetches()), delay.String(), fmt.Sprintf("%.1f", r.GetPerMinute()), ceiling, share})
	}
	return rows
}

// stageRows sums each stage over the domains, which all list the same stages.
func stageRows(reports []*musterv1.GetCrawlReportResponse) [][]string {
	rows := [][]string{{"STAGE", "ITEMS", "BYTES", "BUSY"}}
	for i, stage := range reports[0].GetStages() {
		var items, size uint64
		var busy time.Duration
		for _, r := range reports {
			work := r.GetStages()[i]
			items, size, busy = items+work.GetItems(), size+work.GetBytes(), busy+work.GetBusy().AsDuration()
		}
		rows = append(rows, []string{stage.GetStage(), number(items), humanize.Bytes(size), busy.Round(time.Millisecond).String()})
	}
	return rows
}
