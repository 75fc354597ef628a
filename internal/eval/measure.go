// Package eval measures how well searches find the pages that people judged relevant.
package eval

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/muster-search/muster/internal/weburl"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// top is how many hits count for nDCG and MRR, and depth how many for recall.
	top   = 10
	depth = 100
)

// Scores run from 0 to 1.
type Scores struct {
	// NDCG takes a page's grade as its gain, as trec_eval does.
	NDCG   float64 `json:"ndcg_at_10"`
	MRR    float64 `json:"mrr_at_10"`
	Recall float64 `json:"recall_at_100"`
}

// A Report has the mean of its queries' scores.
type Report struct {
	Scores
	Queries []QueryScores `json:"queries"`
}

// QueryScores are the scores of one query.
type QueryScores struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	Scores
}

// Search answers a request that has no agency yet.
type Search func(context.Context, *musterv1.SearchRequest) (*musterv1.SearchResponse, error)

// Run searches for each query at default settings. A search that fails, or leaves out a domain, ends it.
func Run(ctx context.Context, queries []Query, search Search) (Report, error) {
	var report Report
	for _, q := range queries {
		response, err := search(ctx, &musterv1.SearchRequest{Query: q.Text, PageSize: depth, Strict: true, NoAnalytics: true})
		if err != nil {
			return Report{}, fmt.Errorf("query %.100q: %w", q.ID, err)
		}
		scores, n := q.score(response.GetHits()), float64(len(queries))
		report.Queries = append(report.Queries, QueryScores{q.ID, q.Text, scores})
		report.NDCG += scores.NDCG / n
		report.MRR += scores.MRR / n
		report.Recall += scores.Recall / n
	}
	return report, nil
}

func (q Query) score(hits []*musterv1.Hit) Scores {
	var scores Scores
	unseen := maps.Clone(q.relevant)
	gains := make([]float64, len(hits))
	for i, hit := range hits {
		gains[i] = unseen[pageKey(hit.GetUrl())]
		delete(unseen, pageKey(hit.GetUrl()))
		if gains[i] > 0 && scores.MRR == 0 && i < top {
			scores.MRR = 1 / float64(i+1)
		}
	}
	ideal := slices.Sorted(maps.Values(q.relevant))
	slices.Reverse(ideal)
	scores.NDCG = discounted(gains) / discounted(ideal)
	scores.Recall = 1 - float64(len(unseen))/float64(len(q.relevant))
	return scores
}

func discounted(gains []float64) (sum float64) {
	for i, gain := range gains[:min(top, len(gains))] {
		sum += gain / math.Log2(float64(i+2))
	}
	return sum
}

// pageKey makes one page of a URL under http and under https.
func pageKey(url string) string { return weburl.Domain(url) + weburl.Path(url) }
