package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/crawljob"
	"github.com/muster-search/muster/internal/crawlreport"
	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newURLCommand() *cobra.Command {
	status := clientCommand(&cobra.Command{
		Use:     "status URL",
		Short:   "Say why a page is or is not in the index",
		Example: "  muster url status https://www.cancer.gov/types",
		Args:    arguments("URL"),
	}, func(ctx context.Context, c *client, args []string) error {
		found, err := c.crawls().GetUrl(ctx, &musterv1.GetUrlRequest{Url: args[0]})
		if err != nil {
			return err
		}
		return c.urlStatus(found.GetRecord())
	})
	return parent("url", "Look into, refetch or block one URL", append([]*cobra.Command{status, newRefetchCommand()}, newBlockCommands()...)...)
}

func newRefetchCommand() *cobra.Command {
	var wait bool
	cmd := clientCommand(&cobra.Command{
		Use:     "refetch URL",
		Short:   "Fetch and index a page now, ahead of its domain's queue",
		Example: "  muster url refetch https://www.cancer.gov/types --wait",
		Args:    arguments("URL"),
	}, func(ctx context.Context, c *client, args []string) error {
		var before *musterv1.GetUrlResponse
		var err error
		if wait {
			if before, err = c.crawls().GetUrl(ctx, &musterv1.GetUrlRequest{Url: args[0]}); err != nil {
				return err
			}
		}
		response, err := c.crawls().RefetchUrl(ctx, &musterv1.RefetchUrlRequest{Url: args[0]})
		switch {
		case err != nil:
			return err
		case wait:
			return c.awaitRefetch(ctx, before.GetRecord())
		case c.json:
			return c.message(response)
		}
		c.line("It will be fetched at its host's next turn.")
		return nil
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "return once it is fetched, and say what came of it")
	return cmd
}

// awaitRefetch waits for the crawl to end again or, in the middle of a crawl, for the URL's record to change.
func (c *client) awaitRefetch(ctx context.Context, before *musterv1.UrlRecord) error {
	domain := weburl.Domain(before.GetUrl())
	for {
		listed, err := c.crawls().ListCrawls(ctx, &musterv1.ListCrawlsRequest{Name: domain})
		if err != nil {
			return err
		}
		found, err := c.crawls().GetUrl(ctx, &musterv1.GetUrlRequest{Url: before.GetUrl()})
		if err != nil {
			return err
		}
		changed := !found.GetRecord().GetQueued() && !proto.Equal(found.GetRecord(), before)
		if !slices.ContainsFunc(listed.GetCrawls(), func(d *musterv1.DomainCrawl) bool {
			return d.GetDomain() == domain && crawljob.Active(d.GetCrawl()) && (!changed || d.GetCrawl().GetFinished() != nil)
		}) {
			return c.urlStatus(found.GetRecord())
		}
		if err := cluster.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

func (o output) urlStatus(record *musterv1.UrlRecord) error {
	if o.json {
		return o.message(record)
	}
	indexed := "no"
	if record.GetIndexed() {
		indexed = "yes"
	}
	rows := [][]string{{"URL", record.GetUrl()}, {"In the index", indexed}, {"Outcome", crawlreport.Outcome(record)}}
	add := func(known bool, name, value string) {
		if known {
			rows = append(rows, []string{name, value})
		}
	}
	add(record.GetBlocked(), "Taken down", "yes, so no search shows it")
	add(record.GetDetail() != "", "Cause", causeOf(record))
	add(record.GetFetched() != nil, "Fetched", ago(record.GetFetched()))
	add(record.GetStatus() != 0, "Status", number(record.GetStatus()))
	add(record.GetQueued() && record.GetOutcome() != 0, "Queued", "to be fetched again")
	add(record.GetReferrer() != "", "Found on", record.GetReferrer())
	return o.table(rows)
}
