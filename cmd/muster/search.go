package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newSearchCommand() *cobra.Command {
	request := &musterv1.SearchRequest{}
	cmd := clientCommand(&cobra.Command{
		Use:   "search AGENCY QUERY...",
		Short: "Search an agency, one domain, or a shard file",
		Long: `Search an agency, given by its id or alias, or a single domain. With --file, search a shard file
with no server; the arguments are then all the query. Put -- before a query with a word that starts with "-".`,
		Example: `  muster search nih.gov diabetes diet
  muster search nih.gov -- '"blood sugar"' -gestational
  muster search --file nih.shard diabetes --json`,
	}, func(ctx context.Context, c *client, args []string) error {
		request.Agency, request.Query = strings.ToValidUTF8(args[0], "\ufffd"), queryOf(args[1:])
		response, err := musterv1.NewSearchServiceClient(c.conn).Search(ctx, request)
		if err != nil {
			return err
		}
		return c.hits(response)
	})
	flags := cmd.Flags()
	file := flags.String("file", "", "search the shard file `SHARD`, such as an export")
	flags.Int32Var(&request.PageSize, "page-size", 10, "show `N` hits, at most 100")
	flags.StringVar(&request.PageToken, "page-token", "", "go on from the page that gave `TOKEN`")
	flags.BoolVar(&request.Strict, "strict", false, "fail rather than answer without some domains")
	flags.Func("match", "how many of the words a page needs: `auto`, all or any", func(text string) error {
		match, ok := musterv1.Match_value["MATCH_"+strings.ToUpper(text)]
		if !ok {
			return usagef("give auto, all or any")
		}
		request.Match = musterv1.Match(match)
		return nil
	})

	remote := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *file == "" {
			if err := arguments("AGENCY", "QUERY...")(cmd, args); err != nil {
				return err
			}
			return remote(cmd, args)
		}
		if err := arguments("QUERY...")(cmd, args); err != nil {
			return err
		}
		request.Query = queryOf(args)
		shard, err := distributor.OpenFile(*file)
		if err != nil {
			return err
		}
		defer shard.Close()
		response, err := shard.Search(cmd.Context(), request)
		if err != nil {
			return err
		}
		return outputOf(cmd).hits(response)
	}
	return cmd
}

// queryOf makes valid UTF-8 of the arguments, since gRPC sends nothing else.
func queryOf(args []string) string { return strings.ToValidUTF8(strings.Join(args, " "), " ") }

func (o output) hits(response *musterv1.SearchResponse) error {
	if o.json {
		return o.message(response)
	}
	var bold, mark, dim, plain string
	if terminal.Is(o.stdout) && os.Getenv("NO_COLOR") == "" {
		bold, mark, dim, plain = "\x1b[1m", "\x1b[1;33m", "\x1b[2m", "\x1b[0m"
	}
	var text strings.Builder
	for _, hit := range response.GetHits() {
		title := terminal.Highlight(cmp.Or(hit.GetTitle(), "(no title)"), hit.GetTitleHighlights(), mark, plain+bold)
		text.WriteString(bold + title + plain + "\n  " + dim + terminal.Line(hit.GetUrl()) + plain + "\n")
		if hit.GetSnippet() != "" {
			text.WriteString("  " + terminal.Highlight(hit.GetSnippet(), hit.GetSnippetHighlights(), mark, plain) + "\n")
		}
		text.WriteString("\n")
	}
	if _, err := o.stdout.Write([]byte(text.String())); err != nil {
		return err
	}

	switch total := response.GetTotal(); {
	case total == 0:
		o.line("No hits.")
	case response.GetNextPageToken() != "":
		o.line("%d of %s. For more: --page-token %s", len(response.GetHits()), counted(total, "hit"), response.GetNextPageToken())
	default:
		o.line("%s.", counted(total, "hit"))
	}
	if response.GetRelaxed() && response.GetTotal() > 0 {
		o.line("No page has all the words, so these have some of them.")
	}
	if response.GetIndexChanged() {
		o.note("The index has changed since the page before, so hits may be repeated or skipped.")
	}
	for _, missing := range response.GetCoverage().GetMissing() {
		o.note("Not searched: %s: %s", missing.GetDomain(), missing.GetReason())
	}
	return nil
}
