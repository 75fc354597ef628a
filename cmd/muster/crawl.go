package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func (c *client) crawls() musterv1.CrawlServiceClient { return musterv1.NewCrawlServiceClient(c.conn) }

func newCrawlCommand() *cobra.Command {
	request := &musterv1.StartCrawlRequest{}
	var wait bool
	cmd := clientCommand(&cobra.Command{
		Use:   "crawl --agency ID [URL...]",
		Short: "Crawl sites, and follow, steer and account for crawls",
		Long: `Add the URLs' hosts to an agency, which is made if it is new, and crawl or recrawl them.
With no URL, crawl all the agency's domains again. A crawl that is under way simply goes on.`,
		Example: `  muster crawl --agency nih.gov https://www.nih.gov/ https://www.cancer.gov/ --wait
  muster crawl errors nih.gov --csv > errors.csv`,
		Args: arguments("[URL...]"),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && !strings.ContainsAny(args[0], ".:/") {
				if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
					return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
				}
			}
			if request.GetAgency() == "" {
				return usagef("missing --agency")
			}
			return nil
		},
		SuggestionsMinimumDistance: 2,
	}, func(ctx context.Context, c *client, args []string) error {
		request.Urls = args
		started, err := c.crawls().StartCrawl(ctx, request)
		switch {
		case err != nil:
			return err
		case wait:
			return c.awaitCrawls(ctx, started.GetAgency(), started.GetCrawls())
		case c.json:
			return printMessages(c.output, started.GetCrawls())
		}
		c.line("Crawling %s of %s. To follow: muster crawl status %[2]s --wait", counted(len(started.GetCrawls()), "domain"), started.GetAgency())
		return nil
	})
	cmd.Flags().StringVar(&request.Agency, "agency", "", "the agency `ID` for the URLs' hosts")
	cmd.Flags().BoolVar(&wait, "wait", false, "return once the finished crawl is searchable")
	cmd.Flags().BoolVar(&request.AcceptShrink, "accept-shrink", false, "publish the result even if most pages have gone")
	cmd.AddCommand(
		newCrawlStatusCommand(),
		newSteerCommand("pause", "Stop fetching, and keep the queue", musterv1.CrawlAction_CRAWL_ACTION_PAUSE),
		newSteerCommand("resume", "Go on with a paused crawl", musterv1.CrawlAction_CRAWL_ACTION_RESUME),
		newSteerCommand("cancel", "End a crawl, and keep what it has published", musterv1.CrawlAction_CRAWL_ACTION_CANCEL),
		newCrawlLogCommand("errors", "List the URLs that are not indexed, each with its cause", true),
		newCrawlLogCommand("guestbook", "List every URL that is known, with what came of it", false),
		newCrawlReportCommand(),
	)
	return cmd
}

func newCrawlStatusCommand() *cobra.Command {
	var wait bool
	cmd := clientCommand(&cobra.Command{
		Use:     "status [AGENCY|DOMAIN]",
		Short:   "Show how far each domain's crawl has got",
		Example: "  muster crawl status nih.gov --wait",
		Args:    arguments("[AGENCY|DOMAIN]"),
	}, func(ctx context.Context, c *client, args []string) error {
		name := strings.Join(args, "")
		listed, err := c.crawls().ListCrawls(ctx, &musterv1.ListCrawlsRequest{Name: name})
		if err != nil {
			return err
		} else if wait {
			return c.awaitCrawls(ctx, name, listed.GetCrawls())
		}
		return c.crawlTable(listed.GetCrawls())
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "show progress until the crawls end")
	return cmd
}

func newSteerCommand(verb, short string, action musterv1.CrawlAction) *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     verb + " AGENCY|DOMAIN",
		Short:   short,
		Example: "  muster crawl " + verb + " www.cancer.gov",
		Args:    arguments("AGENCY|DOMAIN"),
	}, func(ctx context.Context, c *client, args []string) error {
		steered, err := c.crawls().SteerCrawl(ctx, &musterv1.SteerCrawlRequest{Name: args[0], Action: action})
		switch {
		case err != nil:
			return err
		case c.json:
			return printMessages(c.output, steered.GetCrawls())
		case len(steered.GetCrawls()) == 0:
			c.line("%s has no crawl to %s.", args[0], verb)
		}
		for _, crawl := range steered.GetCrawls() {
			c.line("%s: %s", crawl.GetDomain(), stateOf(crawl.GetCrawl()))
		}
		return nil
	})
}

func stateOf(crawl *musterv1.Crawl) string { return word(crawl.GetState(), "CRAWL_STATE_") }

func (o output) crawlTable(crawls []*musterv1.DomainCrawl) error {
	if o.json {
		return printMessages(o, crawls)
	} else if len(crawls) == 0 {
		o.line("Nothing has been crawled.")
		return nil
	}
	rows := [][]string{{"DOMAIN", "STATE", "PAGES", "VISITED", "QUEUED", "FINISHED", "NOTE"}}
	for _, d := range crawls {
		crawl, row := d.GetCrawl(), []string{d.GetDomain(), stateOf(d.GetCrawl()), "-", "-", "-"}
		if p := crawl.GetProgress(); p != nil {
			row = append(row[:2], number(p.GetPages()), number(p.GetVisited()), number(p.GetQueued()))
		}
		rows = append(rows, append(row, ago(crawl.GetFinished()), crawlNote(crawl)))
	}
	return o.table(rows)
}
