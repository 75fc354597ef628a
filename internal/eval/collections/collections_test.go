// Package collections_test holds the ranking to its figures on public test collections.
package collections_test

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/eval"
	"github.com/muster-search/muster/internal/testenv"
)

const (
	figuresFile = "figures.json"
	// tolerance allows for processors that round the last bit of a score differently.
	tolerance = 0.0005
)

var update = flag.Bool("update", false, "write the measured figures to "+figuresFile)

func TestFigures(t *testing.T) {
	figures := map[string]eval.Scores{}
	data, err := os.ReadFile(figuresFile)
	check(t, err)
	check(t, json.Unmarshal(data, &figures))
	var mu sync.Mutex
	if *update {
		t.Cleanup(func() {
			data, err := json.MarshalIndent(figures, "", "  ")
			check(t, err)
			check(t, os.WriteFile(figuresFile, append(data, '\n'), 0o644))
		})
	}

	for _, c := range []struct {
		name, corpus string
		// least is the nDCG@10 that Muster promises.
		least float64
	}{
		{"medquad-liveqa", "medquad/pages.jsonl", 0.58},
		{"scifact", "scifact/corpus.jsonl", 0.70},
		{"cranfield", "cranfield/corpus.jsonl", 0.385},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			file, queries := index(t, testenv.Data(t, c.name), testenv.Data(t, c.corpus))
			got := measure(t, file, queries)
			if got.NDCG < c.least {
				t.Errorf("nDCG@10 is under %v", c.least)
			}
			if c.name == "medquad-liveqa" {
				t.Run("typos", func(t *testing.T) { testTypos(t, file, testenv.Data(t, c.corpus)) })
				t.Run("real queries", func(t *testing.T) { testRealQueries(t, file) })
			}
			t.Logf("%+v", got)
			mu.Lock()
			defer mu.Unlock()
			if *update {
				figures[c.name] = got
			}
			if want := figures[c.name]; max(math.Abs(got.NDCG-want.NDCG), math.Abs(got.MRR-want.MRR), math.Abs(got.Recall-want.Recall)) > tolerance {
				t.Errorf("%s has %+v; if the change is meant, run this test with -update", figuresFile, want)
			}
		})
	}
}

func index(t *testing.T, dir, corpus string) (*distributor.File, []eval.Query) {
	queries, err := eval.Load(filepath.Join(dir, "queries.jsonl"), filepath.Join(dir, "qrels.tsv"), false)
	check(t, err)
	shard := filepath.Join(t.TempDir(), "shard")
	lacking, err := eval.Index(t.Context(), corpus, shard, queries, func(int) {})
	check(t, err)
	if lacking > 0 {
		t.Errorf("the corpus lacks %d relevant pages", lacking)
	}
	file, err := distributor.OpenFile(shard)
	check(t, err)
	t.Cleanup(func() { file.Close() })
	return file, queries
}

func measure(t *testing.T, file *distributor.File, queries []eval.Query) eval.Scores {
	report, err := eval.Run(t.Context(), queries, file.Search)
	check(t, err)
	round := func(x float64) float64 { return math.Round(x*1e4) / 1e4 }
	return eval.Scores{NDCG: round(report.NDCG), MRR: round(report.MRR), Recall: round(report.Recall)}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
