package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster-search/muster/internal/controls"
	"github.com/muster-search/muster/internal/listfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func betRows(c *musterv1.Controls) [][]string {
	rows := [][]string{{"TITLE", "SHOWN", "KEYWORDS", "URL"}}
	for _, bet := range c.GetBestBets() {
		shown := "no"
		if controls.Live(bet, time.Now().UTC().Format(time.DateOnly)) {
			shown = "yes"
		}
		rows = append(rows, []string{bet.GetTitle(), shown, list(bet.GetKeywords()), bet.GetUrl()})
	}
	return rows
}

func newBestBetCommand() *cobra.Command {
	k := control{"best-bet", betRows, func(c *musterv1.Controls) *musterv1.Controls { return &musterv1.Controls{BestBets: c.GetBestBets()} }}
	bet := &musterv1.BestBet{}
	add := k.change("add", []string{"URL"}, "Add a best bet, or replace the one with this URL", "https://www.nih.gov/grants --title Grants --keyword funding",
		func(args []string, r *musterv1.UpdateControlsRequest) error {
			if bet.GetTitle() == "" {
				return usagef("missing --title")
			}
			bet.Url, r.Put.BestBets = args[0], []*musterv1.BestBet{bet}
			return nil
		})
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&bet.Title, "title", "", "the `TEXT` of its link")
	flags.StringVar(&bet.Description, "description", "", "the `TEXT` below the link")
	flags.StringSliceVar(&bet.Keywords, "keyword", nil, "also show it for exactly this `QUERY` (repeatable)")
	flags.BoolVar(&bet.KeywordsOnly, "keywords-only", false, "do not show it for the words of its title and description")
	flags.BoolVar(&bet.Inactive, "inactive", false, "keep it, but do not show it")
	flags.Func("start", "show it from `DATE`", func(text string) (err error) { bet.StartDate, err = listfile.Day(text); return err })
	flags.Func("end", "show it until the end of `DATE`", func(text string) (err error) { bet.EndDate, err = listfile.Day(text); return err })
	add.Flags().AddFlagSet(markStored(flags))

	var replace bool
	load := k.change("import", []string{"FILE"}, "Add or update best bets from a CSV file in Search.gov's layout", "best-bets.csv", func(args []string, r *musterv1.UpdateControlsRequest) (err error) {
		r.ReplaceBestBets = replace
		r.Put.BestBets, err = readFile(args[0], listfile.BestBets)
		return err
	})
	load.Flags().BoolVar(&replace, "replace", false, "remove all the agency's other best bets")

	export := clientCommand(&cobra.Command{
		Use: "export AGENCY", Short: "Print the best bets as CSV", Example: "  muster best-bet export nih.gov > best-bets.csv", Args: arguments("AGENCY"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.controls().GetControls(ctx, &musterv1.GetControlsRequest{Agency: args[0]})
		if err != nil {
			return err
		} else if c.json {
			return k.show(c.output, response.GetControls())
		}
		return listfile.WriteBestBets(c.stdout, response.GetControls().GetBestBets())
	})
	return parent(k.name, "Pin pages above the hits", add,
		k.change("remove", []string{"URL"}, "Remove a best bet", "https://www.nih.gov/grants", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Remove.BestBets = []*musterv1.BestBet{{Url: args[0]}}
			return nil
		}), k.list(), load, export)
}
