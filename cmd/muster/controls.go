package main

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/listfile"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func (c *client) controls() musterv1.ControlsServiceClient {
	return musterv1.NewControlsServiceClient(c.conn)
}

// A control is one kind of an agency's controls, with its commands.
type control struct {
	name string
	// rows has a header and then a row for each.
	rows func(*musterv1.Controls) [][]string
	// only keeps those of this kind.
	only func(*musterv1.Controls) *musterv1.Controls
}

func (k control) show(o output, c *musterv1.Controls) error {
	if o.json {
		return o.message(k.only(c))
	}
	rows := k.rows(c)
	if len(rows) == 1 {
		o.line("There are none.")
		return nil
	}
	return o.table(rows)
}

func (k control) list() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use: "list AGENCY", Short: "List them", Example: "  muster " + k.name + " list nih.gov", Args: arguments("AGENCY"),
	}, func(ctx context.Context, c *client, args []string) error {
		response, err := c.controls().GetControls(ctx, &musterv1.GetControlsRequest{Agency: args[0]})
		if err != nil {
			return err
		}
		return k.show(c.output, response.GetControls())
	})
}

// change returns a command whose arguments, after the agency, are made into a request.
func (k control) change(verb string, names []string, short, example string, fill func(args []string, request *musterv1.UpdateControlsRequest) error) *cobra.Command {
	use := verb + " AGENCY"
	for _, name := range names {
		use += " " + name
	}
	return clientCommand(&cobra.Command{
		Use: use, Short: short, Example: fmt.Sprintf("  muster %s %s nih.gov %s", k.name, verb, example), Args: arguments(append([]string{"AGENCY"}, names...)...),
	}, func(ctx context.Context, c *client, args []string) error {
		request := &musterv1.UpdateControlsRequest{Agency: args[0], Put: &musterv1.Controls{}, Remove: &musterv1.Controls{}}
		if err := fill(args[1:], request); err != nil {
			return err
		}
		response, err := c.controls().UpdateControls(ctx, request)
		if err != nil {
			return err
		}
		if rows := k.rows(response.GetControls()); !c.json && len(rows) > 1 {
			return c.firstRows(rows)
		}
		return k.show(c.output, response.GetControls())
	})
}

// readFile gives read a file, or standard input for "-", and names the file in its error.
func readFile[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return value, err
		}
		defer file.Close()
	}
	if value, err = read(file); err != nil {
		err = fmt.Errorf("nothing was imported from %s: %w", path, err)
	}
	return value, err
}

func newSynonymCommand() *cobra.Command {
	k := control{"synonym", func(c *musterv1.Controls) [][]string {
		rows := [][]string{{"SYNONYMS"}}
		for _, set := range c.GetSynonyms() {
			rows = append(rows, []string{list(set.GetPhrases())})
		}
		return rows
	}, func(c *musterv1.Controls) *musterv1.Controls { return &musterv1.Controls{Synonyms: c.GetSynonyms()} }}
	var replace bool
	load := k.change("import", []string{"FILE"}, "Add a set of synonyms for each row of a CSV file", "synonyms.csv", func(args []string, r *musterv1.UpdateControlsRequest) (err error) {
		r.ReplaceSynonyms = replace
		r.Put.Synonyms, err = readFile(args[0], listfile.Synonyms)
		return err
	})
	load.Flags().BoolVar(&replace, "replace", false, "remove all the agency's other synonyms")
	return parent(k.name, "Make words and phrases find each other",
		k.change("add", []string{"PHRASE", "PHRASE..."}, "Add a set of synonyms", "NCI 'National Cancer Institute'", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Put.Synonyms = []*musterv1.Synonyms{{Phrases: args}}
			return nil
		}),
		k.change("remove", []string{"PHRASE..."}, "Remove each set that has all the phrases", "NCI", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Remove.Synonyms = []*musterv1.Synonyms{{Phrases: args}}
			return nil
		}), load, k.list())
}

func newRouteCommand() *cobra.Command {
	k := control{"route", func(c *musterv1.Controls) [][]string {
		rows := [][]string{{"URL", "KEYWORDS"}}
		for _, route := range c.GetRoutedQueries() {
			rows = append(rows, []string{route.GetUrl(), list(route.GetKeywords())})
		}
		return rows
	}, func(c *musterv1.Controls) *musterv1.Controls {
		return &musterv1.Controls{RoutedQueries: c.GetRoutedQueries()}
	}}
	return parent(k.name, "Send visitors who type certain queries straight to a page",
		k.change("add", []string{"URL", "KEYWORD..."}, "Set the queries that lead to a URL", "https://jobs.nih.gov/ jobs 'job openings'", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Put.RoutedQueries = []*musterv1.RoutedQuery{{Url: args[0], Keywords: args[1:]}}
			return nil
		}),
		k.change("remove", []string{"URL"}, "Remove the route to a URL", "https://jobs.nih.gov/", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Remove.RoutedQueries = []*musterv1.RoutedQuery{{Url: args[0]}}
			return nil
		}), k.list())
}

func newWeightCommand() *cobra.Command {
	k := control{"weight", func(c *musterv1.Controls) [][]string {
		rows := [][]string{{"DOMAIN", "WEIGHT"}}
		for _, w := range c.GetWeights() {
			rows = append(rows, []string{w.GetDomain(), fmt.Sprint(w.GetWeight())})
		}
		return rows
	}, func(c *musterv1.Controls) *musterv1.Controls { return &musterv1.Controls{Weights: c.GetWeights()} }}
	return parent(k.name, "Make a domain's pages rank higher or lower",
		k.change("set", []string{"DOMAIN", "WEIGHT"}, "Multiply the scores of a host, or of a pattern such as '*.nih.gov'", "www.nih.gov 1.5", func(args []string, r *musterv1.UpdateControlsRequest) error {
			weight, err := strconv.ParseFloat(args[1], 64)
			if err != nil {
				return usagef("%q is not a weight such as 1.5", args[1])
			}
			r.Put.Weights = []*musterv1.DomainWeight{{Domain: args[0], Weight: weight}}
			return nil
		}),
		k.change("remove", []string{"DOMAIN"}, "Give a domain the usual weight again", "www.nih.gov", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Remove.Weights = []*musterv1.DomainWeight{{Domain: args[0]}}
			return nil
		}), k.list())
}

func newAccessCommand() *cobra.Command {
	k := control{"access", func(c *musterv1.Controls) [][]string {
		rows := [][]string{{"Rate limit", "none"}}
		if c.GetRateLimit() > 0 {
			rows[0][1] = number(c.GetRateLimit()) + " searches a second on each distributor"
		}
		for _, key := range c.GetAccessKeys() {
			rows = append(rows, []string{"Key", key})
		}
		if len(rows) == 1 {
			rows = append(rows, []string{"Keys", "none, so anyone may search"})
		}
		return rows
	}, func(c *musterv1.Controls) *musterv1.Controls {
		return &musterv1.Controls{AccessKeys: c.GetAccessKeys(), RateLimit: c.GetRateLimit()}
	}}
	return parent(k.name, "Set an agency's access keys and rate limit",
		k.change("add-key", []string{"[KEY]"}, "Make searches need a key: a new one, or one that front ends already have", "", func(args []string, r *musterv1.UpdateControlsRequest) error {
			if r.Put.AccessKeys = args; len(args) == 0 {
				r.Put.AccessKeys = []string{base64.URLEncoding.EncodeToString([]byte(rand.Text()))}
			}
			return nil
		}),
		k.change("remove-key", []string{"KEY"}, "Remove a key; with none left, anyone may search", "KEY", func(args []string, r *musterv1.UpdateControlsRequest) error {
			r.Remove.AccessKeys = args
			return nil
		}),
		k.change("limit", []string{"RATE"}, "Set the most searches a second, or 0 for no limit", "50", func(args []string, r *musterv1.UpdateControlsRequest) error {
			rate, err := strconv.ParseUint(args[0], 10, 31)
			if err != nil {
				return usagef("%q is not a whole number of searches a second", args[0])
			}
			r.RateLimit = new(uint32(rate))
			return nil
		}), k.list())
}
