package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// statusRows is the most rows of one kind that status shows, so that it fits a screen.
const statusRows = 10

func newStatusCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "status",
		Short:   "Show the agencies, crawls, droplets and anything wrong",
		Example: "  muster status\n  muster status --json | jq .problems",
		Args:    arguments(),
	}, func(ctx context.Context, c *client, _ []string) error {
		status, err := c.admin.GetStatus(ctx, &musterv1.GetStatusRequest{})
		if err != nil {
			return err
		}
		if c.json {
			return c.message(status)
		}
		if len(status.GetAgencies()) == 0 {
			c.line("No agencies yet. Make one with `muster crawl` or `muster import`.")
			c.line("")
		}
		for _, rows := range [][][]string{agencyRows(status.GetAgencies()), crawlRows(status.GetCrawls()), dropletRows(status.GetDroplets())} {
			if len(rows) > 1 {
				if err := c.firstRows(rows); err != nil {
					return err
				}
				c.line("")
			}
		}
		if len(status.GetProblems()) == 0 {
			c.line("Nothing is wrong.")
			return nil
		}
		rows := [][]string{{"PROBLEMS"}}
		for _, problem := range status.GetProblems() {
			rows = append(rows, []string{problem.GetSubject() + ": " + problem.GetMessage()})
		}
		return c.firstRows(rows)
	})
}

func (o output) firstRows(rows [][]string) error {
	shown := min(len(rows), 1+statusRows)
	err := o.table(rows[:shown])
	if shown < len(rows) {
		o.line("and %s more; --json gives all", number(len(rows)-shown))
	}
	return err
}

// crawlRows puts the crawls that have not ended first, and then the latest.
func crawlRows(crawls []*musterv1.DomainCrawl) [][]string {
	urgency := func(c *musterv1.DomainCrawl) int64 {
		switch c.GetCrawl().GetState() {
		case musterv1.CrawlState_CRAWL_STATE_RUNNING:
			return 1<<62 + 1
		case musterv1.CrawlState_CRAWL_STATE_QUEUED, musterv1.CrawlState_CRAWL_STATE_PAUSED:
			return 1 << 62
		}
		return c.GetCrawl().GetFinished().GetSeconds()
	}
	slices.SortStableFunc(crawls, func(a, b *musterv1.DomainCrawl) int { return cmp.Compare(urgency(b), urgency(a)) })
	rows := [][]string{{"CRAWL", "STATE", "REQUESTED", "FINISHED"}}
	for _, c := range crawls {
		rows = append(rows, []string{c.GetDomain(), crawlState(c.GetCrawl()), ago(c.GetCrawl().GetRequested()), ago(c.GetCrawl().GetFinished())})
	}
	return rows
}

func crawlState(crawl *musterv1.Crawl) string {
	if crawl.GetState() == musterv1.CrawlState_CRAWL_STATE_UNSPECIFIED {
		return "-"
	}
	return word(crawl.GetState(), "CRAWL_STATE_")
}

func dropletRows(droplets []*musterv1.DropletSummary) [][]string {
	rows := [][]string{{"DROPLET", "STATE", "ADDRESS", "SHARDS", "PAGES", "DISK"}}
	for _, d := range droplets {
		droplet, disk := d.GetDroplet(), "-"
		if droplet.GetState() == musterv1.DropletState_DROPLET_STATE_UP {
			if disk = humanize.Bytes(d.GetUsedBytes()); droplet.GetDiskBudget() != 0 {
				disk += " of " + humanize.Bytes(droplet.GetDiskBudget())
			}
		}
		rows = append(rows, []string{
			droplet.GetName(), dropletState(d), droplet.GetAddress(),
			number(d.GetSize().GetShards()), number(d.GetSize().GetPages()), disk,
		})
	}
	return rows
}
