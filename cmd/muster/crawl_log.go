package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster-search/muster/internal/crawlreport"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

func newCrawlLogCommand(name, short string, errorsOnly bool) *cobra.Command {
	var asCSV bool
	cmd := clientCommand(&cobra.Command{
		Use:     name + " AGENCY|DOMAIN",
		Short:   short,
		Long:    short + ". With --json there is one object a line.",
		Example: fmt.Sprintf("  muster crawl %s www.cancer.gov --csv > %[1]s.csv", name),
		Args:    arguments("AGENCY|DOMAIN"),
	}, func(ctx context.Context, c *client, args []string) error {
		if asCSV && c.json {
			return usagef("give --csv or --json, not both")
		}
		domains, err := c.crawledDomains(ctx, args[0])
		if err != nil {
			return err
		}
		records := crawlreport.Records(domains, errorsOnly, func(request *musterv1.ListUrlsRequest) (*musterv1.ListUrlsResponse, error) {
			return c.crawls().ListUrls(ctx, request)
		})
		switch {
		case asCSV:
			return crawlreport.CSV(c.stdout, records)
		case c.json:
			return c.urlLines(records)
		default:
			return c.urlTable(records)
		}
	})
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, for a spreadsheet")
	return cmd
}

func (c *client) crawledDomains(ctx context.Context, name string) ([]string, error) {
	listed, err := c.crawls().ListCrawls(ctx, &musterv1.ListCrawlsRequest{Name: name})
	var domains []string
	for _, d := range listed.GetCrawls() {
		domains = append(domains, d.GetDomain())
	}
	if err == nil && len(domains) == 0 {
		err = errors.New(strings.TrimSuffix("nothing has been crawled in "+name, " in "))
	}
	return domains, err
}

func (o output) urlLines(records iter.Seq2[*musterv1.UrlRecord, error]) error {
	out := bufio.NewWriter(o.stdout)
	for record, err := range records {
		if err != nil {
			return err
		}
		data, err := apiJSON(record)
		var line bytes.Buffer
		if err == nil {
			err = json.Compact(&line, data)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(out, terminal.Line(line.String()))
	}
	return out.Flush()
}

func (o output) urlTable(records iter.Seq2[*musterv1.UrlRecord, error]) error {
	rows := [][]string{{"OUTCOME", "URL"}}
	for record, err := range records {
		if err != nil {
			return err
		}
		// URLs differ too much in length to be followed by a column.
		text := record.GetUrl()
		if why := causeOf(record); why != "" {
			text += "  (" + why + ")"
		}
		rows = append(rows, []string{crawlreport.Outcome(record), text})
	}
	if len(rows) == 1 {
		o.line("There are no such URLs.")
		return nil
	}
	return o.table(rows)
}

func causeOf(record *musterv1.UrlRecord) string {
	if record.GetTarget() == "" {
		return record.GetDetail()
	}
	return record.GetDetail() + ": " + record.GetTarget()
}
