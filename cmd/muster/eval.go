package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/cluster"
	"github.com/muster-search/muster/internal/eval"
	"github.com/muster-search/muster/internal/terminal"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// busyTries is how often a query is sent to a server that is busy, or over the agency's rate limit.
const busyTries = 100

// An evaluation is the flags of `muster eval`.
type evaluation struct {
	queries, judgments, corpus, accessKey string
	each                                  bool
}

func newEvalCommand() *cobra.Command {
	var e evaluation
	cmd := clientCommand(&cobra.Command{
		Use:   "eval [AGENCY] --queries FILE --qrels FILE",
		Short: "Measure the ranking against judgments: nDCG@10, MRR and recall",
		Long: `Search for each query that has a relevant page, and score the hits against the judgments.

Given an agency, it searches that, with its synonyms and weights, and the judgments name pages by URL.
With --corpus it needs no server: it indexes the corpus in a temporary folder and searches that.`,
		Example: `  muster eval nih.gov --queries queries.jsonl --qrels qrels.tsv --each
  muster eval --corpus corpus.jsonl --queries queries.jsonl --qrels qrels/test.tsv`,
		Args: arguments("[AGENCY]"),
	}, func(ctx context.Context, c *client, args []string) error { return e.agency(ctx, c, args[0]) })
	flags := cmd.Flags()
	flags.StringVar(&e.queries, "queries", "", "a JSON Lines `FILE` with _id and text")
	flags.StringVar(&e.judgments, "qrels", "", "a `FILE` of judgments, with the columns query-id, corpus-id and score")
	flags.StringVar(&e.corpus, "corpus", "", "a JSON Lines `FILE` with _id, title and text, or one that \"muster import\" takes")
	flags.StringVar(&e.accessKey, "access-key", "", "one of the agency's access `KEY`s, if it has any")
	flags.BoolVar(&e.each, "each", false, "also list each query's scores, the worst first")

	remote := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case e.queries == "":
			return usagef("missing --queries")
		case e.judgments == "":
			return usagef("missing --qrels")
		case (e.corpus == "") == (len(args) == 0):
			return usagef("give either AGENCY or --corpus")
		case e.corpus == "":
			return remote(cmd, args)
		}
		return e.offline(cmd.Context(), outputOf(cmd))
	}
	return cmd
}

func (e evaluation) agency(ctx context.Context, c *client, agency string) error {
	queries, err := eval.Load(e.queries, e.judgments, true)
	if err != nil {
		return err
	}
	return e.run(ctx, c.output, queries, func(ctx context.Context, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
		request.Agency, request.AccessKey = agency, e.accessKey
		for try := 1; ; try++ {
			response, err := musterv1.NewSearchServiceClient(c.conn).Search(ctx, request)
			if status.Code(err) != codes.ResourceExhausted || try == busyTries || cluster.Sleep(ctx, 200*time.Millisecond) != nil {
				return response, err
			}
		}
	})
}

func (e evaluation) offline(ctx context.Context, o output) error {
	queries, err := eval.Load(e.queries, e.judgments, false)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "muster-eval-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	shard, progress := filepath.Join(dir, "corpus.shard"), terminal.NewProgress(o.stderr)
	lacking, err := eval.Index(ctx, e.corpus, shard, queries, func(indexed int) { progress.Set("Indexed %s", counted(indexed, "page")) })
	progress.Clear()
	if err != nil {
		return err
	}
	if lacking > 0 {
		o.note("The corpus lacks %s judged relevant.", counted(lacking, "page"))
	}
	file, err := distributor.OpenFile(shard)
	if err != nil {
		return err
	}
	defer file.Close()
	return e.run(ctx, o, queries, file.Search)
}

func (e evaluation) run(ctx context.Context, o output, queries []eval.Query, search eval.Search) error {
	progress, done := terminal.NewProgress(o.stderr), 0
	report, err := eval.Run(ctx, queries, func(ctx context.Context, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
		done++
		progress.Set("Query %s of %s", number(done), number(len(queries)))
		return search(ctx, request)
	})
	progress.Clear()
	if err != nil {
		return err
	}
	if o.json {
		return printValue(o, report)
	}
	rows := [][]string{{"nDCG@10", "MRR@10", "RECALL@100", "QUERY"}}
	add := func(s eval.Scores, query string) {
		rows = append(rows, []string{fmt.Sprintf("%.4f", s.NDCG), fmt.Sprintf("%.4f", s.MRR), fmt.Sprintf("%.4f", s.Recall), query})
	}
	if e.each {
		slices.SortStableFunc(report.Queries, func(a, b eval.QueryScores) int { return cmp.Compare(a.NDCG, b.NDCG) })
		for _, q := range report.Queries {
			add(q.Scores, q.ID+": "+q.Text)
		}
	}
	add(report.Scores, "mean of "+number(len(queries)))
	return o.table(rows)
}
