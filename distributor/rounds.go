package distributor

import (
	"context"
	"slices"

	"github.com/muster-search/muster/internal/clusterpb"
	"github.com/muster-search/muster/internal/rank"
	musterv1 "github.com/muster-search/muster/proto/muster/v1"
)

// fewRepeats is the most repeated content hashes that are sent unasked.
const fewRepeats = 32

// ranking is what the droplets found for one query.
type ranking struct {
	query      *clusterpb.Query
	statistics *clusterpb.Statistics
	counts     *clusterpb.Counts
	keys       []*clusterpb.Key
	// hits takes the place of keys where one droplet has everything.
	hits []*musterv1.Hit
}

// count returns the statistics over the whole plan, and sets the attempt's totals.
func (a *attempt) count(ctx context.Context, terms []*clusterpb.Term) (*clusterpb.Statistics, error) {
	cache, x := a.search.statistics, a.plan.covered
	if a.totals == nil {
		a.totals, _ = cache.totals.GetIfPresent(x.shardsHash)
	}
	if a.totals != nil {
		if statistics := cache.get(x, a.totals, terms); statistics != nil {
			return statistics, nil
		}
	}
	var contents [][]uint64
	lacking := map[string][]string{}
	for i := 0; a.totals == nil && i < len(a.plan.parts); i++ {
		p := a.plan.parts[i]
		for _, id := range p.shards() {
			if hashes, ok := cache.contents.GetIfPresent(id); ok {
				contents = append(contents, hashes)
			} else {
				lacking[p.droplet] = append(lacking[p.droplet], id)
			}
		}
	}
	sum := rank.NewStatistics(len(terms))
	err := round(ctx, a, a.plan.parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) (*clusterpb.CountResponse, error) {
		return client.Count(ctx, &clusterpb.CountRequest{Terms: terms, Shards: p.shards(), ContentsOf: lacking[p.droplet]})
	}, func(p part, response *clusterpb.CountResponse) error {
		if !rank.Fits(response.GetStatistics(), len(terms)) || len(response.GetContents()) != len(lacking[p.droplet]) {
			return errMalformed
		}
		rank.Add(sum, response.GetStatistics())
		for i, c := range response.GetContents() {
			contents = append(contents, c.GetHashes())
			cache.contents.Set(lacking[p.droplet][i], c.GetHashes())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if a.totals == nil {
		a.totals = &totals{sum.GetPages(), sum.GetFieldWords(), rank.Repeated(contents...)}
		cache.totals.Set(x.shardsHash, a.totals)
	}
	cache.put(x, terms, sum)
	return sum, nil
}

// rank runs the rounds that find the best pages. newRequest returns all that the droplets' requests share.
func (a *attempt) rank(ctx context.Context, newRequest func() *clusterpb.RankRequest) (r *ranking, err error) {
	asked := newRequest()
	r = &ranking{query: asked.GetQuery()}
	if !a.alone() {
		if r.statistics, err = a.count(ctx, r.query.GetTerms()); err != nil {
			return nil, err
		}
	}
	statistics := r.statistics
	var counts []*clusterpb.Counts
	err = round(ctx, a, a.plan.parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) (*clusterpb.RankResponse, error) {
		request := newRequest()
		if request.Scopes = p.scopes; a.alone() {
			return client.Rank(ctx, request)
		}
		request.Statistics, request.FetchFrom, request.Repeats = statistics, nil, &clusterpb.Repeats{Id: a.plan.covered.shardsHash}
		if len(a.totals.repeated) > fewRepeats {
			if response, err := client.Rank(ctx, request); !response.GetNeedsRepeats() {
				return response, err
			}
		}
		request.Repeats = &clusterpb.Repeats{Id: a.plan.covered.shardsHash, Contents: &clusterpb.Contents{Hashes: a.totals.repeated}}
		return client.Rank(ctx, request)
	}, func(_ part, response *clusterpb.RankResponse) error {
		if a.alone() {
			r.statistics, r.hits = response.GetStatistics(), response.GetHits()
		}
		if response.GetCounts() == nil || !rank.Fits(r.statistics, len(r.query.GetTerms())) {
			return errMalformed
		}
		r.keys, counts = rank.Best(append(r.keys, response.GetKeys()...), int(asked.GetLimit())), append(counts, response.GetCounts())
		return nil
	})
	r.counts = rank.Sum(counts...)
	return r, err
}

// fetch returns the ranking's hits from a place on.
func (a *attempt) fetch(ctx context.Context, r *ranking, from int, bare bool) ([]*musterv1.Hit, error) {
	shown := r.keys[min(from, len(r.keys)):]
	if len(shown) == 0 {
		return r.hits, nil
	}
	// places has, for each droplet, where on the page its hits go.
	places := map[string][]int{}
	var parts []part
	for _, p := range a.plan.parts {
		for i, key := range shown {
			if slices.ContainsFunc(p.scopes, func(scope *clusterpb.ShardScope) bool { return scope.GetShard() == key.GetShard() }) {
				places[p.droplet] = append(places[p.droplet], i)
			}
		}
		if places[p.droplet] != nil {
			parts = append(parts, p)
		}
	}
	hits := make([]*musterv1.Hit, len(shown))
	return hits, round(ctx, a, parts, func(ctx context.Context, client clusterpb.QueryServiceClient, p part) (*clusterpb.FetchResponse, error) {
		request := &clusterpb.FetchRequest{Query: r.query, NoSnippets: bare}
		for _, place := range places[p.droplet] {
			request.Keys = append(request.Keys, shown[place])
		}
		return client.Fetch(ctx, request)
	}, func(p part, response *clusterpb.FetchResponse) error {
		if len(response.GetHits()) != len(places[p.droplet]) {
			return errMalformed
		}
		for i, hit := range response.GetHits() {
			hits[places[p.droplet][i]] = hit
		}
		return nil
	})
}
