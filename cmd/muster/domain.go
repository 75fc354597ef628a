package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newDomainCommand() *cobra.Command {
	return parent("domain", "List, show, add, change or remove domains",
		newDomainListCommand(), newDomainShowCommand(), newDomainAddCommand(), newDomainChangeCommand(), newDomainRemoveCommand())
}

// optional returns the argument that a command may be given.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func newDomainListCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "list [AGENCY]",
		Short:   "List every domain, or an agency's",
		Example: "  muster domain list nih.gov",
		Args:    arguments("[AGENCY]"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.admin.ListDomains(ctx, &musterv1.ListDomainsRequest{Agency: optional(args)})
		if err != nil {
			return err
		}
		if c.json {
			return printMessages(c.output, response.GetDomains())
		}
		rows := [][]string{{"DOMAIN", "PAGES", "SHARDS", "SIZE", "PUBLISHED", "CRAWL", "AGENCIES"}}
		for _, d := range response.GetDomains() {
			domain, size := d.GetDomain(), d.GetSize()
			rows = append(rows, []string{
				domain.GetName(), number(size.GetPages()), number(size.GetShards()), humanize.Bytes(size.GetBytes()),
				ago(domain.GetGeneration().GetPublished()), crawlState(domain.GetCrawl()), list(d.GetAgencies()),
			})
		}
		return c.table(rows)
	})
}

func newDomainShowCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "show DOMAIN",
		Short:   "Show a domain's generation, crawl and settings",
		Example: "  muster domain show www.nih.gov",
		Args:    arguments("DOMAIN"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.admin.GetDomain(ctx, &musterv1.GetDomainRequest{Domain: args[0]})
		if err != nil {
			return err
		}
		return c.domain(response.GetSummary())
	})
}

func (o output) domain(summary *musterv1.DomainSummary) error {
	if o.json {
		return o.message(summary)
	}
	domain := summary.GetDomain()
	rows := [][]string{{"Domain", domain.GetName()}, {"Agencies", list(summary.GetAgencies())}, {"Index", sizeText(summary.GetSize())}}
	if g := domain.GetGeneration(); g != nil {
		rows = append(rows, []string{"Generation", fmt.Sprintf("%d, published %s", g.GetNumber(), ago(g.GetPublished()))})
	}
	if crawl := domain.GetCrawl(); crawl != nil {
		rows = append(rows, []string{"Crawl", fmt.Sprintf("%d, %s, requested %s", crawl.GetNumber(), crawlState(crawl), ago(crawl.GetRequested()))})
		if crawl.GetWarning() != "" {
			rows = append(rows, []string{"Warning", crawl.GetWarning()})
		}
	}
	return o.table(append(rows, settingRows(domain.GetSettings())...))
}

func newDomainAddCommand() *cobra.Command {
	request, settings := &musterv1.CreateDomainRequest{}, newSettingFlags()
	cmd := clientCommand(&cobra.Command{
		Use:     "add DOMAIN",
		Short:   "Add a domain",
		Long:    "Add a domain, with its settings for crawling. `muster crawl` starts a crawl.",
		Example: "  muster domain add www.nih.gov --agency nih.gov --seeds https://www.nih.gov/ --exclude /calendar/",
		Args:    arguments("DOMAIN"),
	}, func(ctx context.Context, c *client, args []string) error {
		request.Domain, request.Settings = args[0], settings.values
		response, err := c.admin.CreateDomain(ctx, request)
		if err != nil {
			return err
		}
		return c.domain(response.GetSummary())
	})
	cmd.Flags().StringVar(&request.Agency, "agency", "", "give the domain to the agency `ID`, which is made if it is new")
	cmd.Flags().AddFlagSet(settings.flags)
	return cmd
}

func newDomainChangeCommand() *cobra.Command {
	settings := newSettingFlags()
	cmd := clientCommand(&cobra.Command{
		Use:     "change DOMAIN",
		Short:   "Change a domain's settings for crawling",
		Long:    "Change a domain's settings for crawling. Each flag replaces its setting, and an empty value restores the default.",
		Example: "  muster domain change www.nih.gov --delay 5s --exclude /calendar/ --exclude '/*.zip$'\n  muster domain change www.nih.gov --delay ''",
		Args:    cobra.MatchAll(arguments("DOMAIN"), needsChange(settings.flags)),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.admin.UpdateDomain(ctx, &musterv1.UpdateDomainRequest{Domain: args[0], Settings: settings.values, UpdateMask: settings.given})
		if err != nil {
			return err
		}
		return c.domain(response.GetSummary())
	})
	cmd.Flags().AddFlagSet(settings.flags)
	return cmd
}

func newDomainRemoveCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "remove DOMAIN",
		Short:   "Remove a domain and its pages from every agency",
		Example: "  muster domain remove old.nih.gov",
		Args:    arguments("DOMAIN"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.admin.DeleteDomain(ctx, &musterv1.DeleteDomainRequest{Domain: args[0]})
		return c.done(response, err, "Removed %s.", args[0])
	})
}
