package eval_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-search/muster/distributor"
	"github.com/muster-search/muster/internal/eval"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	twoQueries = `{"_id": 1, "text": "first"}` + "\r\n\r\n" + `{"_id": "2", "text": "second", "metadata": {}}`
	judged     = "1\thttps://a.gov/a\t3\n1\thttps://a.gov/b\t1\n1\thttps://a.gov/c\t2\n1\thttps://a.gov/x\t0\n2\thttps://a.gov/x\t0\n"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func answer(paths ...string) eval.Search {
	return func(context.Context, *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
		response := &musterv1.SearchResponse{}
		for _, path := range paths {
			response.Hits = append(response.Hits, &musterv1.Hit{Url: "https://a.gov/" + path})
		}
		return response, nil
	}
}

func check(t *testing.T, queries []eval.Query, search eval.Search, want eval.Scores) {
	t.Helper()
	got, err := eval.Run(t.Context(), queries, search)
	if err != nil || !(math.Abs(got.NDCG-want.NDCG)+math.Abs(got.MRR-want.MRR)+math.Abs(got.Recall-want.Recall) < 1e-4) {
		t.Errorf("got %+v, %v, want %+v", got.Scores, err, want)
	}
}

func TestScores(t *testing.T) {
	for name, judgments := range map[string]string{
		"no header":   judged,
		"header":      "query-id\tcorpus-id\tscore\n" + judged,
		"spreadsheet": "\ufeffJudgments, May;;\r\n;;\r\nScore;Query ID;URL;Note\r\n3,0;1;HTTP://A.gov/a;best\r\n1;1;https://a.gov/b\r\n2;1;https://a.gov/c\r\n",
		"TREC":        "1 0 https://a.gov/a 3\n1 0 https://a.gov/b 1\n1 0 https://a.gov/c 2\n1 0 https://a.gov/x -1\n",
	} {
		t.Run(name, func(t *testing.T) {
			queries, err := eval.Load(write(t, twoQueries), write(t, judgments), true)
			if err != nil || len(queries) != 1 {
				t.Fatal(queries, err)
			}
			check(t, queries, answer("a", "c", "b"), eval.Scores{NDCG: 1, MRR: 1, Recall: 1})
			check(t, queries, answer(), eval.Scores{})
			// (1/log2(3) + 3/log2(4)) / (3 + 2/log2(3) + 1/log2(4)), and a page counts once.
			check(t, queries, answer("x", "b", "a", "a"), eval.Scores{NDCG: 0.44750, MRR: 0.5, Recall: 2.0 / 3})
			check(t, queries, answer(strings.Fields("1 2 3 4 5 6 7 8 9 10 a")...), eval.Scores{Recall: 1.0 / 3})
		})
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct{ queries, judgments, want string }{
		{twoQueries, "3\thttps://a.gov/\t1\n", `line 1: the queries file has no query "3"`},
		{twoQueries, judged + "1\t184\t1\n", `line 6: "184" is not a URL`},
		{twoQueries, judged + "1\thttps://a.gov/b\t2\n", "lines 2 and 6"},
		{twoQueries, judged + "1\thttps://a.gov/d\tNaN\n", "line 6"},
		{twoQueries, judged + "1\thttps://a.gov/d\n", "line 6"},
		{twoQueries, "", "no row gives a page a score above 0"},
		{twoQueries + twoQueries, judged, `two queries have the _id "1"`},
		{`{"id": "1", "text": "a"}`, judged, `"_id" is missing`},
		{`{"_id": "1", "query": "a"}`, judged, `has no "text"`},
		{twoQueries + `{"_id": `, judged, "record 3"},
	} {
		if _, err := eval.Load(write(t, c.queries), write(t, c.judgments), true); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	down := errors.New("down")
	_, err := eval.Run(t.Context(), []eval.Query{{ID: "1"}}, func(context.Context, *musterv1.SearchRequest) (*musterv1.SearchResponse, error) { return nil, down })
	if !errors.Is(err, down) {
		t.Errorf("a failed search gave %v", err)
	}
}

func TestIDsDoNotAffectScores(t *testing.T) {
	var corpus string
	for i, id := range []string{"1", "first/first", "a/b/c/d.pdf", "é #?"} {
		corpus += fmt.Sprintf(`{"_id": %q, "title": "", "text": "this is the first of the pages about number %d"}`+"\n", id, i)
	}
	queries, err := eval.Load(write(t, twoQueries), write(t, "1\té #?\t1\n1\tgone\t1\n"), false)
	if err != nil {
		t.Fatal(err)
	}
	shard := filepath.Join(t.TempDir(), "shard")
	if lacking, err := eval.Index(t.Context(), write(t, corpus), shard, queries, func(int) {}); err != nil || lacking != 1 {
		t.Fatal(lacking, err)
	}
	file, err := distributor.OpenFile(shard)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	report, err := eval.Run(t.Context(), queries, func(ctx context.Context, request *musterv1.SearchRequest) (*musterv1.SearchResponse, error) {
		response, err := file.Search(ctx, request)
		if hits := response.GetHits(); len(hits) != 4 || hits[0].GetScore() != hits[3].GetScore() {
			t.Errorf("got %v, want four equal scores", hits)
		}
		return response, err
	})
	if err != nil || report.Recall != 0.5 {
		t.Errorf("got %+v, %v", report, err)
	}
	if _, err := eval.Index(t.Context(), write(t, `{"_id": "other", "text": "first"}`), shard, queries, func(int) {}); err == nil {
		t.Error("a corpus without any judged document was taken")
	}
}
