package analytics

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

const (
	// maxQueries keeps a day's record under half of the largest message that NATS takes by default.
	maxQueries = 3000
	maxLatest  = 50
)

func newDay() *clusterpb.AnalyticsDay {
	return &clusterpb.AnalyticsDay{Format: format, Total: &musterv1.Usage{}, Queries: map[string]*musterv1.Usage{}, Batches: map[string]uint64{}}
}

func grow(usage, by *musterv1.Usage) {
	usage.Searches += by.GetSearches()
	usage.NoHits += by.GetNoHits()
	usage.Clicks += by.GetClicks()
}

func count(day *clusterpb.AnalyticsDay, query string, by *musterv1.Usage) {
	if day.Queries[query] == nil {
		day.Queries[query] = &musterv1.Usage{}
	}
	grow(day.Queries[query], by)
}

// merge adds more to a day, and then keeps its most frequent queries. Those of more win a tie, so a new query can always rise.
func merge(day, more *clusterpb.AnalyticsDay, queries int) {
	grow(day.Total, more.GetTotal())
	for query, usage := range more.GetQueries() {
		count(day, query, usage)
	}
	day.Latest = slices.Concat(more.GetLatest(), day.GetLatest())
	slices.SortStableFunc(day.Latest, func(a, b *musterv1.PastSearch) int {
		return cmp.Compare(b.GetTime().GetSeconds(), a.GetTime().GetSeconds())
	})
	day.Latest = day.Latest[:min(len(day.Latest), maxLatest)]
	trim(day, more, queries)
}

func trim(day, favoured *clusterpb.AnalyticsDay, queries int) {
	if len(day.Queries) <= queries {
		return
	}
	for _, query := range slices.SortedFunc(maps.Keys(day.Queries), func(a, b string) int {
		return cmp.Or(cmp.Compare(day.Queries[b].GetSearches(), day.Queries[a].GetSearches()),
			cmp.Compare(favoured.GetQueries()[b].GetSearches(), favoured.GetQueries()[a].GetSearches()))
	})[queries:] {
		delete(day.Queries, query)
	}
}
