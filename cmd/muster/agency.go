package main

import (
	"cmp"
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const scopeHelp = "A SCOPE is a host (www.nih.gov), a folder of one (www.nih.gov/news/), or a pattern for every\n" +
	"catalogued domain at or under a name ('*.nih.gov')."

func newAgencyCommand() *cobra.Command {
	return parent("agency", "List, show, add, change, remove or import agencies",
		newAgencyListCommand(), newAgencyShowCommand(), newAgencyAddCommand(), newAgencyChangeCommand(), newAgencyRemoveCommand(), newAgencyImportCommand())
}

func newAgencyListCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "list",
		Short:   "List the agencies",
		Example: "  muster agency list",
		Args:    arguments(),
	}, func(ctx context.Context, c *client, _ []string) error {
		response, err := c.admin.ListAgencies(ctx, &musterv1.ListAgenciesRequest{})
		if err != nil {
			return err
		}
		if c.json {
			return printMessages(c.output, response.GetAgencies())
		}
		return c.table(agencyRows(response.GetAgencies()))
	})
}

func agencyRows(agencies []*musterv1.AgencySummary) [][]string {
	rows := [][]string{{"AGENCY", "DOMAINS", "PAGES", "SIZE", "NAME"}}
	for _, a := range agencies {
		rows = append(rows, []string{
			a.GetAgency().GetId(), number(a.GetDomains()), number(a.GetSize().GetPages()),
			humanize.Bytes(a.GetSize().GetBytes()), cmp.Or(a.GetAgency().GetName(), "-"),
		})
	}
	return rows
}

func newAgencyShowCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "show AGENCY",
		Short:   "Show an agency's names and scopes",
		Example: "  muster agency show nih.gov",
		Args:    arguments("AGENCY"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.admin.GetAgency(ctx, &musterv1.GetAgencyRequest{Agency: args[0]})
		if err != nil {
			return err
		}
		return c.agency(response.GetSummary())
	})
}

func (o output) agency(summary *musterv1.AgencySummary) error {
	if o.json {
		return o.message(summary)
	}
	agency, replicas := summary.GetAgency(), "the default"
	if agency.GetReplicas() != 0 {
		replicas = number(agency.GetReplicas())
	}
	rows := [][]string{
		{"Agency", agency.GetId()},
		{"Name", cmp.Or(agency.GetName(), "-")},
		{"Aliases", list(agency.GetAliases())},
		{"Replicas", replicas},
		{"Results page", resultsPageText(agency)},
		{"Index", counted(summary.GetDomains(), "domain") + ", " + sizeText(summary.GetSize())},
	}
	label := "Scopes"
	for _, scope := range agency.GetScopes() {
		rows, label = append(rows, []string{label, scope.GetDomain() + scope.GetFolder()}), ""
	}
	return o.table(rows)
}

func sizeText(size *musterv1.Size) string {
	return counted(size.GetPages(), "page") + " in " + counted(size.GetShards(), "shard") + ", " + humanize.Bytes(size.GetBytes())
}

// scopesOf leaves the parsing of scopes to the server.
func scopesOf(texts []string) []*musterv1.Scope {
	scopes := make([]*musterv1.Scope, len(texts))
	for i, text := range texts {
		scopes[i] = &musterv1.Scope{Domain: text}
	}
	return scopes
}

func newAgencyAddCommand() *cobra.Command {
	agency := &musterv1.Agency{}
	cmd := clientCommand(&cobra.Command{
		Use:     "add ID [SCOPE...]",
		Short:   "Add an agency",
		Long:    "Add an agency. This starts no crawl.\n\n" + scopeHelp,
		Example: "  muster agency add nih.gov '*.nih.gov' www.cancer.gov --alias nih --name 'National Institutes of Health'",
		Args:    arguments("ID", "[SCOPE...]"),
	}, func(ctx context.Context, c *client, args []string) error {
		agency.Id, agency.Scopes = args[0], scopesOf(args[1:])
		response, err := c.admin.CreateAgency(ctx, &musterv1.CreateAgencyRequest{Agency: agency})
		if err != nil {
			return err
		}
		return c.agency(response.GetSummary())
	})
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&agency.Name, "name", "", "the `NAME` shown to visitors")
	flags.StringSliceVar(&agency.Aliases, "alias", nil, "another `ID` that searches may give (repeatable)")
	flags.Uint32Var(&agency.Replicas, "replicas", 0, "keep `N` copies of each shard (default: the server's --replicas)")
	addResultsPageFlags(flags, &agency.ResultsPage)
	cmd.Flags().AddFlagSet(markStored(flags))
	return cmd
}

func newAgencyChangeCommand() *cobra.Command {
	request := &musterv1.UpdateAgencyRequest{}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	name := flags.String("name", "", "the `NAME` shown to visitors")
	replicas := flags.Uint32("replicas", 0, "keep `N` copies of each shard; 0 for the server's --replicas")
	flags.StringSliceVar(&request.AddAliases, "add-alias", nil, "add the alias `ID` (repeatable)")
	flags.StringSliceVar(&request.RemoveAliases, "remove-alias", nil, "remove the alias `ID` (repeatable)")
	add := flags.StringArray("add", nil, "add a `SCOPE` (repeatable)")
	remove := flags.StringArray("remove", nil, "remove a `SCOPE` (repeatable); its domain stays in the catalog")
	addResultsPageFlags(flags, &request.ResultsPage)

	cmd := clientCommand(&cobra.Command{
		Use:     "change AGENCY",
		Short:   "Change an agency's name, aliases, scopes, replicas or results page",
		Long:    "Change an agency. Searches follow at once, and nothing is indexed again.\n\n" + scopeHelp,
		Example: "  muster agency change nih.gov --remove www.cancer.gov --add www.cancer.gov/research/",
		Args:    cobra.MatchAll(arguments("AGENCY"), needsChange(flags)),
	}, func(ctx context.Context, c *client, args []string) error {
		request.Agency, request.AddScopes, request.RemoveScopes = args[0], scopesOf(*add), scopesOf(*remove)
		if flags.Changed("name") {
			request.Name = name
		}
		if flags.Changed("replicas") {
			request.Replicas = replicas
		}
		response, err := c.admin.UpdateAgency(ctx, request)
		if err != nil {
			return err
		}
		return c.agency(response.GetSummary())
	})
	cmd.Flags().AddFlagSet(markStored(flags))
	return cmd
}

// needsChange refuses a command line that has none of the flags.
func needsChange(flags *pflag.FlagSet) cobra.PositionalArgs {
	return func(*cobra.Command, []string) error {
		var names []string
		given := false
		flags.VisitAll(func(flag *pflag.Flag) { names, given = append(names, "--"+flag.Name), given || flag.Changed })
		if !given {
			return usagef("nothing to change: give one of %s", list(names))
		}
		return nil
	}
}

func newAgencyRemoveCommand() *cobra.Command {
	request := &musterv1.DeleteAgencyRequest{}
	cmd := clientCommand(&cobra.Command{
		Use:     "remove AGENCY",
		Short:   "Remove an agency",
		Example: "  muster agency remove nih.gov --with-domains",
		Args:    arguments("AGENCY"),
	}, func(ctx context.Context, c *client, args []string) error {
		request.Agency = args[0]
		response, err := c.admin.DeleteAgency(ctx, request)
		switch domains := response.GetDomains(); {
		case err != nil:
			return err
		case c.json:
			return c.message(response)
		case len(domains) == 0:
			c.line("Removed %s.", args[0])
		case request.GetWithDomains():
			c.line("Removed %s and %s.", args[0], counted(len(domains), "domain"))
		default:
			c.line("Removed %s. Still indexed, in no agency, until `muster domain remove`: %s", args[0], list(domains))
		}
		return nil
	})
	cmd.Flags().BoolVar(&request.WithDomains, "with-domains", false, "also remove its domains that no other agency has, with their pages")
	return cmd
}
