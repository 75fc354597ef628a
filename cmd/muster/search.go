package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/listfile"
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
	flags.Func("sort", "order the hits by `relevance` or date", func(text string) error {
		sort, ok := musterv1.Sort_value["SORT_"+strings.ToUpper(text)]
		if !ok {
			return usagef("give relevance or date")
		}
		request.Sort = musterv1.Sort(sort)
		return nil
	})
	flags.BoolVar(&request.Facets, "facets", false, "count the hits by domain, file type, language, date and tag")
	flags.BoolVar(&request.Explain, "explain", false, "show how each score was made")
	flags.BoolVar(&request.Verbatim, "verbatim", false, "do not correct the spelling")
	flags.BoolVar(&request.NoCache, "no-cache", false, "ask the droplets even if the answer is cached")
	flags.BoolVar(&request.NoAnalytics, "no-analytics", false, "leave the search out of the agency's analytics")
	flags.StringVar(&request.AccessKey, "access-key", "", "one of the agency's access `KEY`s, if it has any")
	flags.StringSliceVar(&request.Domain, "domain", nil, "keep to exactly this `HOST` (repeatable)")
	flags.StringSliceVar(&request.FileType, "file-type", nil, "keep to a `TYPE` such as pdf (repeatable)")
	flags.StringSliceVar(&request.Language, "language", nil, "keep to a language's `CODE`, such as es (repeatable)")
	flags.StringSliceVar(&request.Tags, "tag", nil, "keep to pages with a `TAG` (repeatable)")
	flags.Func("since", "keep to pages updated on or after `DATE`", func(text string) (err error) { request.UpdatedSince, err = listfile.Day(text); return err })
	flags.Func("until", "keep to pages updated on or before `DATE`", func(text string) (err error) { request.UpdatedUntil, err = listfile.Day(text); return err })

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

func newSuggestCommand() *cobra.Command {
	request := &musterv1.SuggestRequest{}
	cmd := clientCommand(&cobra.Command{
		Use: "suggest AGENCY TEXT...", Short: "Show what type-ahead offers for some text", Example: "  muster suggest nih.gov diab", Args: arguments("AGENCY", "TEXT..."),
	}, func(ctx context.Context, c *client, args []string) error {
		request.Agency, request.Query = queryOf(args[:1]), queryOf(args[1:])
		response, err := musterv1.NewSearchServiceClient(c.conn).Suggest(ctx, request)
		if err != nil {
			return err
		} else if c.json {
			return c.message(response)
		}
		for _, suggestion := range response.GetSuggestions() {
			c.line("%s", suggestion)
		}
		return nil
	})
	cmd.Flags().Int32Var(&request.Limit, "limit", 5, "show `N` suggestions, at most 20")
	cmd.Flags().StringVar(&request.AccessKey, "access-key", "", "one of the agency's access `KEY`s, if it has any")
	return cmd
}
